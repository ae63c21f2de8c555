// Recovers a group's fields from the user data that its nodes boot with.
import { gunzipSync } from 'node:zlib';
import { parse as parseToml } from 'smol-toml';
import { parseAllDocuments } from 'yaml';
import type { GroupInput } from '../../spec/group-schema.ts';
import { kubeletSchema } from '../../spec/kubelet.ts';
import { type Body, isObject } from '../../terraform/expression.ts';
import { compact, type Note, omit, type Tags, unlessEmpty } from './attributes.ts';
import { BOOTSTRAP_CALL, fromScript } from './bootstrap-script.ts';
import { combine, fromFlags, parseTaint } from './kubelet-flags.ts';

interface Part {
  type: string;
  body: string;
}

export function decode(userData = ''): string {
  const bytes = Buffer.from(userData, 'base64');
  return (userData.startsWith('H4sI') ? gunzipSync(bytes) : bytes).toString().replaceAll('\r\n', '\n');
}

/** The kind of image that can join with this user data. */
export function familyOf(text: string): 'windows' | 'al2023' | 'al2' | 'bottlerocket' | undefined {
  if (text.includes('<powershell>')) return 'windows';
  if (/^kind: NodeConfig/m.test(text)) return 'al2023';
  if (BOOTSTRAP_CALL.test(text)) return 'al2';
  return /^\[settings[.\]]/m.test(text) ? 'bottlerocket' : undefined;
}

export function fromUserData(text: string, family: string, note: Note): GroupInput {
  if (!text.trim()) return {};
  if (family === 'bottlerocket') return fromToml(text, note);
  const found = partsOf(text).map(({ type, body }) => {
    if (type === 'text/x-shellscript') return fromScript(body, note);
    const config = type === 'application/node.eks.aws' && fromNodeConfig(body);
    if (!config) note(`this part of its user data (${type}) has no field, and is left out:\n${body.trim()}`);
    return config || {};
  });
  const scripts = found.flatMap(({ bootScript }) => bootScript ?? []);
  return { ...found.reduce(combine, {}), bootScript: scripts.length > 1 ? inTurn(scripts) : scripts[0] };
}

/** Each runs as a program of its own, as it did, so that one's `exit` or interpreter leaves the next alone. */
function inTurn(scripts: string[]): string {
  const steps = scripts.map((script, index) => {
    const file = `/var/lib/cloud/boot-script-${index + 1}`;
    return `cat > ${file} <<'END_OF_BOOT_SCRIPT'\n${script}END_OF_BOOT_SCRIPT\nchmod 700 ${file}\n${file}\n`;
  });
  return `#!/bin/bash\n${steps.join('\n')}`;
}

function partsOf(text: string): Part[] {
  const [headers = ''] = text.trimStart().split('\n\n', 1);
  const boundary = /^Content-Type: multipart\/[\s\S]*?boundary="?([^"\n]+)/im.exec(headers)?.[1];
  if (!boundary) return [{ type: typeOf(text), body: text }];
  const [inside = ''] = text.split(`\n--${boundary}--`);
  return inside
    .split(`\n--${boundary}\n`)
    .slice(1)
    .flatMap((part) => {
      const [, head = '', content = ''] = /^([\s\S]*?)\n\n([\s\S]*)$/.exec(part) ?? [];
      const body = /^Content-Transfer-Encoding: base64/im.test(head) ? decode(content) : content;
      const type = /^Content-Type: *([^;\s]+)/im.exec(head)?.[1] ?? 'text/plain';
      if (type.startsWith('multipart/')) return partsOf(part);
      return body.trim() ? [{ type: type === 'text/plain' ? typeOf(body) : type, body }] : [];
    });
}

function typeOf(body: string): string {
  const family = familyOf(body);
  if (body.startsWith('#!') || family === 'windows' || family === 'al2') return 'text/x-shellscript';
  return family === 'al2023' ? 'application/node.eks.aws' : 'text/plain';
}

function fromNodeConfig(text: string): GroupInput | undefined {
  const documents = parseAllDocuments(text);
  if (documents.some(({ errors }) => errors.length > 0)) return undefined;
  return documents
    .map((document) => {
      const { kubelet, cluster, ...settings } = document.toJS()?.spec ?? {};
      const { registerWithTaints: taints, ...config } = kubelet?.config ?? {};
      const other = omit(config, Object.keys(kubeletSchema.shape));
      const fields = compact({ ...omit(config, Object.keys(other)), config: unlessEmpty(other) });
      const more = omit(cluster ?? {}, ['name', 'apiServerEndpoint', 'certificateAuthority', 'cidr']);
      const own = { kubelet: fields, taints, settings: compact({ ...settings, cluster: unlessEmpty(more) }) };
      return combine(own, fromFlags((kubelet?.flags ?? []).join(' ')));
    })
    .reduce(combine, {});
}

function fromToml(text: string, note: Note): GroupInput {
  let settings: Body;
  try {
    settings = JSON.parse(JSON.stringify(parseToml(text).settings ?? {}));
  } catch {
    note(`its user data is not TOML, and is left out:\n${text.trim()}`);
    return {};
  }
  const all: Record<string, unknown> = isObject(settings.kubernetes) ? settings.kubernetes : {};
  const { 'node-labels': labels, 'node-taints': taints, 'max-pods': maxPods, ...rest } = all;
  const kubernetes = unlessEmpty(omit(rest, ['cluster-name', 'api-server', 'cluster-certificate'])) as Body | undefined;
  const listed = Object.entries((taints ?? {}) as Record<string, string | string[]>).flatMap(([key, values]) =>
    [values].flat().map((value) => parseTaint(`${key}=${value.includes(':') ? '' : ':'}${value}`)),
  );
  return {
    labels: labels as Tags | undefined,
    taints: unlessEmpty(listed),
    kubelet: compact({ maxPods: maxPods as number | undefined }),
    settings: compact({ ...settings, kubernetes }),
  };
}
