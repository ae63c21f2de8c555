// The fields that come from a group's own resource, for each kind of group.

import { AUTOSCALER_TAG } from '../../settle/marks.ts';
import type { GroupInput } from '../../spec/group-schema.ts';
import { RESERVED_ATTRIBUTES } from '../../spec/overrides.ts';
import { fromEksTaint } from '../../spec/taints.ts';
import type { StateObject } from '../../terraform/state.ts';
import {
  type Attributes,
  beyond,
  type Context,
  compact,
  type Note,
  ofType,
  omit,
  read,
  type Tags,
  unless,
} from './attributes.ts';
import type { Template } from './launch.ts';

type Overrides = GroupInput['overrides'];
type AutoScalingGroup = Attributes<'aws_autoscaling_group'>;

export interface Kind {
  fields: GroupInput;
  subnetIds: string[];
  tags: Tags;
}

export function managedKind({ names }: Context, object: StateObject, template: Template, note: Note): Kind {
  const group = read('aws_eks_node_group', object.attributes);
  const { scaling_config: { min_size: min = 0, max_size: max = 0 } = {}, update_config: update = {} } = group;
  const share = update.max_unavailable_percentage;
  const reserved = Object.keys(RESERVED_ATTRIBUTES.nodeGroup ?? {});
  const rest = omit(group, [...reserved, 'labels', 'update_config', 'timeouts']);
  for (const name of ['remote_access', 'force_update_version'] as const) {
    if (group[name]) note(`${name} has no field, and ends with the hold: ${JSON.stringify(group[name])}`);
  }
  const fields: GroupInput = {
    instanceTypes: group.instance_types ?? (template.instance_type ? [template.instance_type] : undefined),
    capacity: ({ SPOT: 'spot', CAPACITY_BLOCK: 'capacity-block' } as const)[group.capacity_type ?? ''],
    size: min === max ? unless(min, 2) : { min, max },
    labels: group.labels,
    taints: group.taint?.map(fromEksTaint),
    role: { arn: names.refer(group.node_role_arn), accessEntry: false },
    repair: group.node_repair_config?.enabled ? undefined : false,
    rollout: compact({
      maxUnavailable: unless(share ? `${share}%` : update.max_unavailable || 1, '10%'),
      maxSurge: update.update_strategy === 'MINIMAL' ? 0 : undefined,
    }),
    overrides: { nodeGroup: beyond(rest, { node_repair_config: { enabled: true } }, names) } as Overrides,
  };
  return { fields, subnetIds: group.subnet_ids ?? [], tags: group.tags ?? {} };
}

/** What eksmith's groups have, or the provider and Auto Scaling assume. */
const USUAL = {
  default_cooldown: 300,
  health_check_grace_period: 300,
  health_check_type: 'EC2',
  metrics_granularity: '1Minute',
  wait_for_capacity_timeout: '10m',
  termination_policies: ['Default'],
  availability_zone_distribution: { capacity_distribution_strategy: 'balanced-best-effort' },
  capacity_reservation_specification: { capacity_reservation_preference: 'default' },
  mixed_instances_policy: {
    instances_distribution: {
      on_demand_allocation_strategy: 'prioritized',
      spot_allocation_strategy: 'price-capacity-optimized',
    },
  },
};

export function selfManagedKind(context: Context, object: StateObject, template: Template, note: Note): Kind {
  const { names, source } = context;
  const group = read('aws_autoscaling_group', object.attributes);
  const { min_size: min = 0, max_size: max = 0, mixed_instances_policy: policy } = group;
  // Providers before version 5 also took a list of maps, called `tags`.
  const listed = [...((object.attributes.tags ?? []) as Tags[]), ...(group.tag ?? [])];
  const tags: Tags = Object.fromEntries(listed.map(({ key, value = '' }) => [key, value]));
  const found = ['enabled', source.cluster.attributes.name].every((key) => `${AUTOSCALER_TAG}${key}` in tags);
  const types = policy?.launch_template?.override?.flatMap(({ instance_type }) => instance_type ?? []) ?? [];
  const { capacity, distribution } = purchaseOf(group, template);
  const reserved = Object.keys(RESERVED_ATTRIBUTES.autoScalingGroup ?? {});
  const rest = {
    ...omit(group, [...reserved, 'target_group_arns', 'traffic_source', 'timeouts']),
    service_linked_role_arn: /_\w+$/.test(group.service_linked_role_arn ?? '') && group.service_linked_role_arn,
    mixed_instances_policy: { instances_distribution: distribution },
  };
  noteLosses(group, note);
  const fields: GroupInput = {
    type: 'self-managed',
    instanceTypes: types.length > 0 ? types : template.instance_type ? [template.instance_type] : undefined,
    capacity,
    size: min === max ? unless(min, 2) : { min, max, ...(!found && { discovery: false }) },
    targetGroupArns: group.target_group_arns?.map((arn) => names.refer(arn)),
    role: roleOf(context, object, template, note),
    overrides: { autoScalingGroup: beyond(rest, USUAL, names) } as Overrides,
  };
  return { fields, subnetIds: group.vpc_zone_identifier ?? [], tags };
}

function purchaseOf(
  { mixed_instances_policy: policy }: AutoScalingGroup,
  { instance_market_options: market }: Template,
): { capacity?: GroupInput['capacity']; distribution?: object } {
  if (market?.market_type === 'capacity-block') return { capacity: 'capacity-block' };
  if (market?.market_type === 'spot')
    return { capacity: 'spot', distribution: { spot_max_price: market.spot_options?.max_price } };
  const {
    on_demand_base_capacity: base = 0,
    on_demand_percentage_above_base_capacity: percent = 100,
    ...distribution
  } = policy?.instances_distribution ?? {};
  // Auto Scaling refuses a number of pools beside any other strategy.
  if (distribution.spot_allocation_strategy !== 'lowest-price') distribution.spot_instance_pools = undefined;
  if (base === 0 && percent === 100) return { distribution };
  const mix = compact({ onDemandBase: unless(base, 0), onDemandPercent: unless(percent, 0) });
  return { capacity: mix ?? 'spot', distribution };
}

function noteLosses(group: AutoScalingGroup, note: Note): void {
  const overrides = group.mixed_instances_policy?.launch_template?.override ?? [];
  const lost = compact({
    warm_pool: group.warm_pool,
    suspended_processes: unless(group.suspended_processes, ['AZRebalance']),
    desired_capacity_type: unless(group.desired_capacity_type, 'units'),
    override: overrides.some((one) => compact(omit(one, ['instance_type']))) ? overrides : undefined,
  });
  for (const [name, value] of Object.entries(lost ?? {})) note(`${name} is left out: ${JSON.stringify(value)}`);
  if (group.instance_refresh) note('its instance_refresh is taken off. eksmith drains nodes when it replaces them.');
}

function roleOf({ source, names }: Context, group: StateObject, template: Template, note: Note): GroupInput['role'] {
  const { objects } = source.state;
  const given = template.iam_instance_profile?.arn ?? template.iam_instance_profile?.name;
  if (!given) return undefined;
  const named = (type: string, wanted: unknown): StateObject['attributes'] | undefined =>
    ofType(objects, type).find(({ attributes: { arn, name } }) => wanted && [arn, name].includes(wanted))?.attributes;
  const [, partition, , , account] = String(source.cluster.attributes.arn).split(':');
  const iam = `arn:${partition}:iam::${account}`;
  const profile = named('aws_iam_instance_profile', given);
  const entry = ofType(objects, 'aws_eks_access_entry').find(
    ({ module }) => module === group.module && module !== source.address,
  );
  const known = profile?.role_arn ?? named('aws_iam_role', profile?.role)?.arn ?? entry?.attributes.principal_arn;
  const arn = String(known ?? `${iam}:role/${profile?.role ?? given.split('/').at(-1)}`);
  if (!known) note(`the state doesn't hold the role of its instance profile. Check that it is ${arn}.`);
  const profileArn = String(profile?.arn ?? (given.startsWith('arn:') ? given : `${iam}:instance-profile/${given}`));
  return { arn: names.refer(arn), instanceProfileArn: names.refer(profileArn), accessEntry: false };
}
