import { randomBytes, randomInt } from 'node:crypto';
import type {
  CreateClusterRequest,
  KubernetesNetworkConfigRequest,
  KubernetesNetworkConfigResponse,
} from '@aws-sdk/client-eks';
import ipaddr from 'ipaddr.js';
import type { Region } from '../context.ts';
import { bootstrapEntries } from './access.ts';
import { authenticate } from './authenticate.ts';
import {
  AUTHENTICATION_MODES,
  checkAutoMode,
  checkEncryption,
  mergeLogging,
  mergeVpcConfig,
  PLAIN_SETTINGS,
} from './cluster-config.ts';
import { check, checkName, inUse, invalidRequest, reportFailure } from './errors.ts';
import { syncNodes } from './nodes.ts';
import { type Call, findCluster, type Operations, onCluster, type Paging, page } from './operations.ts';
import { checkRole } from './references.ts';
import { arnOf, type Cluster } from './state.ts';
import { checkedTags } from './tags.ts';
import { DEFAULT_VERSION, PLATFORM_VERSION, SUPPORTED_VERSIONS } from './versions.ts';

function overlap(left: string, right: string): boolean {
  const [[a, aBits], [b, bBits]] = [ipaddr.IPv4.parseCIDR(left), ipaddr.IPv4.parseCIDR(right)];
  return a.match(b, Math.min(aBits, bBits));
}

async function serviceNetwork(
  region: Region,
  vpcId: string,
  request: KubernetesNetworkConfigRequest = {},
): Promise<KubernetesNetworkConfigResponse> {
  const { ipFamily = 'ipv4', elasticLoadBalancing = { enabled: false } } = request;
  const { Vpcs: [vpc] = [] } = await region.ec2.describeVpcs({ VpcIds: [vpcId] });
  if (ipFamily === 'ipv6') {
    check(!request.serviceIpv4Cidr, 'An IPv6 cluster takes no serviceIpv4Cidr.');
    check(vpc?.Ipv6CidrBlockAssociationSet?.length, `The VPC ${vpcId} has no IPv6 CIDR block.`);
    return {
      ipFamily,
      elasticLoadBalancing,
      serviceIpv6Cidr: `fd12:3456:${randomInt(4096, 65536).toString(16)}::/108`,
    };
  }
  const vpcCidr = vpc?.CidrBlock ?? '';
  const cidr = request.serviceIpv4Cidr ?? (vpcCidr.startsWith('10.') ? '172.20.0.0/16' : '10.100.0.0/16');
  check(ipaddr.IPv4.isValidCIDR(cidr), `The service CIDR is not valid: ${cidr}`);
  const [address, bits] = ipaddr.IPv4.parseCIDR(cidr);
  check(address.range() === 'private' && bits >= 12 && bits <= 24, 'The service CIDR must be private, /12 to /24.');
  check(!overlap(cidr, vpcCidr), `The service CIDR ${cidr} overlaps the VPC's ${vpcCidr}.`);
  return { ipFamily, elasticLoadBalancing, serviceIpv4Cidr: cidr };
}

async function createSecurityGroup(region: Region, name: string, vpcId: string): Promise<string | undefined> {
  const GroupName = `eks-cluster-sg-${name}-${randomInt(1e9)}`;
  const tags = { Name: GroupName, [`kubernetes.io/cluster/${name}`]: 'owned', 'aws:eks:cluster-name': name };
  const { GroupId } = await region.ec2.createSecurityGroup({
    GroupName,
    VpcId: vpcId,
    Description: 'EKS created security group applied to ENI that is attached to EKS Control Plane master nodes.',
    TagSpecifications: [
      { ResourceType: 'security-group', Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value })) },
    ],
  });
  const IpPermissions = [{ IpProtocol: '-1', UserIdGroupPairs: [{ GroupId }] }];
  await region.ec2.authorizeSecurityGroupIngress({ GroupId, IpPermissions });
  return GroupId;
}

/** Checks the request and fills in its defaults. Nothing is made yet. */
async function describeRequest(region: Region, input: CreateClusterRequest): Promise<Cluster['description']> {
  const { version = DEFAULT_VERSION, accessConfig: { authenticationMode = 'CONFIG_MAP' } = {} } = input;
  check(SUPPORTED_VERSIONS.includes(version), `unsupported Kubernetes version ${version}`);
  check(AUTHENTICATION_MODES.includes(authenticationMode), `Unknown authentication mode ${authenticationMode}`);
  check(
    authenticationMode !== 'CONFIG_MAP' || input.accessConfig?.bootstrapClusterCreatorAdminPermissions !== false,
    'bootstrapClusterCreatorAdminPermissions must be true if cluster authentication mode is set to CONFIG_MAP',
  );
  if (input.encryptionConfig) checkEncryption(input.encryptionConfig);
  const vpc = await mergeVpcConfig(region, undefined, input.resourcesVpcConfig);
  const id = randomBytes(16).toString('hex').toUpperCase();
  const description: Cluster['description'] = {
    name: input.name,
    arn: arnOf(region.name, `cluster/${input.name}`),
    status: 'ACTIVE',
    createdAt: new Date(),
    clientRequestToken: input.clientRequestToken,
    version,
    platformVersion: PLATFORM_VERSION,
    roleArn: await checkRole(region, input.roleArn, 'eks.amazonaws.com'),
    resourcesVpcConfig: vpc,
    kubernetesNetworkConfig: await serviceNetwork(region, vpc.vpcId ?? '', input.kubernetesNetworkConfig),
    logging: mergeLogging(input.logging),
    identity: { oidc: { issuer: `https://oidc.eks.${region.name}.example/id/${id}` } },
    accessConfig: { authenticationMode },
    encryptionConfig: input.encryptionConfig,
    computeConfig: input.computeConfig,
    storageConfig: input.storageConfig,
    upgradePolicy: { supportType: 'EXTENDED' },
    controlPlaneScalingConfig: { tier: 'standard' },
    deletionProtection: false,
    health: { issues: [] },
    tags: checkedTags(input.tags),
  };
  for (const [field] of PLAIN_SETTINGS) Object.assign(description, { [field]: input[field] ?? description[field] });
  checkAutoMode(description);
  return description;
}

async function startCluster(name: string, input: CreateClusterRequest, call: Call): Promise<Cluster> {
  const { region } = call;
  const description = await describeRequest(region, input);
  const vpc = description.resourcesVpcConfig ?? {};
  vpc.clusterSecurityGroupId = await createSecurityGroup(region, name, vpc.vpcId ?? '');
  const plane = await call.startControlPlane({
    name,
    authenticate: (token) => authenticate(call.context, cluster, token),
  });
  description.endpoint = plane.endpoint;
  description.certificateAuthority = { data: Buffer.from(plane.ca).toString('base64') };
  const cluster: Cluster = {
    name,
    region,
    description,
    plane,
    creatorArn:
      input.accessConfig?.bootstrapClusterCreatorAdminPermissions === false ? undefined : call.caller.principalArn,
    hasCni: input.bootstrapSelfManagedAddons !== false,
    updates: [],
    groups: new Map(),
    members: new Map(),
    entries: new Map(),
    addons: new Map(),
    podIdentities: new Map(),
    fargateProfiles: new Map(),
    identityProviders: new Map(),
    replies: new Map(),
    newNodes: 'ready',
    timeouts: { drainMs: 60_000, joinMs: 20_000 },
    groupQuota: 30,
    pending: Promise.resolve(),
  };
  plane.onAwsAuthChange((data) => {
    cluster.awsAuth = data;
    syncNodes(cluster).catch(reportFailure);
  });
  bootstrapEntries(cluster);
  return cluster;
}

async function createCluster(input: CreateClusterRequest, call: Call): Promise<object> {
  const { name, clientRequestToken } = input;
  checkName('cluster', name, 100);
  const arn = arnOf(call.region.name, `cluster/${name}`);
  const taken = inUse(`Cluster already exists with name: ${name}`);
  const existing = call.clusters.get(arn)?.description;
  if (existing && clientRequestToken && existing.clientRequestToken === clientRequestToken)
    return { cluster: existing };
  if (existing) throw taken;
  const cluster = await startCluster(name, input, call);
  if (call.clusters.has(arn)) {
    await dismantle(cluster);
    throw taken;
  }
  call.clusters.set(arn, cluster);
  return { cluster: { ...cluster.description, status: 'CREATING' } };
}

export async function stopCluster(cluster: Cluster): Promise<void> {
  for (const group of cluster.groups.values()) group.deleted.abort();
  cluster.members.clear();
  await cluster.plane.stop();
}

async function dismantle(cluster: Cluster): Promise<void> {
  await stopCluster(cluster);
  const GroupId = cluster.description.resourcesVpcConfig?.clusterSecurityGroupId;
  await cluster.region.ec2.deleteSecurityGroup({ GroupId }).catch(reportFailure);
}

async function deleteCluster({ name }: { name: string }, { clusters, region }: Call): Promise<object> {
  const cluster = findCluster(clusters, region.name, name);
  if (cluster.description.deletionProtection) throw invalidRequest(`Cluster ${name} has deletion protection enabled.`);
  if (cluster.groups.size > 0) throw inUse('Cluster has nodegroups attached');
  if (cluster.fargateProfiles.size > 0) throw inUse('Cluster has Fargate profiles attached');
  clusters.delete(cluster.description.arn ?? '');
  await dismantle(cluster);
  return { cluster: { ...cluster.description, status: 'DELETING' } };
}

function listClusters(input: Paging, { clusters, region }: Call): object {
  const names = [...clusters.values()].filter((each) => each.region.name === region.name).map(({ name }) => name);
  return page('clusters', names.sort(), input);
}

export const clusterOperations: Operations = {
  CreateCluster: { route: 'POST /clusters', run: createCluster },
  ListClusters: { route: 'GET /clusters', run: listClusters },
  DescribeCluster: onCluster('GET', '', (cluster) => ({ cluster: cluster.description })),
  DeleteCluster: { route: 'DELETE /clusters/{name}', run: deleteCluster },
};
