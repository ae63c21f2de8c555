import { runsAutoMode } from '../spec/compute-rules.ts';
import { merge } from '../spec/merge.ts';
import { type Address, attribute } from '../terraform/document.ts';
import { address, CLUSTER } from './addresses.ts';
import { clusterAttribute } from './cluster.ts';
import type { Context } from './context.ts';
import { addRole, ec2Principal, type Role, trustService } from './role.ts';

export const AUTO_MODE_ROLE = address('aws_iam_role', 'auto', 'pools');

const CLUSTER_POLICIES = ['Compute', 'BlockStorage', 'LoadBalancing', 'Networking'].map(
  (part) => `AmazonEKS${part}Policy`,
);
const NODE_POLICIES = ['AmazonEKSWorkerNodeMinimalPolicy', 'AmazonEC2ContainerRegistryPullOnly'];

/** With `enabled: false` the roles stay, as EKS needs them while it takes its nodes away. */
export function addAutoMode(context: Context): Address[] {
  const { cluster, document, nodeNeeds } = context;
  if (!cluster.autoMode) return [];
  const enabled = runsAutoMode(cluster);
  const pools = enabled ? (cluster.autoMode.nodePools ?? ['general-purpose', 'system']) : [];
  const role = addNodeRole(context, 'pools');
  // The cluster's role is there already, so this only attaches the policies.
  const needs = [
    ...role.needs,
    ...(cluster.clusterRole?.arn ? [] : addRole(context, ['cluster'], [], CLUSTER_POLICIES).needs),
  ];
  nodeNeeds.push(...needs);
  document.amend(CLUSTER, (body) =>
    merge(body, {
      // EKS takes a role only with built-in pools. The provider lets it come and go; another would replace the cluster.
      compute_config: { enabled, node_pools: pools, node_role_arn: pools.length > 0 ? role.arn : undefined },
      storage_config: { block_storage: { enabled } },
      kubernetes_network_config: { elastic_load_balancing: { enabled } },
      depends_on: [...(body.depends_on as Address[]), ...needs],
    }),
  );
  const access = addNodeClassRole(context);
  return [...nodeNeeds, access];
}

function addNodeRole(context: Context, name: string): Role {
  const { autoMode, nodeRole } = context.cluster;
  const policies = [...NODE_POLICIES, ...(nodeRole?.policies ?? []), ...(autoMode?.policies ?? [])];
  return addRole(context, ['auto', name], [trustService(ec2Principal(context))], policies);
}

/** EKS owns the access entry of the built-in pools' role. A second role keeps users' nodes apart from its coming and going. */
function addNodeClassRole(context: Context): Address {
  const { cluster, document } = context;
  const role = addNodeRole(context, 'custom');
  const entry = document.add(address('aws_eks_access_entry', 'auto', 'custom'), {
    cluster_name: clusterAttribute(context, 'name'),
    principal_arn: role.arn,
    type: 'EC2',
    tags: cluster.tags,
  });
  Object.assign(document.outputs, { auto_mode_node_iam_role_name: role.name, auto_mode_node_iam_role_arn: role.arn });
  return document.add(address('aws_eks_access_policy_association', 'auto', 'custom'), {
    cluster_name: attribute(entry, 'cluster_name'),
    principal_arn: attribute(entry, 'principal_arn'),
    policy_arn: `arn:${cluster.partition}:eks::aws:cluster-access-policy/AmazonEKSAutoNodePolicy`,
    access_scope: { type: 'cluster' },
  });
}
