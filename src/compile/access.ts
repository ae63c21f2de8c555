import { MARKS } from '../settle/marks.ts';
import { accessPolicies, CLUSTER_ADMIN } from '../spec/access-policies.ts';
import type { AccessEntry } from '../spec/access-schema.ts';
import { type Address, attribute } from '../terraform/document.ts';
import { type Body, sortedEntries } from '../terraform/expression.ts';
import { address, OWNER } from './addresses.ts';
import { clusterAttribute } from './cluster.ts';
import type { Context } from './context.ts';
import { addServiceAccounts } from './pod-role.ts';

export function addAccess(context: Context): void {
  for (const [key, entry] of sortedEntries(context.cluster.access ?? {})) addEntry(context, key, entry);
  addLogin(context);
  addServiceAccounts(context);
}

function entryAddress(key: string): Address {
  return address('aws_eks_access_entry', 'access', key);
}

function policyAddress(key: string, policy: string): Address {
  return address('aws_eks_access_policy_association', 'access', key, policy);
}

function addEntry(context: Context, key: string, entry: AccessEntry): void {
  const { cluster, document } = context;
  const cluster_name = clusterAttribute(context, 'name');
  document.add(entryAddress(key), {
    cluster_name,
    principal_arn: entry.principal,
    // Left out, the provider would keep groups that the file no longer has.
    kubernetes_groups: entry.groups ?? [],
    tags: { ...cluster.tags, [MARKS.owner]: attribute(OWNER, 'id') },
  });
  for (const { name, namespaces } of accessPolicies(entry)) {
    document.add(policyAddress(key, name), {
      cluster_name,
      principal_arn: attribute(entryAddress(key), 'principal_arn'),
      policy_arn: `arn:${cluster.partition}:eks::aws:cluster-access-policy/${name}`,
      access_scope: { type: namespaces ? 'namespace' : 'cluster', namespaces },
    });
  }
}

function addLogin(context: Context): void {
  const { oidc, tags } = context.cluster;
  if (!oidc) return;
  context.document.add(address('aws_eks_identity_provider_config'), {
    cluster_name: clusterAttribute(context, 'name'),
    oidc: {
      identity_provider_config_name: 'eksmith',
      issuer_url: oidc.issuer,
      client_id: oidc.clientId,
      username_claim: oidc.usernameClaim,
      username_prefix: oidc.usernamePrefix,
      groups_claim: oidc.groupsClaim,
      groups_prefix: oidc.groupsPrefix,
      required_claims: oidc.requiredClaims,
    },
    tags,
  });
}

/**
 * EKS gives the cluster's creator an entry and refuses a second, so a step frees that principal first. As the step
 * changes with the keys, it also puts a renamed entry's deletion before its creation.
 * Returns what settle must wait for, as it may act as one of these principals.
 */
export function addHandover(context: Context, step: (triggers: Body) => Body): Address[] | undefined {
  const { cluster, document } = context;
  const entries = sortedEntries(cluster.access ?? {});
  if (entries.length === 0) return undefined;
  const claims = entries.map(([key, entry]) => ({
    key,
    principal: entry.principal,
    admin: accessPolicies(entry).some(({ name, namespaces }) => name === CLUSTER_ADMIN && !namespaces),
  }));
  const target = { name: clusterAttribute(context, 'name'), region: cluster.region };
  const input = { cluster: { ...target, arn: clusterAttribute(context, 'arn') }, ours: !cluster.existing, claims };
  const handover = document.add(address('terraform_data', 'handover'), step(input));
  return entries.flatMap(([key, entry]) => {
    document.amend(entryAddress(key), (body) => ({ ...body, depends_on: [handover] }));
    return [entryAddress(key), ...accessPolicies(entry).map(({ name }) => policyAddress(key, name))];
  });
}
