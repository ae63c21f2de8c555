import { randomUUID } from 'node:crypto';
import type { AutoScaling, Tag } from '@aws-sdk/client-auto-scaling';
import { AwsError } from '../protocol.ts';
import type { Operations } from '../query.ts';
import { toTags } from '../tags.ts';
import { describeGroup, describeMember, describeTags } from './describe.ts';
import type { Groups } from './groups.ts';
import type { Launcher } from './launcher.ts';
import { atMost, invalid, listing, PAGE } from './rules.ts';

export function groupOperations(groups: Groups): Operations<AutoScaling> {
  return {
    CreateAutoScalingGroup: (input) => groups.create(input),
    UpdateAutoScalingGroup: (input) => groups.update(input),
    SetDesiredCapacity: ({ AutoScalingGroupName, DesiredCapacity }) =>
      groups.update({ AutoScalingGroupName, DesiredCapacity }),
    SuspendProcesses: (input) => groups.suspend(input.AutoScalingGroupName, input.ScalingProcesses),
    ResumeProcesses: (input) => groups.resume(input.AutoScalingGroupName, input.ScalingProcesses),

    DeleteAutoScalingGroup({ AutoScalingGroupName, ForceDelete }) {
      const group = groups.find(AutoScalingGroupName);
      if (!ForceDelete && group.members.length > 0) {
        const message = 'You cannot delete an AutoScalingGroup while there are instances still in the group.';
        throw new AwsError(group.active.length > 0 ? 'ResourceInUse' : 'ScalingActivityInProgress', message);
      }
      groups.delete(group.name);
    },

    DescribeAutoScalingGroups({ AutoScalingGroupNames, Filters, IncludeInstances = true, NextToken, MaxRecords }) {
      const names = atMost(Math.max(MaxRecords ?? 0, PAGE.default), 'group names', AutoScalingGroupNames);
      const named = groups.all().filter((group) => names.length === 0 || names.includes(group.name));
      const found = listing.filter(named, Filters, {}, (group) => toTags(describeTags(group)));
      const page = listing.page(found, NextToken, MaxRecords, PAGE);
      const described = page.items.map(describeGroup);
      return {
        AutoScalingGroups: IncludeInstances ? described : described.map((group) => ({ ...group, Instances: [] })),
        NextToken: page.NextToken,
      };
    },

    DescribeScalingActivities({ AutoScalingGroupName, ActivityIds = [], Filters, NextToken, MaxRecords }) {
      const activities = (AutoScalingGroupName ? [groups.find(AutoScalingGroupName)] : groups.all())
        .flatMap((group) => group.activities)
        .filter(({ ActivityId = '' }) => ActivityIds.length === 0 || ActivityIds.includes(ActivityId));
      const found = listing.filter(activities, Filters, { Status: (activity) => activity.StatusCode });
      const page = listing.page(found, NextToken, MaxRecords, { ...PAGE, default: 100 });
      return { Activities: page.items, NextToken: page.NextToken };
    },
  };
}

export function memberOperations(groups: Groups): Operations<AutoScaling> {
  const decrements = ({ ShouldDecrementDesiredCapacity }: { ShouldDecrementDesiredCapacity?: boolean }): boolean => {
    if (ShouldDecrementDesiredCapacity === undefined) throw invalid('ShouldDecrementDesiredCapacity is required');
    return ShouldDecrementDesiredCapacity;
  };

  return {
    DescribeAutoScalingInstances({ InstanceIds, NextToken, MaxRecords }) {
      const ids = atMost(50, 'instance ids', InstanceIds);
      const instances = groups
        .all()
        .flatMap(({ name, members }) =>
          members
            .filter(({ machine }) => ids.length === 0 || ids.includes(machine.id))
            .map((member) => ({ ...describeMember(member), AutoScalingGroupName: name, HealthStatus: 'HEALTHY' })),
        );
      const page = listing.page(instances, NextToken, MaxRecords, { ...PAGE, max: 50 });
      return { AutoScalingInstances: page.items, NextToken: page.NextToken };
    },

    async TerminateInstanceInAutoScalingGroup({ InstanceId = '', ...input }) {
      const [Activity] = await groups.remove(groups.groupOf(InstanceId), [InstanceId], 'terminate', decrements(input));
      return { Activity };
    },

    async DetachInstances(input) {
      const ids = atMost(20, 'instance ids', input.InstanceIds);
      return {
        Activities: await groups.remove(groups.find(input.AutoScalingGroupName), ids, 'detach', decrements(input)),
      };
    },

    async SetInstanceProtection({ AutoScalingGroupName, InstanceIds, ProtectedFromScaleIn = false }) {
      const group = groups.find(AutoScalingGroupName);
      for (const member of groups.members(group, atMost(50, 'instance ids', InstanceIds))) {
        member.protected = ProtectedFromScaleIn;
      }
      await group.reconcile();
    },
  };
}

export function refreshOperations(groups: Groups, launcher: Launcher): Operations<AutoScaling> {
  return {
    async StartInstanceRefresh({ AutoScalingGroupName, DesiredConfiguration, Preferences }) {
      const group = groups.find(AutoScalingGroupName);
      const { LaunchTemplate: template, MixedInstancesPolicy } = DesiredConfiguration ?? {};
      await groups.update({ AutoScalingGroupName, LaunchTemplate: template, MixedInstancesPolicy });
      const source = await launcher.source(group.settings);
      const origin = (each: Pick<typeof source, 'template' | 'launchConfigurationName'>): string =>
        each.launchConfigurationName ?? `${each.template?.id}/${each.template?.version}`;
      const stale = group.active
        .filter((member) => !member.protected || Preferences?.ScaleInProtectedInstances === 'Refresh')
        .filter(({ machine }) => !Preferences?.SkipMatching || origin(machine) !== origin(source));
      const refresh = { InstanceRefreshId: randomUUID(), AutoScalingGroupName, Preferences, StartTime: new Date() };
      await group.replace(stale, 'an instance refresh replaced it');
      const Status = stale.some((member) => group.active.includes(member)) ? 'Failed' : 'Successful';
      group.refreshes.unshift({ ...refresh, Status, EndTime: new Date() });
      return { InstanceRefreshId: refresh.InstanceRefreshId };
    },

    DescribeInstanceRefreshes: ({ AutoScalingGroupName, InstanceRefreshIds: ids }) => ({
      InstanceRefreshes: groups
        .find(AutoScalingGroupName)
        .refreshes.filter(({ InstanceRefreshId = '' }) => !ids?.length || ids.includes(InstanceRefreshId)),
    }),

    CancelInstanceRefresh({ AutoScalingGroupName }) {
      const message = `No in progress or pending Instance Refresh found for ${groups.find(AutoScalingGroupName).name}`;
      throw new AwsError('ActiveInstanceRefreshNotFound', message);
    },
  };
}

export function groupTagOperations(groups: Groups): Operations<AutoScaling> {
  const checked = (tags: Tag[] = []): Tag[] => {
    if (tags.length === 0) throw invalid('At least one tag is required');
    if (tags.some((tag) => tag.ResourceType !== 'auto-scaling-group')) {
      throw invalid("Incomplete tags information: the resource type must be 'auto-scaling-group'");
    }
    return atMost(25, 'tags', tags);
  };

  return {
    CreateOrUpdateTags({ Tags }) {
      if (Tags?.some((tag) => tag.PropagateAtLaunch === undefined)) {
        throw invalid('Incomplete tags information: PropagateAtLaunch is required');
      }
      groups.putTags(checked(Tags));
    },

    DeleteTags: ({ Tags }) => groups.deleteTags(checked(Tags)),

    DescribeTags({ Filters, NextToken, MaxRecords }) {
      const found = listing.filter(groups.all().flatMap(describeTags), Filters, {
        'auto-scaling-group': (tag) => tag.ResourceId,
        key: (tag) => tag.Key,
        value: (tag) => tag.Value,
        'propagate-at-launch': (tag) => tag.PropagateAtLaunch,
      });
      const page = listing.page(found, NextToken, MaxRecords, PAGE);
      return { Tags: page.items, NextToken: page.NextToken };
    },
  };
}
