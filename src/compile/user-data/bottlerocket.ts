import { stringify } from 'smol-toml';
import { merge } from '../../spec/merge.ts';
import type { Group } from '../../spec/resolve.ts';
import { type Body, call, concat, isRef, type Ref, stableJson, type Text } from '../../terraform/expression.ts';
import { digest } from '../addresses.ts';
import { dnsAddress, type Join, nodeLabels, shellScript } from './node.ts';

/** Bottlerocket's names for kubelet settings are the kubelet's in kebab case, but for this one. */
function settingName(field: string): string {
  if (field === 'clusterDNS') return 'cluster-dns-ip';
  return field.replace('GC', 'Gc').replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`);
}

function registration(group: Group, join: Join): Body {
  const taints: Record<string, string[]> = {};
  for (const { key, value = '', effect } of group.taints) taints[key] = [...(taints[key] ?? []), `${value}:${effect}`];
  return {
    'cluster-name': join.name,
    'api-server': join.endpoint,
    'cluster-certificate': join.certificate,
    'node-labels': nodeLabels(group),
    'node-taints': group.taints.length > 0 ? taints : undefined,
  };
}

/** One TOML document, merged as data. The boot script runs in Bottlerocket's default bootstrap container. */
export function bottlerocketUserData(group: Group, join: Join | undefined): Text | undefined {
  const kubelet = Object.fromEntries(
    Object.entries(group.kubelet ?? {}).map(([field, value]) => [settingName(field), value]),
  );
  const dns = join?.ipv6 && { 'cluster-dns-ip': dnsAddress(join) };
  const kubernetes = { ...dns, ...kubelet, ...(join && registration(group, join)) };
  const script = group.bootScript && Buffer.from(shellScript(group.bootScript)).toString('base64');
  const ours = {
    ...(Object.keys(kubernetes).length > 0 && { kubernetes }),
    ...(group.warmPool && { autoscaling: { 'should-wait': true } }),
    ...(script && { 'bootstrap-containers': { eksmith: { mode: 'once', essential: true, 'user-data': script } } }),
  };
  const settings = merge(ours, group.settings ?? {});
  return Object.keys(settings).length > 0 ? toml({ settings }) : undefined;
}

/** Each reference is written as a token, which then gives way to its JSON, as that is also its TOML. */
function toml(body: Body): Text {
  const json = stableJson(body);
  const token = `ref-${digest(json, 16)}`;
  const refs: Ref[] = [];
  const data = JSON.parse(json, (_, value) => {
    // The rules refuse a null, but the size is measured all the same, and the writer would throw.
    if (value === null) return '';
    return isRef(value) ? `${token}-${refs.push(value) - 1}` : value;
  });
  const pieces = stringify(data).split(new RegExp(`"${token}-(\\d+)"`));
  return concat(...pieces.map((piece, index) => (index % 2 ? call('jsonencode', refs[Number(piece)]) : piece)));
}
