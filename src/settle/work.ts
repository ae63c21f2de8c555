// The one pure function from what is wanted and what is live to the work to do. settle, plan and status all call it.
import type { Taint } from '../spec/group-schema.ts';
import { ROLLOUT_DEFAULTS, type Rollout, type RolloutInput } from '../spec/rollout.ts';
import type { Wanted, WantedGroup } from './input.ts';
import type { Capacity, Instance, Live, LiveGroup } from './live.ts';
import { MARKS } from './marks.ts';
import { heldReplacement, templateRefusals } from './refusals.ts';
import { finalSize, surplusOf } from './sizes.ts';
import { type TagWork, tagWork } from './tag-work.ts';
import { type VersionWork, versionWork } from './versions.ts';

export interface GroupWork extends VersionWork {
  wanted: WantedGroup;
  group: LiveGroup;
  rollout: Rollout;
  /** The groups that this one replaces. */
  predecessors: LiveGroup[];
  size: Capacity;
  surplus: Instance[];
  /** Only for a managed group; a self-managed one has its taints in the template. */
  taints: { add: Taint[]; remove: Taint[] };
  tags: TagWork;
}

export interface Retirement {
  group: LiveGroup;
  rollout: Rollout;
  /** The key of the group that replaces it. */
  successor?: string;
}

export interface Work {
  /** In the order in which they roll. */
  groups: GroupWork[];
  retiring: Retirement[];
  /** Reasons to do none of it. */
  refusals: string[];
}

export function isGroup(wanted: Pick<WantedGroup, 'type' | 'name'>, group: LiveGroup): boolean {
  return wanted.type === group.type && wanted.name === group.name;
}

export function hasKey(wanted: Pick<WantedGroup, 'key' | 'renamedFrom'>, group: LiveGroup): boolean {
  return group.key !== undefined && [wanted.key, wanted.renamedFrom].includes(group.key);
}

export function isPaused(groups: LiveGroup[]): boolean {
  return groups.some(({ tags }) => MARKS.paused in tags);
}

export function planWork(wanted: Wanted, live: Live): Work {
  const byName = new Map(live.groups.map((group) => [`${group.type}/${group.name}`, group]));
  const found = new Map(wanted.groups.map((group) => [group, byName.get(`${group.type}/${group.name}`)]));
  const staying = new Set(found.values());
  const leaving = live.groups.filter((group) => !staying.has(group) && group.status !== 'deleting');
  const groups = wanted.groups
    .flatMap((each) => {
      const group = found.get(each);
      return group
        ? [
            planGroup(
              wanted,
              each,
              group,
              leaving.filter((other) => hasKey(each, other)),
              live,
            ),
          ]
        : [];
    })
    .sort((a, b) => a.rollout.order - b.rollout.order || (a.wanted.key < b.wanted.key ? -1 : 1));
  const retiring = leaving.map((group): Retirement => {
    const successor = wanted.groups.find((each) => hasKey(each, group));
    return {
      group,
      successor: successor?.key,
      rollout: rolloutOf(wanted, successor?.rollout ?? rememberedRollout(group)),
    };
  });
  const refusals = groups.flatMap((work) => [
    ...(work.wanted.hold && work.predecessors.length > 0 ? [heldReplacement(work.wanted.key)] : []),
    ...templateRefusals(work.wanted, work.group, live),
  ]);
  return { groups, retiring, refusals };
}

export function planGroup(
  all: Wanted,
  wanted: WantedGroup,
  group: LiveGroup,
  predecessors: LiveGroup[],
  live: Live,
): GroupWork {
  const versions = versionWork(wanted, group, live);
  const size = finalSize(wanted, group, predecessors);
  const surplus = surplusOf(group, size.desired, versions.stale, live.reluctance);
  const going = new Set(surplus);
  return {
    ...versions,
    stale: versions.stale.filter((instance) => !going.has(instance)),
    wanted,
    group,
    rollout: rolloutOf(all, wanted.rollout),
    predecessors,
    size,
    surplus,
    taints: taintWork(group.managed?.taints ?? wanted.taints, wanted.taints),
    tags: tagWork(wanted, group, live, all.owner),
  };
}

/** EKS knows a taint by its key and effect, so a new value is an addition alone. */
export function taintWork(current: Taint[], wanted: Taint[]): GroupWork['taints'] {
  const same = (a: Taint, b: Taint): boolean => a.key === b.key && a.effect === b.effect;
  return {
    add: wanted.filter(
      (taint) => !current.some((other) => same(taint, other) && (taint.value ?? '') === (other.value ?? '')),
    ),
    remove: current.filter((taint) => !wanted.some((other) => same(taint, other))),
  };
}

function rolloutOf(wanted: Wanted, own: RolloutInput): Rollout {
  return { ...ROLLOUT_DEFAULTS, ...wanted.rollout, ...own };
}

function rememberedRollout({ tags }: LiveGroup): RolloutInput {
  const settings = [...(tags[MARKS.rollout] ?? '').matchAll(/(\w+)=(\S+)/g)];
  return Object.fromEntries(
    settings.map(([, name, value = '']) => [name, /^(true|false|-?\d+)$/.test(value) ? JSON.parse(value) : value]),
  );
}

export function addsNoExecute({ taints }: Pick<GroupWork, 'taints'>): boolean {
  return taints.add.some(({ effect }) => effect === 'NoExecute');
}

/** The instances of a group that stays whose pods are evicted, by eksmith or by EKS. */
export function disturbed(work: GroupWork): Instance[] {
  return work.update || addsNoExecute(work) ? work.group.instances : [...work.surplus, ...work.stale];
}

export function drainsNodes({ groups, retiring }: Work): boolean {
  return retiring.some(({ group }) => group.instances.length > 0) || groups.some((work) => disturbed(work).length > 0);
}

export function canScaleOut({ wanted, size }: GroupWork): boolean {
  return wanted.size.autoscaled && size.desired < wanted.size.max;
}

export function resizes({ group, size }: GroupWork): boolean {
  return group.size.min !== size.min || group.size.max !== size.max || group.size.desired !== size.desired;
}

export function isUnfinished({ tags }: LiveGroup): boolean {
  return [MARKS.busy, MARKS.surge, MARKS.updating].some((mark) => mark in tags);
}

/** Whether a group needs more than tags. */
export function changesNodes(work: GroupWork): boolean {
  const { update, stale, taints, group } = work;
  return (
    !!update || stale.length + taints.add.length + taints.remove.length > 0 || resizes(work) || isUnfinished(group)
  );
}
