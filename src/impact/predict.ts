// Joins a plan's actions, the last applied snapshots and the live nodes, as they will stand when settle runs.
import { groupAddresses } from '../compile/addresses.ts';
import type { Context } from '../compile/context.ts';
import { wantedSettings } from '../compile/wanted.ts';
import type { WantedGroup } from '../settle/input.ts';
import type { Live, LiveGroup } from '../settle/live.ts';
import { newestVersion } from '../settle/versions.ts';
import { planWork, type Work } from '../settle/work.ts';
import type { Group } from '../spec/resolve.ts';
import { containsRef } from '../terraform/expression.ts';
import { creates, type ResourceChange } from '../terraform/plan.ts';
import { nameIn, type State, type StateObject } from '../terraform/state.ts';
import { effectOf } from './classify.ts';
import { editsBetween, type GroupChange } from './own.ts';
import { type ByAddress, THIRD_GROUP } from './own-plan.ts';
import type { GroupImpact } from './report.ts';

export interface Situation extends Pick<Context, 'cluster' | 'lock'> {
  state: State;
  actions: ByAddress<ResourceChange>;
}

/** The work that settle would find, but for template versions that the apply has yet to make. */
export function predictWork(situation: Situation, owner: string, live: Live): Work {
  const { cluster, state, actions } = situation;
  const objects = new Map(state.objects.filter(({ deposed }) => !deposed).map((object) => [object.address, object]));
  const zones = [...new Set(live.groups.flatMap((group) => group.zones))];
  const coming: LiveGroup[] = [];
  const groups = cluster.groups.map((group): WantedGroup => {
    const find = (part: 'group' | 'template'): StateObject | undefined =>
      objects.get(groupAddresses(group)[part]) ??
      objects.get(groupAddresses({ ...group, key: group.renamedFrom ?? group.key })[part]);
    const existing = actions.ofGroup(group).some(creates) ? undefined : find('group');
    if (!existing) coming.push(futureGroup(group, zones));
    const id = String(find('template')?.attributes.id);
    const latest = newestVersion(live, id);
    return {
      ...wantedSettings(situation, group),
      name: existing ? nameIn(existing) : group.key,
      template: { id, latest },
    };
  });
  const wanted = { protocol: 0, owner, cluster, rollout: cluster.nodeDefaults?.rollout ?? {}, groups };
  return planWork(wanted, { ...live, groups: [...live.groups, ...coming] });
}

/** Which zones its subnets are in isn't known yet, so it gets all that the cluster uses. */
function futureGroup({ key, type, size, instanceTypes }: Group, zones: string[]): LiveGroup {
  const capacity = { min: size.min, max: size.max, desired: size.initial };
  return {
    type,
    name: key,
    key,
    status: 'active',
    size: capacity,
    zones,
    instanceTypes,
    tags: {},
    propagated: [],
    suspended: [],
    instances: [],
  };
}

/** Adds what the engine's actions and the live nodes say to each change. */
export function addEvidence(changes: Map<string, GroupChange>, { actions }: Situation, work: Work | undefined): void {
  const byKey = new Map(work?.groups.map((each) => [each.wanted.key, each]));
  const sizeOf = (groups: LiveGroup[]): GroupChange['size'] => ({
    count: groups.reduce((sum, { instances }) => sum + instances.length, 0),
    max: Math.max(0, ...groups.map(({ size }) => size.max)),
  });
  const removed = work?.retiring.filter(({ successor }) => !successor).map(({ group }) => group) ?? [];
  for (const { key, name } of removed) if (!changes.has(key ?? name)) changes.set(key ?? name, {});
  for (const [key, change] of changes) {
    const { before, after } = change;
    if (!after) {
      if (work) change.size = sizeOf(removed.filter((group) => (group.key ?? group.name) === key));
      continue;
    }
    const live = byKey.get(key);
    change.fate = actions.fateOf(after.settings);
    const changed = (subject: string): boolean =>
      actions.at(`${subject}.eksmith_${key}`).some(({ action }) => action === 'update');
    // After a failed apply the template is already as the file says, and the live nodes tell what is left.
    if (before && live) change.edits = editsBetween(before, after).filter(({ subject }) => changed(subject));
    if (!live) continue;
    change.size = sizeOf(change.fate === 'replace' ? live.predecessors : [live.group]);
    if (change.fate === 'keep') change.work = live;
    if (live.predecessors.length > 1) change.notes = [THIRD_GROUP];
  }
}

/** Whether the snapshots account for the engine's changes to a group. If not, only the plan's values can. */
export function isExplained(
  { before, after, fate }: GroupChange,
  group: Group,
  { actions }: Situation,
  drifted: boolean,
): boolean {
  const addresses = groupAddresses(group);
  const touched = [addresses.template, addresses.group]
    .flatMap((address) => actions.at(address))
    .filter(({ action }) => action !== 'move');
  if (fate !== 'keep' || touched.length === 0) return true;
  if (!before || !after || touched.some(creates)) return false;
  const edits = editsBetween(before, after);
  if (edits.some((edit) => edit.subject === 'aws_launch_template' && effectOf(edit, 'eksmith').action === 'roll'))
    return true;
  const accounted = touched.every(({ address }) => edits.some(({ subject }) => address.startsWith(subject)));
  return accounted && !drifted && !containsRef({ ...group, tags: {}, subnetIds: [] });
}

/** For the checks before a drain: a group that is about to get a new template version loses all its nodes. */
export function withRolls(work: Work, impacts: Record<string, GroupImpact>, changes: Map<string, GroupChange>): Work {
  const rolls = (key: string): boolean =>
    impacts[key]?.action === 'roll' &&
    !!changes.get(key)?.edits?.some((edit) => effectOf(edit, 'eksmith').action === 'roll');
  return {
    ...work,
    groups: work.groups.map((each) => (rolls(each.wanted.key) ? { ...each, stale: each.group.instances } : each)),
  };
}
