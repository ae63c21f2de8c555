// What Auto Scaling stores and reads back, with no effect on a running instance.
import type { AutoScaling, TrafficSourceIdentifier } from '@aws-sdk/client-auto-scaling';
import { checkUserData } from '../ec2/rules.ts';
import { AwsError } from '../protocol.ts';
import type { Operations } from '../query.ts';
import { attached } from './describe.ts';
import type { Group } from './group.ts';
import type { Groups } from './groups.ts';
import type { Launcher } from './launcher.ts';
import { atMost, invalid, listing, PAGE } from './rules.ts';

type Named = { AutoScalingGroupName?: string };

const BASIC_METRICS = [
  'GroupMinSize',
  'GroupMaxSize',
  'GroupDesiredCapacity',
  'GroupInServiceInstances',
  'GroupPendingInstances',
  'GroupStandbyInstances',
  'GroupTerminatingInstances',
  'GroupTotalInstances',
];

export function configurationOperations(groups: Groups, { configurations }: Launcher): Operations<AutoScaling> {
  return {
    CreateLaunchConfiguration({ LaunchConfigurationName: name = '', ImageId, InstanceType, ...input }) {
      if (configurations.has(name)) {
        throw new AwsError('AlreadyExists', `Launch Configuration by this name already exists - ${name}`);
      }
      checkUserData(input.UserData);
      configurations.set(name, {
        InstanceMonitoring: { Enabled: true },
        ...input,
        ImageId,
        InstanceType,
        LaunchConfigurationName: name,
        LaunchConfigurationARN: groups.arn('launchConfiguration', name),
        CreatedTime: new Date(),
      });
    },

    DescribeLaunchConfigurations({ LaunchConfigurationNames, NextToken, MaxRecords }) {
      const names = atMost(50, 'launch configuration names', LaunchConfigurationNames);
      const found = [...configurations].filter(([name]) => names.length === 0 || names.includes(name));
      const page = listing.page(found, NextToken, MaxRecords, PAGE);
      return { LaunchConfigurations: page.items.map(([, each]) => each), NextToken: page.NextToken };
    },

    DeleteLaunchConfiguration({ LaunchConfigurationName: name = '' }) {
      const user = groups.all().find((group) => group.settings.LaunchConfigurationName === name);
      if (user) throw new AwsError('ResourceInUse', `Cannot delete ${name} because it is attached to ${user.name}`);
      if (!configurations.delete(name)) throw invalid(`Launch configuration name not found - ${name}`);
    },
  };
}

export function trafficOperations(groups: Groups): Operations<AutoScaling> {
  const of = ({ AutoScalingGroupName }: Named): Group => groups.find(AutoScalingGroupName);
  const typed = (Type: string, identifiers: string[] = []): TrafficSourceIdentifier[] =>
    identifiers.map((Identifier) => ({ Identifier, Type }));
  const detach = ({ settings }: Group, sources: TrafficSourceIdentifier[] = []): void => {
    const identifiers = atMost(10, 'traffic sources', sources).map((source) => source.Identifier);
    settings.TrafficSources = settings.TrafficSources?.filter((source) => !identifiers.includes(source.Identifier));
  };
  const attach = (group: Group, sources: TrafficSourceIdentifier[] = []): void => {
    detach(group, sources);
    const added = sources.map(({ Identifier, Type = 'elbv2' }) => ({ Identifier, Type }));
    group.settings.TrafficSources = [...(group.settings.TrafficSources ?? []), ...added];
  };
  const State = 'InService';

  return {
    AttachTrafficSources: (input) => attach(of(input), input.TrafficSources),
    DetachTrafficSources: (input) => detach(of(input), input.TrafficSources),
    AttachLoadBalancers: (input) => attach(of(input), typed('elb', input.LoadBalancerNames)),
    DetachLoadBalancers: (input) => detach(of(input), typed('elb', input.LoadBalancerNames)),
    AttachLoadBalancerTargetGroups: (input) => attach(of(input), typed('elbv2', input.TargetGroupARNs)),
    DetachLoadBalancerTargetGroups: (input) => detach(of(input), typed('elbv2', input.TargetGroupARNs)),
    DescribeTrafficSources: (input) => ({
      TrafficSources: (of(input).settings.TrafficSources ?? [])
        .filter(({ Type }) => Type === (input.TrafficSourceType ?? Type))
        .map((source) => ({ ...source, State })),
    }),
    DescribeLoadBalancers: (input) => ({
      LoadBalancers: attached(of(input), 'elb').map((LoadBalancerName) => ({ LoadBalancerName, State })),
    }),
    DescribeLoadBalancerTargetGroups: (input) => ({
      LoadBalancerTargetGroups: attached(of(input), 'elbv2').map((arn) => ({ LoadBalancerTargetGroupARN: arn, State })),
    }),
  };
}

export function settingOperations(groups: Groups): Operations<AutoScaling> {
  return {
    EnableMetricsCollection({ AutoScalingGroupName, Granularity, Metrics = BASIC_METRICS }) {
      const { settings } = groups.find(AutoScalingGroupName);
      const others = (settings.EnabledMetrics ?? []).filter(({ Metric = '' }) => !Metrics.includes(Metric));
      settings.EnabledMetrics = [...others, ...Metrics.map((Metric) => ({ Metric, Granularity }))];
    },

    DisableMetricsCollection({ AutoScalingGroupName, Metrics }) {
      const { settings } = groups.find(AutoScalingGroupName);
      settings.EnabledMetrics = settings.EnabledMetrics?.filter(
        ({ Metric = '' }) => Metrics && !Metrics.includes(Metric),
      );
    },

    PutWarmPool({ AutoScalingGroupName, MaxGroupPreparedCapacity: max, ...pool }) {
      groups.find(AutoScalingGroupName).settings.WarmPoolConfiguration = {
        MinSize: 0,
        PoolState: 'Stopped',
        ...pool,
        MaxGroupPreparedCapacity: max === -1 ? undefined : max,
      };
    },

    DescribeWarmPool: ({ AutoScalingGroupName }) => ({
      WarmPoolConfiguration: groups.find(AutoScalingGroupName).settings.WarmPoolConfiguration,
      Instances: [],
    }),

    DeleteWarmPool({ AutoScalingGroupName }) {
      groups.find(AutoScalingGroupName).settings.WarmPoolConfiguration = undefined;
    },

    PutLifecycleHook({ AutoScalingGroupName, ...hook }) {
      const { hooks } = groups.find(AutoScalingGroupName);
      const name = hook.LifecycleHookName ?? '';
      hooks.set(name, { ...hooks.get(name), ...hook });
    },

    DescribeLifecycleHooks: ({ AutoScalingGroupName, LifecycleHookNames: names }) => ({
      LifecycleHooks: [...groups.find(AutoScalingGroupName).hooks]
        .filter(([name]) => !names?.length || names.includes(name))
        .map(([, hook]) => ({ AutoScalingGroupName, DefaultResult: 'ABANDON', HeartbeatTimeout: 3600, ...hook })),
    }),

    DeleteLifecycleHook({ AutoScalingGroupName, LifecycleHookName: name = '' }) {
      if (!groups.find(AutoScalingGroupName).hooks.delete(name))
        throw invalid(`No Lifecycle Hook found with name ${name}`);
    },
  };
}
