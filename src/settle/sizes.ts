import type { WantedGroup } from './input.ts';
import type { Capacity, Instance, LiveGroup } from './live.ts';
import { MARKS } from './marks.ts';

export interface Surge {
  /** The count before the roll. */
  base: number;
  /** The nodes added for the roll that the group still has. */
  extra: number;
}

export function surgeOf(group: LiveGroup): Surge {
  const { desired } = group.size;
  const [base = desired, added = 0] = group.tags[MARKS.surge]?.split('+').map(Number) ?? [];
  const extra = Math.max(0, Math.min(added, desired - base));
  // An autoscaler may have moved the count since, and that part isn't ours to take back.
  return { base: desired - extra, extra };
}

/** Where a group's size ends up. An autoscaled one keeps its live count, or takes over that of the group it replaces. */
export function finalSize({ size, type }: WantedGroup, group: LiveGroup, predecessors: LiveGroup[]): Capacity {
  const live = Math.max(...[group, ...predecessors].map((each) => surgeOf(each).base));
  return {
    min: size.min,
    // EKS refuses a maximum of 0.
    max: type === 'managed' ? Math.max(size.max, 1) : size.max,
    desired: Math.max(size.min, Math.min(size.max, live)),
  };
}

/** Picks instances to take away, always from the fullest zone. Among equals, the earlier candidate goes first. */
export function balancedChoice(all: Instance[], candidates: Instance[], count: number): Instance[] {
  const zones = new Map<string, { population: number; queue: { rank: number; instance: Instance }[] }>();
  for (const { zone } of all) zones.set(zone, { population: (zones.get(zone)?.population ?? 0) + 1, queue: [] });
  for (const [rank, instance] of [...candidates.entries()].reverse())
    zones.get(instance.zone)?.queue.push({ rank, instance });
  const chosen: Instance[] = [];
  while (chosen.length < count) {
    const [fullest] = [...zones.values()]
      .filter(({ queue }) => queue.length > 0)
      .sort((a, b) => b.population - a.population || (a.queue.at(-1)?.rank ?? 0) - (b.queue.at(-1)?.rank ?? 0));
    const next = fullest?.queue.pop();
    if (!fullest || !next) break;
    fullest.population--;
    chosen.push(next.instance);
  }
  return chosen;
}

/** How many of `going` would leave their zone with less than its share of the group. */
export function zoneShortfall(group: LiveGroup, going: Instance[]): number {
  const share = Math.floor(surgeOf(group).base / group.zones.length);
  const count = (instances: Instance[], zone: string): number => instances.filter((each) => each.zone === zone).length;
  return group.zones.reduce((sum, zone) => {
    const leaving = count(going, zone);
    return sum + Math.max(0, Math.min(leaving, share - (count(group.instances, zone) - leaving)));
  }, 0);
}

export function cheapestFirst(instances: Instance[], reluctance?: Map<string, number>): Instance[] {
  return instances.toSorted((a, b) => (reluctance?.get(a.id) ?? 0) - (reluctance?.get(b.id) ?? 0));
}

/** The instances to drain so that `desired` remain, stale ones first. A roll's surge is left to the roll. */
export function surplusOf(
  group: LiveGroup,
  desired: number,
  stale: Instance[],
  reluctance?: Map<string, number>,
): Instance[] {
  const kept = desired + (stale.length > 0 ? surgeOf(group).extra : 0);
  const count = Math.min(group.instances.length, group.size.desired) - kept;
  if (count <= 0) return [];
  const candidates = new Set([stale, group.instances].flatMap((instances) => cheapestFirst(instances, reluctance)));
  return balancedChoice(group.instances, [...candidates], count);
}
