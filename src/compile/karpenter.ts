import { DISCOVERY_TAG, karpenterAccount } from '../spec/compute-rules.ts';
import { merge } from '../spec/merge.ts';
import { type Address, attribute } from '../terraform/document.ts';
import { expr, isRef, jsonText } from '../terraform/expression.ts';
import { address, namePrefix } from './addresses.ts';
import { clusterAttribute } from './cluster.ts';
import type { Context } from './context.ts';
import { controllerStatements } from './karpenter-policy.ts';
import { CNI_POLICY, NODE_POLICIES } from './node-role.ts';
import { addRole, addStatements, ec2Principal, policyDocument, type Role, trustService } from './role.ts';

export const KARPENTER_ENTRY = address('aws_eks_access_entry', 'karpenter', 'nodes');

const POLICIES = [...NODE_POLICIES, CNI_POLICY, 'AmazonSSMManagedInstanceCore'];

/** The source and type of each event that warns of a node's end. */
const EVENTS = {
  health: ['aws.health', 'AWS Health Event'],
  spot: ['aws.ec2', 'EC2 Spot Instance Interruption Warning'],
  rebalance: ['aws.ec2', 'EC2 Instance Rebalance Recommendation'],
  state: ['aws.ec2', 'EC2 Instance State-change Notification'],
  reservation: ['aws.ec2', 'EC2 Capacity Reservation Instance Interruption Warning'],
};

export function addKarpenter(context: Context): void {
  if (!context.cluster.karpenter) return;
  addController(context, addNodeRole(context), addQueue(context));
  addDiscoveryTags(context);
}

function addNodeRole(context: Context): Role {
  const { cluster, document } = context;
  const name = ['karpenter', 'nodes'];
  const policies = [...POLICIES, ...(cluster.nodeRole?.policies ?? []), ...(cluster.karpenter?.policies ?? [])];
  const plain = addRole(context, name, [trustService(ec2Principal(context))], policies);
  // AWS's CNI policy has the rest of what IPv6 needs.
  const ipv6 = cluster.network.ipFamily === 'ipv6' ? [{ Action: 'ec2:AssignIpv6Addresses', Resource: '*' }] : [];
  const role = addStatements(context, name, plain, ipv6);
  document.add(KARPENTER_ENTRY, {
    cluster_name: clusterAttribute(context, 'name'),
    principal_arn: role.arn,
    type: 'EC2_LINUX',
    tags: cluster.tags,
  });
  // For a VPC with no way to IAM, where the controller can't make one.
  const profile = document.add(address('aws_iam_instance_profile', ...name), {
    name_prefix: namePrefix(128, cluster.name, 'karpenter'),
    role: role.name,
    tags: cluster.tags,
  });
  Object.assign(document.outputs, {
    karpenter_node_iam_role_name: role.name,
    karpenter_node_iam_role_arn: role.arn,
    karpenter_instance_profile_name: attribute(profile, 'name'),
  });
  return role;
}

function addQueue({ cluster, document }: Context): Address {
  const queue = document.add(address('aws_sqs_queue', 'karpenter'), {
    name_prefix: namePrefix(80, cluster.name, 'karpenter'),
    message_retention_seconds: 300,
    sqs_managed_sse_enabled: true,
    tags: cluster.tags,
  });
  const arn = attribute(queue, 'arn');
  const rules = Object.entries(EVENTS).map(([key, [source, type]]) => {
    const rule = document.add(address('aws_cloudwatch_event_rule', 'karpenter', key), {
      name_prefix: namePrefix(64, cluster.name.slice(0, 15), 'karpenter', key),
      event_pattern: jsonText({ source: [source], 'detail-type': [type] }),
      tags: cluster.tags,
    });
    document.add(address('aws_cloudwatch_event_target', 'karpenter', key), {
      rule: attribute(rule, 'name'),
      target_id: 'karpenter',
      arn,
    });
    return attribute(rule, 'arn');
  });
  document.add(address('aws_sqs_queue_policy', 'karpenter'), {
    queue_url: attribute(queue, 'url'),
    policy: policyDocument(
      // A message can make Karpenter end a node, so no rule but these may send one.
      {
        Principal: { Service: 'events.amazonaws.com' },
        Action: 'sqs:SendMessage',
        Resource: arn,
        Condition: { ArnEquals: { 'aws:SourceArn': rules } },
      },
      {
        Effect: 'Deny',
        Principal: '*',
        Action: 'sqs:*',
        Resource: arn,
        Condition: { Bool: { 'aws:SecureTransport': 'false' } },
      },
    ),
  });
  document.outputs.karpenter_queue_name = attribute(queue, 'name');
  return queue;
}

function addController(context: Context, nodeRole: Role, queue: Address): void {
  const { cluster, document } = context;
  const name = ['karpenter', 'controller'];
  const trust = trustService('pods.eks.amazonaws.com', 'sts:TagSession');
  const role = addRole(context, name, [trust], cluster.karpenter?.controllerPolicies ?? []);
  const clusterArn = clusterAttribute(context, 'arn');
  const statements = controllerStatements(cluster, {
    account: expr`split(":", ${clusterArn})[4]`,
    cluster: clusterArn,
    nodeRole: nodeRole.arn,
    queue: attribute(queue, 'arn'),
  });
  // Inline, as a long cluster name takes it past the 6,144 characters of a managed policy.
  const policy = document.add(address('aws_iam_role_policy', ...name), {
    name: 'karpenter',
    role: role.name,
    policy: policyDocument(...statements),
  });
  const account = karpenterAccount(cluster);
  const association = document.add(address('aws_eks_pod_identity_association', ...name), {
    cluster_name: clusterAttribute(context, 'name'),
    namespace: account.namespace,
    service_account: account.name,
    role_arn: role.arn,
    tags: cluster.tags,
    depends_on: [policy, ...role.needs, ...nodeRole.needs, KARPENTER_ENTRY],
  });
  // Read from the association, so that a chart waits for it: a pod gets its identity only when it is created.
  Object.assign(document.outputs, {
    karpenter_iam_role_arn: role.arn,
    karpenter_namespace: attribute(association, 'namespace'),
    karpenter_service_account: attribute(association, 'service_account'),
  });
}

function addDiscoveryTags(context: Context): void {
  const { cluster, document } = context;
  const tag = { key: DISCOVERY_TAG, value: cluster.name };
  const securityGroup = clusterAttribute(context, 'securityGroup');
  document.add(address('aws_ec2_tag', DISCOVERY_TAG), { resource_id: securityGroup, ...tag });
  if (cluster.karpenter?.tagSubnets === false) return;
  for (const block of document.blocks.keys()) {
    if (block.startsWith(address('aws_subnet', 'private')))
      document.amend(block, (body) => merge(body, { tags: { [tag.key]: tag.value } }));
  }
  const { subnetIds } = cluster.network;
  for (const id of Array.isArray(subnetIds) ? subnetIds : [])
    document.share(address('aws_ec2_tag', DISCOVERY_TAG, isRef(id) ? id.$ref : id), { resource_id: id, ...tag });
}
