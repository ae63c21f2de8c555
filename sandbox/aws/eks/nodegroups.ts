import { randomUUID } from 'node:crypto';
import type { AMITypes, CreateNodegroupRequest, DescribeNodegroupRequest, Nodegroup } from '@aws-sdk/client-eks';
import { authorizeGroup } from './access.ts';
import { unmapRole } from './aws-auth.ts';
import { checkName, found, inUse, limitExceeded, reportFailure } from './errors.ts';
import { createBacking, deleteBacking, liveSizes } from './nodegroup-backing.ts';
import {
  checkCreation,
  checkSizes,
  findTemplate,
  instanceTypesOf,
  resolveRevision,
  securityGroupsIn,
} from './nodegroup-rules.ts';
import { awaitNodes, syncNodes } from './nodes.ts';
import { type Operations, onCluster, type Paging, page } from './operations.ts';
import { checkRole, checkSecurityGroups, findSubnets } from './references.ts';
import { arnOf, type Cluster, type Group } from './state.ts';
import { checkedTags } from './tags.ts';

export function findGroup(cluster: Cluster, { nodegroupName = '' }: { nodegroupName?: string }): Group {
  return found(cluster.groups.get(nodegroupName), `No node group found for name: ${nodegroupName}.`);
}

function describe(cluster: Cluster, group: Group): Nodegroup {
  const { source, image, imageId, version } = group.current;
  const lost = group.description.status === 'ACTIVE' && !cluster.region.autoScaling.describe(group.scalingGroup);
  return {
    ...group.description,
    version,
    releaseVersion: image?.release ?? imageId,
    launchTemplate: source && { id: source.id, name: source.name, version: String(source.version) },
    scalingConfig: liveSizes(cluster, group),
    ...(lost && {
      status: 'DEGRADED',
      health: { issues: [{ code: 'AutoScalingGroupNotFound', resourceIds: [group.scalingGroup] }] },
    }),
  };
}

/** Checks the request and fills in its defaults. Nothing is made yet. */
async function planGroup(cluster: Cluster, input: CreateNodegroupRequest): Promise<Group> {
  const { region } = cluster;
  const { nodegroupName: name, subnets = [], scalingConfig = { minSize: 1, maxSize: 2, desiredSize: 2 } } = input;
  checkName('node group', name, 63);
  checkCreation(cluster, input);
  checkSizes(scalingConfig);
  const source = input.launchTemplate && findTemplate(cluster, input.launchTemplate);
  const current = resolveRevision(cluster, { ...input, source });
  const vpcId = cluster.description.resourcesVpcConfig?.vpcId;
  await findSubnets(region, subnets, vpcId);
  await checkSecurityGroups(region, securityGroupsIn(source?.data), vpcId);
  const id = randomUUID();
  const scalingGroup = `eks-${name}-${id}`;
  const description: Group['description'] = {
    nodegroupName: name,
    nodegroupArn: arnOf(region.name, `nodegroup/${cluster.name}/${name}/${id}`),
    clusterName: cluster.name,
    status: 'CREATING',
    createdAt: new Date(),
    modifiedAt: new Date(),
    nodeRole: await checkRole(region, input.nodeRole, 'ec2.amazonaws.com'),
    subnets,
    scalingConfig,
    capacityType: input.capacityType ?? 'ON_DEMAND',
    instanceTypes: source?.data.InstanceType ? undefined : instanceTypesOf(input.instanceTypes, source),
    amiType: (current.image?.amiType ?? 'CUSTOM') as AMITypes,
    diskSize: source ? undefined : (input.diskSize ?? (current.image?.family === 'windows' ? 50 : 20)),
    remoteAccess: input.remoteAccess,
    labels: input.labels ?? {},
    taints: input.taints,
    updateConfig: {
      ...(!input.updateConfig?.maxUnavailablePercentage && { maxUnavailable: 1 }),
      ...input.updateConfig,
    },
    nodeRepairConfig: input.nodeRepairConfig,
    resources: { autoScalingGroups: [{ name: scalingGroup }] },
    health: { issues: [] },
    tags: checkedTags(input.tags),
  };
  const derivedName = `eks-${id}`;
  const deleted = new AbortController();
  return { name, description, scalingGroup, derivedName, current, revisions: new Map(), updates: [], deleted };
}

async function finishCreation(cluster: Cluster, group: Group): Promise<void> {
  const { description } = group;
  const missing = await awaitNodes(cluster, group);
  description.status = missing ? 'CREATE_FAILED' : 'ACTIVE';
  if (!missing) return;
  const message = 'Instances failed to join the kubernetes cluster';
  description.health = { issues: [{ code: 'NodeCreationFailure', message, resourceIds: missing }] };
}

async function createGroup(cluster: Cluster, input: CreateNodegroupRequest): Promise<object> {
  const group = await planGroup(cluster, input);
  if (cluster.groups.has(group.name)) {
    throw inUse(`NodeGroup already exists with name ${group.name} and cluster name ${cluster.name}`);
  }
  if (cluster.groups.size >= cluster.groupQuota) {
    throw limitExceeded(`The cluster has reached its limit of ${cluster.groupQuota} managed node groups.`);
  }
  cluster.groups.set(group.name, group);
  try {
    await authorizeGroup(cluster, group);
    await createBacking(cluster, group);
  } catch (error) {
    group.description.status = 'CREATE_FAILED';
    group.description.health = { issues: [{ code: 'AsgInstanceLaunchFailures', message: String(error) }] };
    return { nodegroup: { ...describe(cluster, group), status: 'CREATING', health: { issues: [] } } };
  }
  const nodegroup = describe(cluster, group);
  finishCreation(cluster, group).catch((error) => group.deleted.signal.aborted || reportFailure(error));
  return { nodegroup };
}

async function deleteGroup(cluster: Cluster, input: DescribeNodegroupRequest): Promise<object> {
  const group = findGroup(cluster, input);
  const { nodeRole, status } = group.description;
  group.description.status = 'DELETING';
  const nodegroup = describe(cluster, group);
  if (status === 'DELETING') return { nodegroup };
  group.deleted.abort();
  await deleteBacking(cluster, group).catch(reportFailure);
  cluster.groups.delete(group.name);
  const stillUsed = [...cluster.groups.values()].some(({ description }) => description.nodeRole === nodeRole);
  if (!stillUsed) await unmapRole(cluster, nodeRole);
  await syncNodes(cluster);
  return { nodegroup };
}

export const nodegroupOperations: Operations = {
  CreateNodegroup: onCluster('POST', '/node-groups', createGroup),
  ListNodegroups: onCluster('GET', '/node-groups', (cluster, input: Paging) =>
    page('nodegroups', [...cluster.groups.keys()].sort(), input),
  ),
  DescribeNodegroup: onCluster('GET', '/node-groups/{nodegroupName}', (cluster, input: DescribeNodegroupRequest) => ({
    nodegroup: describe(cluster, findGroup(cluster, input)),
  })),
  DeleteNodegroup: onCluster('DELETE', '/node-groups/{nodegroupName}', deleteGroup),
};
