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

/** Picks instances to take away, always from the fullest zone. Earlier candidates go first within a zone. */
export function balancedChoice(all: Instance[], candidates: Instance[], count: number): Instance[] {
  const population = new Map<string, number>();
  for (const { zone } of all) population.set(zone, (population.get(zone) ?? 0) + 1);
  const left = [...candidates];
  const chosen: Instance[] = [];
  while (chosen.length < count && left.length > 0) {
    const fullest = left.reduce((best, next) =>
      (population.get(next.zone) ?? 0) > (population.get(best.zone) ?? 0) ? next : best,
    );
    left.splice(left.indexOf(fullest), 1);
    population.set(fullest.zone, (population.get(fullest.zone) ?? 0) - 1);
    chosen.push(fullest);
  }
  return chosen;
}

/** The instances to drain so that `desired` remain, stale ones first. A roll's surge is left to the roll. */
export function surplusOf(group: LiveGroup, desired: number, stale: Instance[]): Instance[] {
  const kept = desired + Math.min(surgeOf(group).extra, stale.length);
  const count = Math.min(group.instances.length, group.size.desired) - kept;
  return count > 0 ? balancedChoice(group.instances, [...new Set([...stale, ...group.instances])], count) : [];
}
