import { parse as parseToml } from 'smol-toml';
import { parseAllDocuments } from 'yaml';
import type { Taint } from '../../kubernetes/types.ts';
import type { Image } from '../context.ts';

/** What user data tells a kubelet. */
export interface Bootstrap {
  /** The image family that understands it. Undefined if it configures no kubelet. */
  family?: Image['family'];
  clusterName?: string;
  endpoint?: string;
  ca?: string;
  serviceCidr?: string;
  labels: Record<string, string>;
  taints: Taint[];
}

interface NodeConfig {
  apiVersion?: string;
  kind?: string;
  spec?: {
    cluster?: { name?: string; apiServerEndpoint?: string; certificateAuthority?: string; cidr?: string };
    kubelet?: { flags?: string[]; config?: { registerWithTaints?: Taint[] } };
  };
}

interface BottlerocketSettings {
  'cluster-name'?: string;
  'api-server'?: string;
  'cluster-certificate'?: string;
  'node-labels'?: Record<string, string>;
  'node-taints'?: Record<string, string | string[]>;
}

/** Undefined if the text is not a MIME multipart document. */
export function mimeParts(text: string): { type: string; body: string }[] | undefined {
  const [head = ''] = text.split(/\r?\n\r?\n/, 1);
  const boundary = /^content-type:\s*multipart\/mixed;\s*boundary="?([^"\r\n]+)/im.exec(head)?.[1];
  if (!boundary) return undefined;
  const sections = text.replaceAll('\r\n', '\n').split(`\n--${boundary}`).slice(1);
  return sections
    .filter((section) => !section.startsWith('--'))
    .map((section) => {
      const end = section.indexOf('\n\n');
      const [headers, body] = [section.slice(0, end), section.slice(end + 2)];
      const encoded = /^content-transfer-encoding:\s*base64/im.test(headers);
      return {
        type: /^content-type:\s*([^;\s]+)/im.exec(headers)?.[1] ?? 'text/plain',
        body: encoded ? Buffer.from(body, 'base64').toString() : body,
      };
    });
}

function parseTaint(text: string): Taint {
  const [, key, value, effect] = /^([^=:]+)(?:=([^:]*))?:(NoSchedule|PreferNoSchedule|NoExecute)$/.exec(text) ?? [];
  if (!key) throw new Error(`not a taint: ${text}`);
  return { key, ...(value && { value }), effect: effect as Taint['effect'] };
}

function kubeletFlags(flags: string): Pick<Bootstrap, 'labels' | 'taints'> {
  const listed = (flag: string): string[] =>
    [...flags.matchAll(new RegExp(`--${flag}[= ](\\S+)`, 'g'))]
      .flatMap(([, list = '']) => list.replace(/['"]/g, '').split(','))
      .filter(Boolean);
  return {
    labels: Object.fromEntries(listed('node-labels').map((label) => `${label}=`.split('=', 2))),
    taints: listed('register-with-taints').map(parseTaint),
  };
}

/** Later documents win, and their flags are appended, as in nodeadm. */
function fromNodeConfigs(texts: string[]): Bootstrap {
  const specs = texts
    .flatMap((text) => [...parseAllDocuments(text)])
    .map((document) => {
      const config: NodeConfig = document.toJS();
      const valid = config.apiVersion === 'node.eks.aws/v1alpha1' && config.kind === 'NodeConfig';
      if (document.errors.length > 0 || !valid) throw new Error('not a NodeConfig');
      return config.spec ?? {};
    });
  const cluster = Object.assign({}, ...specs.map((spec) => spec.cluster));
  const { labels, taints } = kubeletFlags(specs.flatMap((spec) => spec.kubelet?.flags ?? []).join(' '));
  const configured = specs.map((spec) => spec.kubelet?.config?.registerWithTaints).findLast(Boolean) ?? [];
  return {
    family: 'al2023',
    clusterName: cluster.name,
    endpoint: cluster.apiServerEndpoint,
    ca: cluster.certificateAuthority,
    serviceCidr: cluster.cidr,
    labels,
    taints: taints.length > 0 ? taints : configured,
  };
}

function fromToml(text: string): Bootstrap {
  const { settings } = parseToml(text) as { settings?: { kubernetes?: BottlerocketSettings } };
  const kubernetes = settings?.kubernetes ?? {};
  return {
    family: 'bottlerocket',
    clusterName: kubernetes['cluster-name'],
    endpoint: kubernetes['api-server'],
    ca: kubernetes['cluster-certificate'],
    labels: { ...kubernetes['node-labels'] },
    taints: Object.entries(kubernetes['node-taints'] ?? {}).flatMap(([key, values]) =>
      [values].flat().map((value) => parseTaint(`${key}=${value}`)),
    ),
  };
}

/** The arguments of the line that `call` matches. Quotes and plain variables are understood; no script is run. */
function argumentsOf(script: string, call: RegExp): string[] | undefined {
  const line = call.exec(script.replace(/[\\`]\r?\n/g, ' '))?.[1];
  if (line === undefined) return undefined;
  const unquote = (word: string): string => word.replace(/"([^"]*)"|'([^']*)'/g, '$1$2');
  const assignments = script.matchAll(/^\s*(?:export |\[string\])?\$?(\w+) ?= ?(.*?)\s*$/gm);
  const variables = new Map([...assignments].map(([, name, value = '']) => [name, unquote(value)]));
  const words = line.match(/(?:"[^"]*"|'[^']*'|[^\s"'])+/g) ?? [];
  return words.map((word) =>
    word.startsWith("'")
      ? unquote(word)
      : unquote(word).replace(/\$\{?(\w+)\}?/g, (_, name) => variables.get(name) ?? ''),
  );
}

function option(words: string[], name: string): string | undefined {
  return words.includes(name) ? words[words.indexOf(name) + 1] : undefined;
}

function fromScript(script: string): Bootstrap {
  const linux = argumentsOf(script, /^\s*(?:sudo )?\/etc\/eks\/bootstrap\.sh (.*)$/m);
  if (linux) {
    return {
      family: 'al2',
      clusterName: linux.find((word, at) => !word.startsWith('--') && !/^--[\w-]+$/.test(linux[at - 1] ?? '')),
      endpoint: option(linux, '--apiserver-endpoint'),
      ca: option(linux, '--b64-cluster-ca'),
      ...kubeletFlags(option(linux, '--kubelet-extra-args') ?? ''),
    };
  }
  const windows = script.includes('Start-EKSBootstrap.ps1') && argumentsOf(script, /^\s*&(.*-EKSClusterName .*)$/m);
  if (!windows) return { labels: {}, taints: [] };
  return {
    family: 'windows',
    clusterName: option(windows, '-EKSClusterName'),
    endpoint: option(windows, '-APIServerEndpoint'),
    ca: option(windows, '-Base64ClusterCA'),
    ...kubeletFlags(option(windows, '-KubeletExtraArgs') ?? ''),
  };
}

function parse(text: string): Bootstrap {
  const parts = mimeParts(text);
  if (parts) {
    const configs = parts.filter(({ type }) => type === 'application/node.eks.aws').map(({ body }) => body);
    return configs.length > 0 ? fromNodeConfigs(configs) : fromScript(parts.map(({ body }) => body).join('\n'));
  }
  if (/^\s*(#!|<powershell>)/.test(text)) return fromScript(text);
  if (/^\s*\[?settings\b/m.test(text)) return fromToml(text);
  return text.includes('NodeConfig') ? fromNodeConfigs([text]) : { labels: {}, taints: [] };
}

const RESERVED_LABEL = /^([^/]*\.)?(kubernetes|k8s)\.io\//;
const KUBELET_LABEL =
  /^(([^/]*\.)?(kubelet|node)\.kubernetes\.io\/.*|(beta\.)?kubernetes\.io\/(arch|os|hostname|instance-type)|(topology|failure-domain\.beta)\.kubernetes\.io\/(zone|region))$/;

/** The kubelet exits when it is given such a label. */
export function stopsKubelet(label: string): boolean {
  return RESERVED_LABEL.test(label) && !KUBELET_LABEL.test(label);
}

/** Undefined for user data that the image would choke on. */
export function parseUserData(text: string): Bootstrap | undefined {
  try {
    return parse(text);
  } catch {
    return undefined;
  }
}
