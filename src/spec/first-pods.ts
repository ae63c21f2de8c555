// What would keep a new cluster's first pods from starting. None of it is wrong in a cluster that already runs.
import { hasAutoMode, isWindows } from './addons.ts';
import type { Taint } from './group-schema.ts';
import type { Cluster } from './resolve.ts';

type Toleration = Partial<Taint> & { operator?: string };

const DNS_LABELS = { 'k8s-app': 'kube-dns', 'eks.amazonaws.com/component': 'coredns' };
const DNS_TOLERATIONS: Toleration[] = [
  { key: 'CriticalAddonsOnly', operator: 'Exists' },
  { key: 'node-role.kubernetes.io/control-plane', effect: 'NoSchedule' },
];

function matches(pattern: string, text: string): boolean {
  return new RegExp(`^${pattern.replaceAll('.', '\\.').replaceAll('?', '.').replaceAll('*', '.*')}$`).test(text);
}

export function runsOnFargate({ fargate = {} }: Cluster, namespace: string, labels: Record<string, string>): boolean {
  const has = ([key, value]: [string, string]): boolean =>
    Object.entries(labels).some((label) => matches(key, label[0]) && matches(value, label[1]));
  return Object.values(fargate)
    .flatMap(({ selectors }) => selectors)
    .some((selector) => matches(selector.namespace, namespace) && Object.entries(selector.labels ?? {}).every(has));
}

function tolerates({ key, operator, value = '', effect }: Toleration, taint: Taint): boolean {
  if (effect && effect !== taint.effect) return false;
  return operator === 'Exists' ? !key || key === taint.key : key === taint.key && value === (taint.value ?? '');
}

/** Says so if the CoreDNS add-on would find no node. */
export function strandedDns(cluster: Cluster): string[] {
  const { coredns } = cluster.addons;
  if (!coredns || cluster.existing || hasAutoMode(cluster) || runsOnFargate(cluster, 'kube-system', DNS_LABELS))
    return [];
  const tolerations = coredns.configuration?.tolerations ?? DNS_TOLERATIONS;
  const tolerated = (taint: Taint): boolean =>
    taint.effect === 'PreferNoSchedule' ||
    !Array.isArray(tolerations) ||
    tolerations.some((each) => tolerates({ ...each }, taint));
  if (cluster.groups.some((group) => !isWindows(group) && group.size.initial > 0 && group.taints.every(tolerated)))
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
