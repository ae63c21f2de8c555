// A region's Auto Scaling groups, and the rules for changing them.
import { randomUUID } from 'node:crypto';
import type {
  Activity,
  AutoScalingGroup,
  CreateAutoScalingGroupType,
  MixedInstancesPolicy,
  Tag,
  UpdateAutoScalingGroupType,
} from '@aws-sdk/client-auto-scaling';
import type { AutoScaling, Instance } from '../context.ts';
import { ACCOUNT, AwsError, partitionOf } from '../protocol.ts';
import { describeGroup } from './describe.ts';
import { Group, type Member, type Settings, type Surroundings } from './group.ts';
import { checkSizes, invalid, processesOf, withTags } from './rules.ts';

type Source = Pick<Settings, 'LaunchTemplate' | 'MixedInstancesPolicy' | 'LaunchConfigurationName'>;

const NO_SOURCE = { LaunchTemplate: undefined, MixedInstancesPolicy: undefined, LaunchConfigurationName: undefined };
const ONE_SOURCE =
  'Valid requests must contain either LaunchTemplate, LaunchConfigurationName or MixedInstancesPolicy parameter.';

/** Leaves out what is undefined, which must not overwrite a setting. */
function given<Input extends object>(input: Input): Input {
  return Object.fromEntries(Object.entries(input).filter(([, value]) => value !== undefined)) as Input;
}

export class Groups implements AutoScaling {
  readonly #groups = new Map<string, Group>();
  readonly #region: string;
  readonly #world: Surroundings;

  constructor(region: string, world: Surroundings) {
    this.#region = region;
    this.#world = world;
  }

  all(): Group[] {
    return [...this.#groups.values()];
  }

  find(name: string | undefined): Group {
    const group = this.#groups.get(name ?? '');
    if (!group) throw invalid(`AutoScalingGroup name not found - AutoScalingGroup '${name}' not found`);
    return group;
  }

  arn(kind: 'autoScalingGroup' | 'launchConfiguration', name: string): string {
    const prefix = `arn:${partitionOf(this.#region)}:autoscaling:${this.#region}:${ACCOUNT}`;
    return `${prefix}:${kind}:${randomUUID()}:${kind}Name/${name}`;
  }

  async create({
    Tags = [],
    LifecycleHookSpecificationList = [],
    ...input
  }: CreateAutoScalingGroupType): Promise<void> {
    const { AutoScalingGroupName: name = '', MinSize = Number.NaN, MaxSize = Number.NaN } = input;
    if (!/^[^:]{1,255}$/.test(name)) throw invalid('A group name has 1 to 255 characters, and no colon');
    const source = this.#sourceOf(input);
    if (!source) throw invalid(ONE_SOURCE);
    const roles = `arn:${partitionOf(this.#region)}:iam::${ACCOUNT}:role/aws-service-role`;
    const settings: Settings = {
      AutoScalingGroupARN: this.arn('autoScalingGroup', name),
      CreatedTime: new Date(),
      AvailabilityZoneDistribution: { CapacityDistributionStrategy: 'balanced-best-effort' },
      CapacityReservationSpecification: { CapacityReservationPreference: 'default' },
      DefaultCooldown: 300,
      HealthCheckType: 'EC2',
      HealthCheckGracePeriod: 0,
      TerminationPolicies: ['Default'],
      NewInstancesProtectedFromScaleIn: false,
      ServiceLinkedRoleARN: `${roles}/autoscaling.amazonaws.com/AWSServiceRoleForAutoScaling`,
      ...given(input),
      ...source,
      MinSize,
      MaxSize,
      DesiredCapacity: input.DesiredCapacity ?? MinSize,
      TrafficSources: [
        ...(input.TrafficSources ?? []),
        ...(input.TargetGroupARNs ?? []).map((Identifier) => ({ Identifier, Type: 'elbv2' })),
        ...(input.LoadBalancerNames ?? []).map((Identifier) => ({ Identifier, Type: 'elb' })),
      ],
    };
    checkSizes(settings);
    const tags = withTags(new Map(), Tags);
    const subnets = await this.#world.launcher.subnets(input.VPCZoneIdentifier, input.AvailabilityZones);
    await this.#world.launcher.check(settings);
    if (this.#groups.has(name)) {
      throw new AwsError('AlreadyExists', `AutoScalingGroup by this name already exists - ${name}`);
    }
    const group = new Group(name, settings, subnets, this.#world);
    group.tags = tags;
    for (const hook of LifecycleHookSpecificationList) group.hooks.set(hook.LifecycleHookName ?? '', hook);
    this.#groups.set(name, group);
    await group.reconcile();
  }

  async update(input: UpdateAutoScalingGroupType): Promise<void> {
    const group = this.find(input.AutoScalingGroupName);
    const source = this.#sourceOf(input, group.settings.MixedInstancesPolicy);
    if (source) await this.#world.launcher.check({ ...group.settings, ...source });
    const moves = input.VPCZoneIdentifier || input.AvailabilityZones?.length;
    const subnets = moves && (await this.#world.launcher.subnets(input.VPCZoneIdentifier, input.AvailabilityZones));

    const settings = { ...group.settings, ...given(input), ...source } as Settings;
    if (input.DesiredCapacity === undefined) {
      settings.DesiredCapacity = Math.min(Math.max(settings.DesiredCapacity, settings.MinSize), settings.MaxSize);
    }
    checkSizes(settings);
    const shareBefore = group.onDemandShare(settings.DesiredCapacity);
    group.settings = settings;
    if (subnets) group.subnets = subnets;
    await group.reconcile();

    const surplus = shareBefore - group.onDemandShare(settings.DesiredCapacity);
    if (surplus === 0 || !input.MixedInstancesPolicy) return;
    const wrong = group.active.filter((member) => !member.protected && member.machine.spot === surplus < 0);
    await group.replace(wrong.slice(0, Math.abs(surplus)), 'the purchase options changed');
  }

  delete(name: string): void {
    const group = this.find(name);
    this.#groups.delete(name);
    group.suspended.add('Launch');
    for (const { machine } of group.members) this.#world.fleet.terminate(machine);
  }

  describe(name: string): AutoScalingGroup | undefined {
    const group = this.#groups.get(name);
    return group && describeGroup(group);
  }

  instances(name: string): Instance[] {
    return this.#groups.get(name)?.active.map((member) => member.machine) ?? [];
  }

  async terminate(instanceId: string, { decrement }: { decrement: boolean }): Promise<void> {
    await this.remove(this.groupOf(instanceId), [instanceId], 'terminate', decrement);
  }

  groupOf(instanceId: string | undefined): Group {
    const group = this.all().find(({ members }) => members.some(({ machine }) => machine.id === instanceId));
    if (!group) throw invalid(`Instance Id not found - No managed instance found for instance ID: ${instanceId}`);
    return group;
  }

  members(group: Group, ids: string[]): Member[] {
    return [...new Set(ids)].map((id) => {
      const member = group.members.find(({ machine }) => machine.id === id);
      if (!member) throw invalid(`The instance ${id} is not part of Auto Scaling group ${group.name}.`);
      if (member.state === 'Terminating') throw invalid(`The instance ${id} is not in InService or Pending.`);
      return member;
    });
  }

  async remove(group: Group, ids: string[], how: 'terminate' | 'detach', decrement: boolean): Promise<Activity[]> {
    const members = this.members(group, ids);
    const { MinSize, DesiredCapacity } = group.settings;
    if (decrement && DesiredCapacity - members.length < MinSize) {
      throw invalid(
        `Currently, desiredSize equals minSize (${MinSize}). Terminating instance without replacement will violate group's min size constraint. Either set shouldDecrementDesiredCapacity flag to false or lower group's min size.`,
      );
    }
    if (decrement) group.settings.DesiredCapacity -= members.length;
    const activities = members.map((member) =>
      how === 'detach' ? group.detach(member) : group.terminate(member, 'a user asked for it'),
    );
    await group.reconcile();
    return activities;
  }

  putTags(tags: Tag[]): void {
    const changes = [...new Set(tags.map((tag) => this.find(tag.ResourceId)))].map((group) => {
      const added = tags.filter((tag) => tag.ResourceId === group.name);
      return { group, after: withTags(group.tags, added) };
    });
    for (const { group, after } of changes) group.tags = after;
  }

  deleteTags(tags: Tag[]): void {
    for (const { ResourceId, Key = '' } of tags) this.find(ResourceId).tags.delete(Key);
  }

  suspend(name: string | undefined, processes?: string[]): void {
    const group = this.find(name);
    for (const process of processesOf(processes)) group.suspended.add(process);
  }

  async resume(name: string | undefined, processes?: string[]): Promise<void> {
    const group = this.find(name);
    for (const process of processesOf(processes)) group.suspended.delete(process);
    await group.reconcile();
  }

  /** Replaces instances that died, and tries failed launches again. */
  async reconcile(): Promise<void> {
    await Promise.all(this.all().map((group) => group.reconcile()));
  }

  /** Naming one launch source drops the others. Undefined if the input names none. */
  #sourceOf(input: Source, current?: MixedInstancesPolicy): Source | undefined {
    const { LaunchTemplate, MixedInstancesPolicy, LaunchConfigurationName } = input;
    if ([LaunchTemplate, MixedInstancesPolicy, LaunchConfigurationName].filter(Boolean).length > 1) {
      throw invalid(ONE_SOURCE);
    }
    if (LaunchTemplate) return { ...NO_SOURCE, LaunchTemplate: this.#world.launcher.complete(LaunchTemplate) };
    if (MixedInstancesPolicy)
      return { ...NO_SOURCE, MixedInstancesPolicy: this.#policy(MixedInstancesPolicy, current) };
    return LaunchConfigurationName ? { ...NO_SOURCE, LaunchConfigurationName } : undefined;
  }

  /** What an update leaves out of the policy stays as it was. */
  #policy(input: MixedInstancesPolicy, current: MixedInstancesPolicy = {}): MixedInstancesPolicy {
    const specification = input.LaunchTemplate?.LaunchTemplateSpecification;
    const LaunchTemplateSpecification = specification
      ? this.#world.launcher.complete(specification)
      : current.LaunchTemplate?.LaunchTemplateSpecification;
    if (!LaunchTemplateSpecification) throw invalid('A mixed instances policy must name a launch template.');
    const distribution = {
      OnDemandAllocationStrategy: 'prioritized',
      OnDemandBaseCapacity: 0,
      OnDemandPercentageAboveBaseCapacity: 100,
      SpotAllocationStrategy: 'lowest-price',
      ...current.InstancesDistribution,
      ...given(input.InstancesDistribution ?? {}),
    };
    const pooled = distribution.SpotAllocationStrategy === 'lowest-price';
    if (!pooled && input.InstancesDistribution?.SpotInstancePools) {
      throw invalid('SpotInstancePools option is only available with the lowest-price allocation strategy.');
    }
    return {
      LaunchTemplate: {
        LaunchTemplateSpecification,
        Overrides: input.LaunchTemplate?.Overrides ?? current.LaunchTemplate?.Overrides,
      },
      InstancesDistribution: {
        ...distribution,
        SpotInstancePools: pooled ? (distribution.SpotInstancePools ?? 2) : undefined,
        SpotMaxPrice: distribution.SpotMaxPrice || undefined,
      },
    };
  }
}
