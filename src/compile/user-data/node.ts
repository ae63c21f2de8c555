import { isWindows } from '../../spec/images.ts';
import { hardwareOf } from '../../spec/instance-types.ts';
import { GROUP_LABEL } from '../../spec/label-rules.ts';
import type { Group } from '../../spec/resolve.ts';
import { call, sortedEntries, type Text } from '../../terraform/expression.ts';

/** What a node must know to join a cluster. */
export interface Join {
  name: Text;
  endpoint: Text;
  certificate: Text;
  serviceCidr: Text;
  ipv6?: boolean;
}

/** EKS gives DNS the tenth address of the service range, in both IP families. */
export function dnsAddress({ serviceCidr }: Join): Text {
  return call('cidrhost', serviceCidr, 10);
}

/** EKS writes the join settings, labels and taints itself only for a managed group on one of its own images. */
export function joinsByItself(group: Group): boolean {
  return group.type === 'self-managed' || !!group.image.id;
}

export function nodeLabels(group: Group): Record<string, string> {
  const gpu = hardwareOf(group.instanceTypes[0] ?? '').accelerator === 'nvidia' && !isWindows(group.image);
  // With this label, Cluster Autoscaler waits for a new node's GPUs to appear instead of adding another node.
  return { ...(gpu && { 'k8s.amazonaws.com/accelerator': 'nvidia' }), ...group.labels, [GROUP_LABEL]: group.key };
}

/** For whoever plans for a node that doesn't exist yet, and would take it for a Linux one. */
export function expectedLabels(group: Group): Record<string, string> {
  return { ...nodeLabels(group), ...(isWindows(group.image) && { 'kubernetes.io/os': 'windows' }) };
}

export function registrationFlags(group: Group): string[] {
  const labels = sortedEntries(nodeLabels(group)).map(([key, value]) => `${key}=${value}`);
  const taints = group.taints.map(({ key, value = '', effect }) => `${key}=${value}:${effect}`);
  return [
    `--node-labels=${labels.join(',')}`,
    ...(taints.length > 0 ? [`--register-with-taints=${taints.join(',')}`] : []),
  ];
}

/** Line ends are Unix ones, as a carriage return would become part of each command. */
export function shellScript(script: string): string {
  return (script.startsWith('#!') ? script : `#!/bin/bash\n${script}`).replaceAll('\r\n', '\n');
}
