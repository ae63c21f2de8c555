import type { GroupInput, Taint } from '../../spec/group-schema.ts';
import { merge } from '../../spec/merge.ts';

function pairs(text: string, separator = '='): Record<string, string> {
  const items = text.split(',').filter(Boolean);
  return Object.fromEntries(items.map((item) => [item.split(separator)[0], item.split(separator)[1] ?? '']));
}

/** Reads `key=value:Effect` or `key:Effect`. */
export function parseTaint(text: string): Taint {
  const [, key = text, value, effect] = /^([^=:]*)(?:=([^:]*))?:(.*)$/.exec(text) ?? [];
  return { key, ...(value && { value }), effect: effect as Taint['effect'] };
}

const FIELDS = new Map<string, (value: string) => GroupInput>([
  ['--node-labels', (value) => ({ labels: pairs(value) })],
  ['--register-with-taints', (value) => ({ taints: value.split(',').filter(Boolean).map(parseTaint) })],
  ['--max-pods', (value) => ({ kubelet: { maxPods: Number(value) } })],
  ['--kube-reserved', (value) => ({ kubelet: { kubeReserved: pairs(value) } })],
  ['--system-reserved', (value) => ({ kubelet: { systemReserved: pairs(value) } })],
  ['--eviction-hard', (value) => ({ kubelet: { evictionHard: pairs(value, '<') } })],
  ['--cluster-dns', (value) => ({ kubelet: { clusterDNS: value.split(',') } })],
]);

/** Like `merge`, but taints and flags add up. */
export function combine(base: GroupInput, more: GroupInput): GroupInput {
  const both = base.taints && more.taints && [...base.taints, ...more.taints];
  const taints = both && [...new Map(both.map((taint) => [`${taint.key}:${taint.effect}`, taint])).values()];
  const flags = base.kubelet?.flags && more.kubelet?.flags && [...base.kubelet.flags, ...more.kubelet.flags];
  return merge(merge(base, more), { ...(taints && { taints }), ...(flags && { kubelet: { flags } }) });
}

/** Flags with a field of their own go there, and the rest stay flags. */
export function fromFlags(text: string): GroupInput {
  // A value that a shell works out on the node may hold spaces, and must not be taken for several.
  const flags = text.trim().split(/\s+(?=--[a-z])(?![^(]*\))/);
  return flags
    .filter(Boolean)
    .map((flag): GroupInput => {
      const [, name = flag, quoted] = /^([^=\s]+)[=\s]+(.*)$/s.exec(flag) ?? [];
      const value = quoted?.replace(/^\\?(["'])(.*?)\\?\1$/s, '$2');
      return (
        FIELDS.get(name)?.(value ?? '') ?? { kubelet: { flags: [value === undefined ? name : `${name}=${value}`] } }
      );
    })
    .reduce(combine, {});
}
