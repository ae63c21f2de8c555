// Reads both kinds of group into one form.
import {
  type AutoScalingGroup,
  type LaunchTemplateSpecification,
  paginateDescribeAutoScalingGroups,
} from '@aws-sdk/client-auto-scaling';
import { DescribeNodegroupCommand, type Nodegroup, paginateListNodegroups } from '@aws-sdk/client-eks';
import type { LiveGroup, TemplateChoice } from '../settle/live.ts';
import { MARKS } from '../settle/marks.ts';
import { fromEksTaint } from '../spec/taints.ts';
import { collect, each } from './batches.ts';
import { ignore, type Session } from './session.ts';
import { toTags } from './tags.ts';

const STATUSES: Record<string, LiveGroup['status']> = {
  CREATING: 'updating',
  UPDATING: 'updating',
  DELETING: 'deleting',
  CREATE_FAILED: 'failed',
  DELETE_FAILED: 'failed',
};

export async function readGroups(session: Session, cluster: string): Promise<LiveGroup[]> {
  const [scalingGroups, nodegroups] = await Promise.all([
    describeScalingGroups(session, { Filters: [{ Name: 'tag-key', Values: [`kubernetes.io/cluster/${cluster}`] }] }),
    collect(paginateListNodegroups({ client: session.eks }, { clusterName: cluster }), (page) => page.nodegroups)
      .catch(ignore('ResourceNotFoundException'))
      .then((names = []) => each(names, (name) => describeNodegroup(session, cluster, name))),
  ]);
  const byName = new Map(scalingGroups.map((group) => [group.AutoScalingGroupName, group]));
  const managed = await each(
    nodegroups.filter((nodegroup) => nodegroup !== undefined),
    async (nodegroup) => {
      const name = scalingGroupOf(nodegroup);
      return managedGroup(nodegroup, byName.get(name) ?? (await describeScalingGroup(session, name)));
    },
  );
  return [...managed, ...scalingGroups.map(selfManagedGroup).filter(({ tags }) => !tags['eks:nodegroup-name'])];
}

export async function readGroup(session: Session, cluster: string, group: LiveGroup): Promise<LiveGroup | undefined> {
  if (group.type === 'self-managed') {
    const found = await describeScalingGroup(session, group.name);
    return found && selfManagedGroup(found);
  }
  const nodegroup = await describeNodegroup(session, cluster, group.name);
  return nodegroup && managedGroup(nodegroup, await describeScalingGroup(session, scalingGroupOf(nodegroup)));
}

export async function isPaused(session: Session, owner: string): Promise<boolean> {
  const Filters = [
    { Name: `tag:${MARKS.owner}`, Values: [owner] },
    { Name: 'tag-key', Values: [MARKS.paused] },
  ];
  return (await describeScalingGroups(session, { Filters })).length > 0;
}

function describeScalingGroups({ autoScaling }: Session, query: object): Promise<AutoScalingGroup[]> {
  const pages = paginateDescribeAutoScalingGroups({ client: autoScaling, pageSize: 100 }, query);
  return collect(pages, (page) => page.AutoScalingGroups);
}

export async function describeScalingGroup(session: Session, name?: string): Promise<AutoScalingGroup | undefined> {
  return name ? (await describeScalingGroups(session, { AutoScalingGroupNames: [name] }))[0] : undefined;
}

async function describeNodegroup({ eks }: Session, clusterName: string, name: string): Promise<Nodegroup | undefined> {
  const command = new DescribeNodegroupCommand({ clusterName, nodegroupName: name });
  return (await eks.send(command).catch(ignore('ResourceNotFoundException')))?.nodegroup;
}

function scalingGroupOf({ resources }: Nodegroup): string | undefined {
  return resources?.autoScalingGroups?.[0]?.name;
}

/** An alias such as $Latest becomes version 0, which no template has. */
function choice(id: string | undefined, version: string | undefined): TemplateChoice | undefined {
  return id ? { id, version: Number(version) || 0 } : undefined;
}

function templateOf(template: LaunchTemplateSpecification | undefined): TemplateChoice | undefined {
  return choice(template?.LaunchTemplateId, template?.Version);
}

function selfManagedGroup(group: Partial<AutoScalingGroup>): LiveGroup {
  const tags = toTags(group.Tags);
  const mixed = group.MixedInstancesPolicy?.LaunchTemplate;
  return {
    type: 'self-managed',
    name: group.AutoScalingGroupName ?? '',
    autoScalingGroup: group.AutoScalingGroupName,
    key: tags[MARKS.group],
    owner: tags[MARKS.owner],
    status: group.Status?.startsWith('Delete') ? 'deleting' : 'active',
    size: { min: group.MinSize ?? 0, max: group.MaxSize ?? 0, desired: group.DesiredCapacity ?? 0 },
    zones: group.AvailabilityZones ?? [],
    instanceTypes: mixed?.Overrides?.flatMap(({ InstanceType }) => InstanceType ?? []) ?? [],
    template: templateOf(mixed?.LaunchTemplateSpecification ?? group.LaunchTemplate),
    tags,
    propagated: group.Tags?.flatMap(({ Key, PropagateAtLaunch }) => (PropagateAtLaunch && Key) || []) ?? [],
    suspended: group.SuspendedProcesses?.flatMap(({ ProcessName }) => ProcessName ?? []) ?? [],
    instances: (group.Instances ?? [])
      .filter(({ LifecycleState = '' }) => !/^(Terminat|Detach|Warmed)/.test(LifecycleState))
      .map((instance) => ({
        id: instance.InstanceId ?? '',
        zone: instance.AvailabilityZone ?? '',
        type: instance.InstanceType ?? '',
        template: templateOf(instance.LaunchTemplate),
      }))
      .sort((a, b) => (a.id < b.id ? -1 : 1)),
  };
}

function managedGroup(nodegroup: Nodegroup, scalingGroup: AutoScalingGroup | undefined): LiveGroup {
  const backing = selfManagedGroup(scalingGroup ?? {});
  return {
    ...backing,
    type: 'managed',
    name: nodegroup.nodegroupName ?? '',
    key: nodegroup.tags?.[MARKS.group],
    owner: nodegroup.tags?.[MARKS.owner],
    status: STATUSES[nodegroup.status ?? ''] ?? 'active',
    instanceTypes: nodegroup.instanceTypes ?? [],
    template: choice(nodegroup.launchTemplate?.id, nodegroup.launchTemplate?.version),
    managed: {
      version: nodegroup.version ?? '',
      release: nodegroup.releaseVersion ?? '',
      taints: nodegroup.taints?.map(fromEksTaint) ?? [],
      roleArn: nodegroup.nodeRole ?? '',
      ownTemplateVersion: backing.template?.version,
    },
  };
}
