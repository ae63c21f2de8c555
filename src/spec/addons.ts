// Which add-ons a cluster has, and what eksmith knows of AWS's own.
import type { Addon, Identity } from './access-schema.ts';
import { merge } from './merge.ts';
import type { ClusterInput } from './schema.ts';

export const CNI = 'vpc-cni';
export const AGENT = 'eks-pod-identity-agent';

/** DaemonSets that a node or its pods need from the start. Other add-ons stay degraded until there are nodes. */
const BEFORE_NODES = [CNI, 'kube-proxy', AGENT];

export const CNI_POLICY = 'AmazonEKS_CNI_Policy';

/** The service accounts that call AWS, and the policies that AWS recommends for them. */
export const KNOWN_ACCOUNTS: Record<string, { namespace: string; name: string; policies: string[] }> = {
  [CNI]: { namespace: 'kube-system', name: 'aws-node', policies: [CNI_POLICY] },
  'aws-ebs-csi-driver': {
    namespace: 'kube-system',
    name: 'ebs-csi-controller-sa',
    policies: ['service-role/AmazonEBSCSIDriverPolicy'],
  },
  'aws-efs-csi-driver': {
    namespace: 'kube-system',
    name: 'efs-csi-controller-sa',
    policies: ['service-role/AmazonEFSCSIDriverPolicy'],
  },
  'aws-fsx-csi-driver': { namespace: 'kube-system', name: 'fsx-csi-controller-sa', policies: ['AmazonFSxFullAccess'] },
  'amazon-cloudwatch-observability': {
    namespace: 'amazon-cloudwatch',
    name: 'cloudwatch-agent',
    policies: ['CloudWatchAgentServerPolicy'],
  },
};

/** `via` is set exactly when the add-on has a role. */
export type ResolvedAddon = Addon & Required<Pick<Addon, 'order'>>;

type Imaged = { image: { family: string } };

export function isWindows({ image }: Imaged): boolean {
  return image.family.startsWith('windows');
}

export function usesPodIdentity({ via = 'pod-identity' }: Identity): boolean {
  return via === 'pod-identity';
}

export function resolveAddons(cluster: ClusterInput, groups: Imaged[]): Record<string, ResolvedAddon> {
  // Auto Mode's nodes have all of these built in.
  const onlyAutoMode = !!cluster.autoMode && groups.length === 0;
  const bare = cluster.existing || onlyAutoMode;
  const defaults = bare ? {} : { ...(cluster.cni !== 'own' && { [CNI]: {} }), 'kube-proxy': {}, coredns: {} };
  const listed = Object.entries<Addon | false>({ ...defaults, ...cluster.addons });
  const addons = Object.fromEntries(
    listed.flatMap(([name, addon]) => (addon ? [[name, resolveAddon(name, addon)]] : [])),
  );
  if (!bare && cluster.addons?.[AGENT] !== false && needsAgent(cluster, addons))
    addons[AGENT] ??= resolveAddon(AGENT, {});
  const cni = addons[CNI];
  if (cni && groups.some(isWindows)) cni.configuration = merge({ enableWindowsIpam: 'true' }, cni.configuration);
  return addons;
}

function needsAgent(
  { karpenter, serviceAccounts = {} }: Pick<ClusterInput, 'karpenter' | 'serviceAccounts'>,
  addons: Record<string, Addon>,
): boolean {
  return (
    !!karpenter ||
    Object.values(serviceAccounts).some(usesPodIdentity) ||
    Object.values(addons).some(({ via }) => via === 'pod-identity')
  );
}

function resolveAddon(name: string, addon: Addon): ResolvedAddon {
  const known = Object.hasOwn(KNOWN_ACCOUNTS, name) ? KNOWN_ACCOUNTS[name] : undefined;
  const order = addon.order ?? (BEFORE_NODES.includes(name) ? 'before-nodes' : 'after-nodes');
  const asked = addon.via ?? addon.policies ?? addon.statements ?? addon.roleArn;
  // Unless asked, the CNI uses the node's role, which needs nothing else to be running.
  if (!asked && (!known || name === CNI)) return { ...addon, order };
  return { via: 'pod-identity', serviceAccount: known?.name, namespace: known?.namespace, ...addon, order };
}
