import { GROUP_LABEL } from '../../spec/label-rules.ts';
import type { Group } from '../../spec/resolve.ts';
import { sortedEntries, type Text } from '../../terraform/expression.ts';

/** What a node must know to join a cluster. */
export interface Join {
  name: Text;
  endpoint: Text;
  certificate: Text;
  serviceCidr: Text;
}

/** EKS writes the join settings, labels and taints itself only for a managed group on one of its own images. */
export function joinsByItself(group: Group): boolean {
  return group.type === 'self-managed' || !!group.image.id;
}

export function nodeLabels(group: Group): Record<string, string> {
  return { ...group.labels, [GROUP_LABEL]: group.key };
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
