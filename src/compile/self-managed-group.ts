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

/** Every group has a mixed instances policy, so that adding a second type or spot never changes its form. */
export function selfManagedGroup(
  { cluster }: Context,
  group: Group,
  { template, subnetIds }: GroupParts,
): GroupResource {
  const spread = { ...cluster.tags, ...ownTags(cluster, group), [`kubernetes.io/cluster/${cluster.name}`]: 'owned' };
  const kept = { ...autoscalerHints(cluster, group), [MARKS.owner]: attribute(OWNER, 'id') };
  const ours = {
    vpc_zone_identifier: subnetIds,
    min_size: group.size.min,
    max_size: group.size.max,
    desired_capacity: group.size.initial,
    mixed_instances_policy: {
      instances_distribution: {
        on_demand_allocation_strategy: 'prioritized',
        on_demand_base_capacity: 0,
        on_demand_percentage_above_base_capacity: group.capacity === 'spot' ? 0 : 100,
        spot_allocation_strategy: 'price-capacity-optimized',
      },
      launch_template: {
        launch_template_specification: { launch_template_id: template.id, version: template.version },
        override: group.instanceTypes.map((instance_type) => ({ instance_type })),
      },
    },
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
  return { shape: { mix }, settled: SETTLED, body };
}
