import type { Group } from '../spec/resolve.ts';
import { attribute } from '../terraform/document.ts';
import type { Text } from '../terraform/expression.ts';
import { address, namePrefix } from './addresses.ts';
import { clusterAttribute } from './cluster.ts';
import type { Context } from './context.ts';
import { addRole, ec2Principal, type Role, trustService } from './role.ts';

export interface NodeRole extends Role {
  /** Only self-managed groups have one of ours. */
  profileArn?: Text;
}

const NODE_POLICIES = ['AmazonEKSWorkerNodePolicy', 'AmazonEC2ContainerRegistryPullOnly', 'AmazonEKS_CNI_Policy'];

/** The two kinds never share a role: EKS withdraws a role's access when its last managed group goes. */
export function addNodeRole(context: Context, group: Group): NodeRole {
  const { cluster, document } = context;
  const name = group.role ? ['group', group.key, group.type] : ['nodes', group.type];
  const policies = [...NODE_POLICIES, ...(cluster.nodeRole?.policies ?? []), ...(group.role?.policies ?? [])];
  const role = addRole(context, name, [trustService(ec2Principal(context))], policies);
  const entry = document.share(address('aws_eks_access_entry', ...name), {
    cluster_name: clusterAttribute(context, 'name'),
    principal_arn: role.arn,
    type: 'EC2_LINUX',
    tags: cluster.tags,
  });
  const needs = [...role.needs, entry];
  if (group.role && group.renamedFrom) {
    const own = [address('aws_iam_role', ...name), ...needs];
    if (group.type === 'self-managed') own.push(address('aws_iam_instance_profile', ...name));
    const [current, former] = [address('', ...name), address('', 'group', group.renamedFrom, group.type)];
    for (const to of new Set(own)) document.moves.push({ from: to.replace(current, former), to });
  }
  if (group.type === 'managed') return { ...role, needs };
  const profile = document.share(address('aws_iam_instance_profile', ...name), {
    name_prefix: namePrefix(128, cluster.name, 'nodes'),
    role: role.name,
    tags: cluster.tags,
  });
  return { ...role, needs, profileArn: attribute(profile, 'arn') };
}
