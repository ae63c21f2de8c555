// What would keep a new cluster's first pods from starting. None of it is wrong in a cluster that already runs.
import { isObject } from '../terraform/expression.ts';
import { dnsRunsOnFargate, runsAutoMode } from './compute-rules.ts';
import type { Taint } from './group-schema.ts';
import { isWindows } from './images.ts';
import type { Cluster } from './resolve.ts';
import { type Toleration, tolerates } from './taints.ts';

const DNS_TOLERATIONS: Toleration[] = [
  { key: 'CriticalAddonsOnly', operator: 'Exists' },
  { key: 'node-role.kubernetes.io/control-plane', effect: 'NoSchedule' },
];

/** Says so if the CoreDNS add-on would find no node. */
export function strandedDns(cluster: Cluster): string[] {
  const { coredns } = cluster.addons;
  if (!coredns || cluster.existing || runsAutoMode(cluster) || dnsRunsOnFargate(cluster)) return [];
  const tolerations = coredns.configuration?.tolerations ?? DNS_TOLERATIONS;
  const tolerated = (taint: Taint): boolean =>
    taint.effect === 'PreferNoSchedule' ||
    !Array.isArray(tolerations) ||
    tolerates(tolerations.filter(isObject), taint);
  if (
    cluster.groups.some((group) => !isWindows(group.image) && group.size.initial > 0 && group.taints.every(tolerated))
  )
    return [];
  return [
    'No Linux group starts with a node that CoreDNS can use, so creating its add-on would wait 20 minutes and fail. Add such a group, or say `addons: { coredns: false }` until there is one.',
  ];
}

/** Names the managed groups that would wait for a CNI that nothing installs first. */
export function strandedGroups({ cni, existing, groups }: Cluster): string[] {
  const keys = groups
    .filter(({ type, size, dependsOn }) => type === 'managed' && size.initial > 0 && !dependsOn?.length)
    .map(({ key }) => key);
  if (cni !== 'own' || existing || keys.length === 0) return [];
  return [
    `EKS can't create ${keys.join(', ')} until your CNI is installed, as a managed group waits for Ready nodes. Name what installs it in \`dependsOn\`, or start at size 0.`,
  ];
}
