import type { AccessEntry } from './access-schema.ts';

export const CLUSTER_ADMIN = 'AmazonEKSClusterAdminPolicy';

const FULL_NAMES: Record<string, string> = {
  'cluster-admin': CLUSTER_ADMIN,
  admin: 'AmazonEKSAdminPolicy',
  'admin-view': 'AmazonEKSAdminViewPolicy',
  edit: 'AmazonEKSEditPolicy',
  view: 'AmazonEKSViewPolicy',
};

/** An entry's policies by their full names. One without namespaces holds in the whole cluster. */
export function accessPolicies({ policies = [] }: AccessEntry): { name: string; namespaces?: string[] }[] {
  return policies
    .map((policy) => (typeof policy === 'string' ? { name: policy } : policy))
    .map((policy) => ({ ...policy, name: FULL_NAMES[policy.name] ?? policy.name }));
}
