// What Karpenter's controller may do: the permissions that the Karpenter project documents for version 1.14.
import type { Cluster } from '../spec/resolve.ts';
import { type Body, concat, type Text } from '../terraform/expression.ts';

export interface KarpenterArns {
  account: Text;
  cluster: Text;
  nodeRole: Text;
  queue: Text;
}

type TagSource = 'Request' | 'Resource';

const LAUNCH = ['ec2:RunInstances', 'ec2:CreateFleet'];
const CREATE = [...LAUNCH, 'ec2:CreateLaunchTemplate'];
const MADE = ['fleet', 'instance', 'volume', 'network-interface', 'launch-template', 'spot-instances-request'];
const USED = ['security-group', 'subnet', 'capacity-reservation', 'placement-group'];
const DESCRIBED = [
  'CapacityReservations',
  'Images',
  'Instances',
  'InstanceStatus',
  'InstanceTypeOfferings',
  'InstanceTypes',
  'LaunchTemplates',
  'PlacementGroups',
  'SecurityGroups',
  'SpotPriceHistory',
  'Subnets',
];

export function controllerStatements(cluster: Cluster, arns: KarpenterArns): Body[] {
  const { partition, region } = cluster;
  return [
    ...instanceStatements(cluster),
    ...profileStatements(cluster, arns),
    {
      Action: DESCRIBED.map((kind) => `ec2:Describe${kind}`),
      Resource: '*',
      Condition: { StringEquals: { 'aws:RequestedRegion': region } },
    },
    { Action: 'ssm:GetParameter', Resource: `arn:${partition}:ssm:${region}::parameter/aws/service/*` },
    { Action: ['pricing:GetProducts', 'iam:ListInstanceProfiles'], Resource: '*' },
    { Action: 'eks:DescribeCluster', Resource: arns.cluster },
    { Action: ['sqs:DeleteMessage', 'sqs:GetQueueUrl', 'sqs:ReceiveMessage'], Resource: arns.queue },
    {
      Action: 'arc-zonal-shift:GetManagedResource',
      Resource: '*',
      Condition: { StringEquals: { 'arc-zonal-shift:ResourceIdentifier': arns.cluster } },
    },
  ];
}

/** A condition: the request or the resource has this cluster's tags, `more`, and `marker` with any value. */
function tagged({ name }: Cluster, sources: TagSource[], marker: string, more: Body = {}): Record<string, Body> {
  const keyed = (tagsOf: (source: TagSource) => Body): Body =>
    Object.fromEntries(
      sources.flatMap((source) =>
        Object.entries(tagsOf(source)).map(([key, value]) => [`aws:${source}Tag/${key}`, value]),
      ),
    );
  return {
    StringEquals: keyed((source) => ({
      [`kubernetes.io/cluster/${name}`]: 'owned',
      ...(source === 'Request' && { 'eks:eks-cluster-name': name }),
      ...more,
    })),
    StringLike: keyed(() => ({ [marker]: '*' })),
  };
}

function instanceStatements(cluster: Cluster): Body[] {
  const ec2 = `arn:${cluster.partition}:ec2:${cluster.region}`;
  const all = (...kinds: string[]): string[] => kinds.map((kind) => `${ec2}:*:${kind}/*`);
  const requested = tagged(cluster, ['Request'], 'karpenter.sh/nodepool');
  const owned = tagged(cluster, ['Resource'], 'karpenter.sh/nodepool');
  const onCreation = { 'ec2:CreateAction': CREATE.map((action) => action.replace('ec2:', '')) };
  return [
    { Action: LAUNCH, Resource: [`${ec2}::image/*`, `${ec2}::snapshot/*`, ...all(...USED)] },
    { Action: LAUNCH, Resource: all('launch-template'), Condition: owned },
    { Action: CREATE, Resource: all(...MADE), Condition: requested },
    {
      Action: 'ec2:CreateTags',
      Resource: all(...MADE),
      Condition: { ...requested, StringEquals: { ...requested.StringEquals, ...onCreation } },
    },
    {
      Action: 'ec2:CreateTags',
      Resource: all('instance'),
      Condition: {
        ...owned,
        StringEqualsIfExists: { 'aws:RequestTag/eks:eks-cluster-name': cluster.name },
        'ForAllValues:StringEquals': { 'aws:TagKeys': ['eks:eks-cluster-name', 'karpenter.sh/nodeclaim', 'Name'] },
      },
    },
    {
      Action: ['ec2:TerminateInstances', 'ec2:DeleteLaunchTemplate'],
      Resource: all('instance', 'launch-template'),
      Condition: owned,
    },
  ];
}

function profileStatements(cluster: Cluster, { account, nodeRole }: KarpenterArns): Body[] {
  const profiles = concat(`arn:${cluster.partition}:iam::`, account, ':instance-profile/*');
  const onProfiles = (verbs: string[], ...sources: TagSource[]): Body => ({
    Action: verbs.map((verb) => `iam:${verb}InstanceProfile`),
    Resource: profiles,
    Condition: tagged(cluster, sources, 'karpenter.k8s.aws/ec2nodeclass', {
      'topology.kubernetes.io/region': cluster.region,
    }),
  });
  return [
    {
      Action: 'iam:PassRole',
      Resource: nodeRole,
      Condition: { StringEquals: { 'iam:PassedToService': ['ec2.amazonaws.com', 'ec2.amazonaws.com.cn'] } },
    },
    onProfiles(['Create'], 'Request'),
    onProfiles(['Tag'], 'Request', 'Resource'),
    onProfiles(['AddRoleTo', 'RemoveRoleFrom', 'Delete'], 'Resource'),
    { Action: 'iam:GetInstanceProfile', Resource: profiles },
  ];
}
