import { setTimeout as sleep } from 'node:timers/promises';
import type { Taint as GroupTaint } from '@aws-sdk/client-eks';
import type { NodeOptions, Taint } from '../../kubernetes/types.ts';
import type { Image, Instance } from '../context.ts';
import { mappedIdentity } from './aws-auth.ts';
import { type Cluster, type Group, inOrder, type Member, type Revision } from './state.ts';
import { type Bootstrap, parseUserData, stopsKubelet } from './user-data.ts';

export const TAINT_EFFECTS = {
  NO_SCHEDULE: 'NoSchedule',
  NO_EXECUTE: 'NoExecute',
  PREFER_NO_SCHEDULE: 'PreferNoSchedule',
} as const;

export function kubernetesTaint({ key = '', value, effect = 'NO_SCHEDULE' }: GroupTaint): Taint {
  return { key, ...(value && { value }), effect: TAINT_EFFECTS[effect] };
}

export function architectureOf(instanceType: string): Image['architecture'] {
  return /^(a1|[a-z]+\d+g)/.test(instanceType) ? 'arm64' : 'x86_64';
}

export function revisionOf(group: Group, instance: Instance): Revision | undefined {
  return group.revisions.get(instance.template?.version ?? 0);
}

/** Whether user data alone gets this instance to the cluster's API server. */
function reaches(cluster: Cluster, instance: Instance, bootstrap: Bootstrap): boolean {
  const { endpoint, certificateAuthority, resourcesVpcConfig, kubernetesNetworkConfig: network } = cluster.description;
  const image = cluster.region.images.byId(instance.imageId);
  const { family } = bootstrap;
  if (bootstrap.clusterName !== cluster.name || instance.vpcId !== resourcesVpcConfig?.vpcId) return false;
  if (image && (image.family !== family || image.architecture !== architectureOf(instance.type))) return false;
  if (family === 'al2023' && bootstrap.serviceCidr !== (network?.serviceIpv6Cidr ?? network?.serviceIpv4Cidr)) {
    return false;
  }
  // The bootstrap scripts look up what they are not told.
  if (!bootstrap.endpoint || !bootstrap.ca) return family === 'al2' || family === 'windows';
  // A deployment recorded elsewhere cannot know this cluster's port and certificate.
  if (bootstrap.endpoint.endsWith('.example')) return true;
  return bootstrap.endpoint === endpoint && bootstrap.ca === certificateAuthority?.data;
}

/** Makes the instance a member if it belongs to this cluster and its kubelet would start. */
export function admit(cluster: Cluster, instance: Instance): boolean {
  if (instance.region !== cluster.region.name) return false;
  const group = [...cluster.groups.values()].find(({ scalingGroup }) => scalingGroup === instance.groupName);
  const bootstrap = parseUserData(instance.userData);
  const bootstrappedByEks = group && revisionOf(group, instance)?.image;
  if (!bootstrap || !(bootstrappedByEks || reaches(cluster, instance, bootstrap))) return false;
  if (Object.keys({ ...bootstrap.labels, ...group?.description.labels }).some(stopsKubelet)) return false;
  const version = cluster.region.images.byId(instance.imageId)?.kubeletVersion ?? `${cluster.description.version}.0`;
  const kubeletVersion = `v${version}-eks-0000000`;
  cluster.members.set(instance.id, { instance, bootstrap, group, kubeletVersion, health: cluster.newNodes });
  return true;
}

export async function dismiss(cluster: Cluster, instanceId: string): Promise<void> {
  const member = cluster.members.get(instanceId);
  if (!member) return;
  cluster.members.delete(instanceId);
  await inOrder(cluster, () => cluster.plane.removeNode(member.instance.privateDnsName));
}

function isAuthorized(cluster: Cluster, { instance, group }: Member): boolean {
  const role = group?.description.nodeRole ?? instance.roleArn;
  if (!role) return false;
  const entry = cluster.entries.get(role)?.description;
  const groups = entry ? entry.kubernetesGroups : mappedIdentity(cluster, role)?.groups;
  return groups?.includes('system:nodes') ?? false;
}

export function isReady(cluster: Cluster, member: Member | undefined): boolean {
  return member?.health === 'ready' && cluster.hasCni && isAuthorized(cluster, member);
}

function managedLabels(group: Group, instance: Instance): Record<string, string> {
  const source = revisionOf(group, instance)?.source;
  return {
    ...group.description.labels,
    'eks.amazonaws.com/nodegroup': group.name,
    'eks.amazonaws.com/nodegroup-image': instance.imageId,
    'eks.amazonaws.com/capacityType': group.description.capacityType ?? 'ON_DEMAND',
    ...(source && {
      'eks.amazonaws.com/sourceLaunchTemplateId': source.id,
      'eks.amazonaws.com/sourceLaunchTemplateVersion': String(source.version),
    }),
  };
}

function nodeOf(cluster: Cluster, member: Member): NodeOptions {
  const { instance, bootstrap, group } = member;
  const image = cluster.region.images.byId(instance.imageId);
  const taints = [...bootstrap.taints, ...(group?.description.taints ?? []).map(kubernetesTaint)];
  return {
    name: instance.privateDnsName,
    providerId: `aws:///${instance.zone}/${instance.id}`,
    labels: {
      'kubernetes.io/arch': architectureOf(instance.type) === 'arm64' ? 'arm64' : 'amd64',
      'kubernetes.io/os': (image?.family ?? bootstrap.family) === 'windows' ? 'windows' : 'linux',
      'node.kubernetes.io/instance-type': instance.type,
      'topology.kubernetes.io/region': instance.region,
      'topology.kubernetes.io/zone': instance.zone,
      ...bootstrap.labels,
      ...(group && managedLabels(group, instance)),
    },
    taints: [...new Map(taints.map((taint) => [`${taint.key}:${taint.effect}`, taint])).values()],
    kubeletVersion: member.kubeletVersion,
    ready: isReady(cluster, member),
  };
}

async function report(cluster: Cluster, member: Member): Promise<void> {
  const name = member.instance.privateDnsName;
  const authorized = isAuthorized(cluster, member);
  const readiness = isReady(cluster, member) ? 'ready' : 'not-ready';
  // A kubelet that has lost its access cannot report anything, just like a dead one.
  const state = member.health === 'dead' || !authorized ? 'dead' : readiness;
  if (state === member.reported) return;
  if (!member.reported) {
    if (state === 'dead' || member.health === 'absent') return;
    await cluster.plane.addNode(nodeOf(cluster, member));
  } else if (state === 'dead') await cluster.plane.killNode(name);
  else await cluster.plane.setReady(name, state === 'ready');
  member.reported = state;
}

/** Brings the Nodes in line with the members, after anything that decides who may join or be Ready has changed. */
export function syncNodes(cluster: Cluster): Promise<void> {
  return inOrder(cluster, async () => {
    await Promise.all([...cluster.members.values()].map((member) => report(cluster, member)));
  });
}

/**
 * Waits until the group has all its instances, and those that `matter` are Ready. If that has not happened by the
 * join timeout, resolves to the ids of those that are not.
 */
export async function awaitNodes(
  cluster: Cluster,
  group: Group,
  matter: (instance: Instance) => boolean = () => true,
): Promise<string[] | undefined> {
  const { autoScaling } = cluster.region;
  const started = Date.now();
  for (;;) {
    const instances = autoScaling.instances(group.scalingGroup);
    const complete = instances.length >= (autoScaling.describe(group.scalingGroup)?.DesiredCapacity ?? 0);
    const waiting = instances.filter(matter).filter(({ id }) => !isReady(cluster, cluster.members.get(id)));
    if (complete && waiting.length === 0) return undefined;
    if (Date.now() - started >= cluster.timeouts.joinMs) return waiting.map(({ id }) => id);
    await sleep(100, undefined, { signal: group.deleted.signal });
  }
}
