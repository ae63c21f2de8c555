import type { Purchase } from '../settle/input.ts';
import { MARKS } from '../settle/marks.ts';
import type { Group } from '../spec/resolve.ts';
import { attribute } from '../terraform/document.ts';
import { type Body, sortedEntries } from '../terraform/expression.ts';
import { OWNER } from './addresses.ts';
import type { Context } from './context.ts';
import type { GroupParts, GroupResource } from './group.ts';
import { overridden } from './overrides.ts';
import { autoscalerHints, ownTags } from './tags.ts';

/** Set at creation, and from then on by settle. */
const SETTLED = ['min_size', 'max_size', 'desired_capacity', 'mixed_instances_policy', 'tag', 'suspended_processes'];

const FIRST_BOOT_SECONDS = 300;

/** Every group but a capacity block's has a mixed instances policy, so that a second type never changes its form. */
export function selfManagedGroup(
  { cluster }: Context,
  group: Group,
  { template, subnetIds }: GroupParts,
): GroupResource {
  const spread = { ...cluster.tags, ...ownTags(cluster, group), [`kubernetes.io/cluster/${cluster.name}`]: 'owned' };
  const kept = { ...autoscalerHints(cluster, group), [MARKS.owner]: attribute(OWNER, 'id') };
  const block = group.capacity === 'capacity-block';
  const ours = {
    vpc_zone_identifier: subnetIds,
    min_size: group.size.min,
    max_size: group.size.max,
    desired_capacity: group.size.initial,
    ...(block ? { launch_template: template } : { mixed_instances_policy: mixedInstancesPolicy(group, template) }),
    ...warmPool(group),
    target_group_arns: group.targetGroupArns,
    // Rebalancing terminates nodes without draining them.
    suspended_processes: ['AZRebalance'],
    tag: [
      ...sortedEntries(spread).map(([key, value]) => ({ key, value, propagate_at_launch: true })),
      ...sortedEntries(kept).map(([key, value]) => ({ key, value, propagate_at_launch: false })),
    ],
  };
  const body = overridden(ours, group.overrides?.autoScalingGroup);
  // Auto Scaling would change the purchase mix in place, by terminating instances.
  const { instances_distribution: mix } = (body.mixed_instances_policy ?? {}) as Body;
  // An adopted group may launch from a plain template or a launch configuration, until settle moves it.
  const sources = [
    block ? 'launch_template[0].version' : 'launch_template',
    ...(group.adopted?.template === false ? ['launch_configuration'] : []),
  ];
  return { shape: { mix }, settled: [...SETTLED, ...sources], body };
}

/** Undefined for a group that has no mixed instances policy. */
export function purchaseOf({ type, capacity }: Group): Purchase | undefined {
  if (type === 'managed' || capacity === 'capacity-block') return undefined;
  const mix = typeof capacity === 'object' ? capacity : { onDemandPercent: capacity === 'spot' ? 0 : 100 };
  return { onDemandBase: mix.onDemandBase ?? 0, onDemandPercent: mix.onDemandPercent ?? 0 };
}

function mixedInstancesPolicy(group: Group, template: GroupParts['template']): Body {
  const mix = purchaseOf(group);
  return {
    instances_distribution: {
      on_demand_allocation_strategy: 'prioritized',
      on_demand_base_capacity: mix?.onDemandBase,
      on_demand_percentage_above_base_capacity: mix?.onDemandPercent,
      spot_allocation_strategy: 'price-capacity-optimized',
    },
    launch_template: {
      launch_template_specification: { launch_template_id: template.id, version: template.version },
      override: group.instanceTypes.map((instance_type) => ({ instance_type })),
    },
  };
}

function warmPool({ warmPool: pool, size }: Group): Body {
  if (!pool) return {};
  return {
    warm_pool: {
      pool_state: pool.state === 'running' ? 'Running' : 'Stopped',
      min_size: pool.size,
      // Left out, it would prepare instances up to the group's maximum.
      max_group_prepared_capacity: Math.max(pool.size, size.min),
    },
    // Without a hook, Auto Scaling stops an instance in the middle of its first boot.
    initial_lifecycle_hook: [
      {
        name: 'eksmith-first-boot',
        lifecycle_transition: 'autoscaling:EC2_INSTANCE_LAUNCHING',
        heartbeat_timeout: FIRST_BOOT_SECONDS,
        default_result: 'CONTINUE',
      },
    ],
  };
}
