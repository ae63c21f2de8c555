// Which add-ons a cluster has, and what eksmith knows of AWS's own.
import type { Addon, Identity } from './access-schema.ts';
import { runsAutoMode } from './compute-rules.ts';
import { type ImageFamily, isWindows } from './images.ts';
import { merge } from './merge.ts';
import type { ClusterInput } from './schema.ts';

export const CNI = 'vpc-cni';
export const AGENT = 'eks-pod-identity-agent';

/** DaemonSets that a node or its pods need from the start. Other add-ons stay degraded until there are nodes. */
export const BEFORE_NODES = [CNI, 'kube-proxy', AGENT];

interface KnownAccount {
  namespace: string;
  name: string;
  /** With IRSA, EKS gives the role to each of the add-on's accounts. */
  irsaPattern?: string;
  /** The CNI's depend on the cluster's IP family. */
  policies?: string[];
}

/** The service accounts that call AWS, and the policies that AWS recommends for them. */
const KNOWN_ACCOUNTS: Record<string, KnownAccount> = {
  [CNI]: { namespace: 'kube-system', name: 'aws-node' },
  'aws-ebs-csi-driver': {
    namespace: 'kube-system',
    name: 'ebs-csi-controller-sa',
    policies: ['service-role/AmazonEBSCSIDriverPolicy'],
  },
  'aws-efs-csi-driver': {
    namespace: 'kube-system',
    name: 'efs-csi-controller-sa',
    irsaPattern: 'efs-csi-*',
    policies: ['service-role/AmazonEFSCSIDriverPolicy'],
  },
  'amazon-cloudwatch-observability': {
    namespace: 'amazon-cloudwatch',
    name: 'cloudwatch-agent',
    policies: ['CloudWatchAgentServerPolicy'],
  },
};

export function knownAccount(addon: string): KnownAccount | undefined {
  return Object.hasOwn(KNOWN_ACCOUNTS, addon) ? KNOWN_ACCOUNTS[addon] : undefined;
}

/** `via` is set exactly when the add-on has a role. */
export type ResolvedAddon = Addon & Required<Pick<Addon, 'order'>>;

export function usesPodIdentity({ via = 'pod-identity' }: Identity): boolean {
  return via === 'pod-identity';
}

export function resolveAddons(
  cluster: ClusterInput,
  groups: { image: { family: ImageFamily } }[],
): Record<string, ResolvedAddon> {
  // Auto Mode's nodes have all of these built in.
  const onlyAutoMode = runsAutoMode(cluster) && groups.length === 0;
  const bare = cluster.existing || onlyAutoMode;
  const defaults = bare ? {} : { ...(cluster.cni !== 'own' && { [CNI]: {} }), 'kube-proxy': {}, coredns: {} };
  const listed = Object.entries<Addon | false>({ ...defaults, ...cluster.addons });
  const addons = Object.fromEntries(
    listed.flatMap(([name, addon]) => (addon ? [[name, resolveAddon(name, addon)]] : [])),
  );
  if (!bare && cluster.addons?.[AGENT] !== false && needsAgent(cluster, addons))
    addons[AGENT] ??= resolveAddon(AGENT, {});
  const cni = addons[CNI];
  if (cni && groups.some(({ image }) => isWindows(image)))
    cni.configuration = merge({ enableWindowsIpam: 'true' }, cni.configuration);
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
  const known = knownAccount(name);
  const order = addon.order ?? (BEFORE_NODES.includes(name) ? 'before-nodes' : 'after-nodes');
  const asked = addon.via ?? addon.policies ?? addon.statements ?? addon.roleArn;
  // Unless asked, the CNI uses the node's role, which needs nothing else to be running.
  if (!asked && (!known || name === CNI)) return { ...addon, order };
  return { via: 'pod-identity', serviceAccount: known?.name, namespace: known?.namespace, ...addon, order };
}
