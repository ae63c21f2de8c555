import { CNI } from '../spec/addons.ts';
import { isWindows } from '../spec/images.ts';
import type { Group } from '../spec/resolve.ts';
import { type Address, attribute } from '../terraform/document.ts';
import { type Body, isRef, type Text } from '../terraform/expression.ts';
import { address, namePrefix } from './addresses.ts';
import { clusterAttribute } from './cluster.ts';
import type { Context } from './context.ts';
import { addRole, addStatements, ec2Principal, existingRole, type Role, trustService } from './role.ts';

export interface NodeRole extends Role {
  /** Only self-managed groups have one. */
  profileArn?: Text;
}

export const CNI_POLICY = 'AmazonEKS_CNI_Policy';
export const NODE_POLICIES = ['AmazonEKSWorkerNodePolicy', 'AmazonEC2ContainerRegistryPullOnly'];

/** What the VPC CNI may do. AWS's managed policy covers only IPv4. */
export function cniPermissions({ cluster }: Context): { policies: string[]; statements: Body[] } {
  if (cluster.network.ipFamily !== 'ipv6') return { policies: [CNI_POLICY], statements: [] };
  const reads = ['Instances', 'InstanceTypes', 'NetworkInterfaces', 'Subnets', 'Tags'];
  const statements = [
    { Action: ['ec2:AssignIpv6Addresses', ...reads.map((what) => `ec2:Describe${what}`)], Resource: '*' },
    { Action: 'ec2:CreateTags', Resource: `arn:${cluster.partition}:ec2:*:*:network-interface/*` },
  ];
  return { policies: [], statements };
}

export function addNodeRole(context: Context, group: Group): NodeRole {
  const { arn, accessEntry = true, instanceProfileArn } = group.role ?? {};
  const name = arn ? existingRoleName(arn) : roleName(group, group.key);
  const role = arn ? existingRole(arn) : addOwnRole(context, group, name);
  const needs = accessEntry ? [...role.needs, addNodeEntry(context, group, name, role)] : role.needs;
  if (!arn) addMoves(context, group, needs);
  if (group.type === 'managed') return { ...role, needs };
  return { ...role, needs, profileArn: instanceProfileArn ?? addProfile(context, name, role) };
}

/** Groups that name the same role share its entry and its profile. */
export function existingRoleName(arn: Text): string[] {
  return ['role', isRef(arn) ? arn.$ref : arn];
}

/**
 * The two kinds never share a role: EKS withdraws a role's access when its last managed group goes.
 * Nor do Linux and Windows, whose entries differ in type.
 */
function roleName(group: Group, key: string): string[] {
  return [...(group.role ? ['group', key] : ['nodes']), group.type, ...(isWindows(group.image) ? ['windows'] : [])];
}

function addOwnRole(context: Context, group: Group, name: string[]): Role {
  const { addons, nodeRole } = context.cluster;
  const cni = addons[CNI]?.via ? { policies: [], statements: [] } : cniPermissions(context);
  const policies = [...NODE_POLICIES, ...cni.policies, ...(nodeRole?.policies ?? []), ...(group.role?.policies ?? [])];
  const role = addRole(context, name, [trustService(ec2Principal(context))], policies);
  return addStatements(context, name, role, cni.statements);
}

function addNodeEntry(context: Context, group: Group, name: string[], role: Role): Address {
  return context.document.share(address('aws_eks_access_entry', ...name), {
    cluster_name: clusterAttribute(context, 'name'),
    principal_arn: role.arn,
    type: isWindows(group.image) ? 'EC2_WINDOWS' : 'EC2_LINUX',
    tags: context.cluster.tags,
  });
}

function addProfile({ cluster, document }: Context, name: string[], role: Role): Text {
  const profile = document.share(address('aws_iam_instance_profile', ...name), {
    name_prefix: namePrefix(128, cluster.name, 'nodes'),
    role: role.name,
    tags: cluster.tags,
  });
  return attribute(profile, 'arn');
}

function addMoves({ document }: Context, group: Group, needs: Address[]): void {
  if (!group.role || !group.renamedFrom) return;
  const name = roleName(group, group.key);
  const own = [address('aws_iam_role', ...name), ...needs];
  if (group.type === 'self-managed') own.push(address('aws_iam_instance_profile', ...name));
  const [current, former] = [address('', ...name), address('', ...roleName(group, group.renamedFrom))];
  for (const to of new Set(own)) document.moves.push({ from: to.replace(current, former), to });
}
