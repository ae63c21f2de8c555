// Takes the module's own lines out of the scripts with which AL2 and Windows nodes join.
import type { GroupInput } from '../../spec/group-schema.ts';
import type { Note } from './attributes.ts';
import { combine, fromFlags } from './kubelet-flags.ts';

export const BOOTSTRAP_CALL =
  /^[ \t]*(?:sudo )?(?:\/etc\/eks\/bootstrap\.sh|& \$EKSBootstrapScriptFile)(?:.*\\\n)*.*$/m;

const QUOTED = String.raw`(?:"((?:\\.|[^"\\])*)"|'([^']*)'|(\S+))`;
const KUBELET_ARGUMENT = new RegExp(`(?:--kubelet-extra-args|-KubeletExtraArgs)\\s+${QUOTED}`);
const JOIN_ARGUMENTS = new RegExp(
  `(?:--(?:b64-cluster-ca|apiserver-endpoint|ip-family|service-ipv[46]-cidr)|-(?:EKSClusterName|APIServerEndpoint|Base64ClusterCA))\\s+${QUOTED}`,
  'g',
);

/** Version 17 passes a managed group's settings to EKS's own call through a profile script. */
const ENVIRONMENT =
  /^# Set bootstrap env\nprintf '#!\/bin\/bash\n([\s\S]*?)' > \/etc\/profile\.d\/eks-bootstrap-env\.sh$/m;

const BOILERPLATE = [
  /^# (Allow user supplied (pre )?userdata code|Bootstrap and join the cluster|User supplied pre userdata)\n/gm,
  /^# (Source extra environment variables|Merge ADDITIONAL_KUBELET_EXTRA_ARGS).*\nsed -i .*\n/gm,
  /^(B64_CLUSTER_CA|API_SERVER_URL)=.*\n/gm,
  /^(\[string\]\$EKS(BinDir|BootstrapScript\w+) =|\$LastError = if \(\$\?\)).*\n/gm,
  /<\/?powershell>\n?/g,
];

export function fromScript(text: string, note: Note): GroupInput {
  const script = BOILERPLATE.reduce((rest, lines) => rest.replace(lines, ''), `${text}\n`);
  const call = BOOTSTRAP_CALL.exec(script);
  const environment = ENVIRONMENT.exec(script)?.[1] ?? '';
  const before = script.slice(0, call?.index).replace(ENVIRONMENT, '');
  const after = call ? script.slice(call.index + call[0].length).trim() : '';
  if (after) note(`this ran after the node joined, and \`bootScript\` runs before, so it is left out:\n${after}`);
  const found = combine(fromEnvironment(environment, note), call ? fromCall(call[0], note) : {});
  const idle = before.split('\n').every((line) => /^\s*(#!.*|set -\w+)?\s*$/.test(line));
  return idle ? found : { ...found, bootScript: `${before.trim().replace(/^(#!.*\n)\n+/, '$1')}\n` };
}

function fromCall(line: string, note: Note): GroupInput {
  const call = line.replaceAll('\\\n', ' ');
  const [, double, single, bare] = KUBELET_ARGUMENT.exec(call) ?? [];
  const rest = call.replace(KUBELET_ARGUMENT, '').replace(JOIN_ARGUMENTS, '');
  const others = rest.match(/(?<=\s)--?[A-Za-z][\w-]*(\s+('[^']*'|"[^"]*"|[^-\s]\S*))?/g);
  if (others) note(`these arguments of the bootstrap script have no field, and are left out: ${others.join(' ')}`);
  return fromFlags(double ?? single ?? bare ?? '');
}

function fromEnvironment(lines: string, note: Note): GroupInput {
  const flags = /^export (?:ADDITIONAL_)?KUBELET_EXTRA_ARGS="(.*)"$/m;
  const others = lines.replace(flags, '').trim();
  if (others) note(`these settings of the bootstrap script have no field, and are left out:\n${others}`);
  return fromFlags(flags.exec(lines)?.[1] ?? '');
}
