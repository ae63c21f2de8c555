import { merge } from '../../spec/merge.ts';
import type { Group } from '../../spec/resolve.ts';
import { type Body, concat, jsonText, type Text } from '../../terraform/expression.ts';
import { type Join, registrationFlags, shellScript } from './node.ts';

const BOUNDARY = 'eksmith-part';

/** Holds back the service that starts the kubelet, at every boot, for as long as the instance is meant for the pool. */
const WAIT_WHILE_WARM = `#!/bin/bash
set -eu
cat > /usr/local/bin/eksmith-wait-while-warm <<'END'
#!/bin/bash
until state=$(imds /latest/meta-data/autoscaling/target-lifecycle-state) && [[ -n $state && $state != Warmed:* ]]; do
  sleep 2
done
END
chmod +x /usr/local/bin/eksmith-wait-while-warm
mkdir -p /etc/systemd/system/nodeadm-run.service.d
cat > /etc/systemd/system/nodeadm-run.service.d/eksmith.conf <<'END'
[Service]
ExecStartPre=/usr/local/bin/eksmith-wait-while-warm
END
systemctl daemon-reload
`;

/** A MIME document with a NodeConfig for nodeadm, and the boot script for cloud-init. */
export function al2023UserData(group: Group, join: Join | undefined): Text | undefined {
  const spec = nodeConfigSpec(group, join);
  const parts: Text[][] = [];
  if (Object.values(spec).some(Boolean)) {
    const config = jsonText({ apiVersion: 'node.eks.aws/v1alpha1', kind: 'NodeConfig', spec });
    parts.push(['Content-Type: application/node.eks.aws\n\n', config]);
  }
  if (group.warmPool) parts.push([scriptPart(WAIT_WHILE_WARM)]);
  if (group.bootScript) parts.push([scriptPart(shellScript(group.bootScript))]);
  if (parts.length === 0) return undefined;
  return concat(
    `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="${BOUNDARY}"\n`,
    ...parts.flatMap((part) => [`\n--${BOUNDARY}\n`, ...part]),
    `\n--${BOUNDARY}--\n`,
  );
}

function nodeConfigSpec(group: Group, join: Join | undefined): Body {
  const { config: more, flags: ownFlags = [], ...fields } = group.kubelet ?? {};
  const config = merge(fields, more ?? {});
  const flags = [...(join ? registrationFlags(group) : []), ...ownFlags];
  const kubelet = {
    config: Object.keys(config).length > 0 ? config : undefined,
    flags: flags.length > 0 ? flags : undefined,
  };
  const cluster = join && {
    name: join.name,
    apiServerEndpoint: join.endpoint,
    certificateAuthority: join.certificate,
    cidr: join.serviceCidr,
  };
  return merge({ cluster, kubelet: kubelet.config || kubelet.flags ? kubelet : undefined }, group.settings ?? {});
}

/** A script is encoded only if it would not survive as it is: cloud-init garbles all but ASCII, and a boundary ends a part. */
function scriptPart(script: string): string {
  const header = 'Content-Type: text/x-shellscript; charset="utf-8"\n';
  if (/^\p{ASCII}*$/u.test(script) && !script.includes(`--${BOUNDARY}`)) return `${header}\n${script}`;
  return `${header}Content-Transfer-Encoding: base64\n\n${Buffer.from(script).toString('base64').replace(/.{76}/g, '$&\n')}`;
}
