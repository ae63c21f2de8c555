// What a change does to one of eksmith's own groups. Snapshots are enough; a plan and live nodes make it exact.

import { GROUP_RESOURCES } from '../compile/addresses.ts';
import { HIDDEN, type Snapshot } from '../compile/snapshot.ts';
import { heldReplacement } from '../settle/refusals.ts';
import { type GroupWork, taintWork } from '../settle/work.ts';
import { REPLACING_FIELDS } from '../spec/cluster-schema.ts';
import { stableJson } from '../terraform/expression.ts';
import { combine, type Edit, type Effect, effectOf, sizeEffect, taintEffect } from './classify.ts';
import { effectsOfWork } from './live.ts';
import type { GroupImpact } from './report.ts';
import type { Subject } from './rules.ts';

export interface GroupChange {
  /** Unset for a new group, and for one whose first apply has not finished. */
  before?: Snapshot;
  /** Unset for a group that is removed. */
  after?: Snapshot;
  /** What the engine does with the group's resource. Default: what the snapshots imply. */
  fate?: 'create' | 'keep' | 'replace' | 'remove';
  /** Default: those between the snapshots. */
  edits?: Edit[];
  /** The group's size, and its maximum. Default: the file's. */
  size?: { count: number; max: number };
  /** Whether the group is known to run its newest template version and its locked release. */
  current?: boolean;
  /** What settle would do now. It takes the place of comparing settings. */
  work?: GroupWork;
  notes?: string[];
}

function changedKeys(before: Record<string, string>, after: Record<string, string>): string[] {
  return Object.keys({ ...before, ...after })
    .filter((key) => before[key] !== after[key])
    .sort();
}

export function editsBetween(before: Snapshot, after: Snapshot): Edit[] {
  const edits = (subject: Subject, part: 'template' | 'group'): Edit[] =>
    changedKeys(before[part], after[part]).map((path) => ({ subject, path }));
  return [...edits('aws_launch_template', 'template'), ...edits(GROUP_RESOURCES[after.settings.type], 'group')];
}

function reasonsBetween(
  { facts: before, settings: { key } }: Snapshot,
  { facts: after, settings }: Snapshot,
): string[] {
  const reasons = changedKeys(before, after).map((path) => {
    const [from, to] = [before[path], after[path]];
    if (!(from ?? to)?.startsWith(HIDDEN)) return `${path}: ${from ?? 'none'} → ${to ?? 'none'}`;
    return `${path}: ${from === undefined ? 'added' : to === undefined ? 'removed' : 'changed'}`;
  });
  return key === settings.key ? reasons : [`renamed from ${key}`, ...reasons];
}

/** The ranges that EKS picks from. Writing down its pick, or leaving it out again, changes nothing. */
const DEFAULT_SERVICE_CIDRS = ['10.100.0.0/16', '172.20.0.0/16'];

function sameFact(path: string, before: string | undefined, after: string | undefined): boolean {
  if (path !== 'network.serviceCidr' || (before && after)) return before === after;
  return [undefined, ...DEFAULT_SERVICE_CIDRS].includes(before ?? after);
}

export function movesCluster(before: Snapshot, after: Snapshot): boolean {
  return REPLACING_FIELDS.some((path) => !sameFact(path, before.facts[path], after.facts[path]));
}

export function ownImpact(change: GroupChange): GroupImpact {
  const { before, after, work } = change;
  const declared = before?.settings.size;
  const size = change.size ?? { count: declared?.autoscaled ? null : (declared?.min ?? 0), max: declared?.max ?? 0 };
  if (!after || change.fate === 'remove') return combine([{ action: 'remove', reason: 'removed from the file' }], size);
  if (change.fate ? change.fate === 'create' : !before) {
    return combine([{ action: 'create', reason: before ? 'missing in AWS' : 'added to the file' }], {
      count: 0,
      max: after.settings.size.max,
    });
  }
  const reasons = before ? reasonsBetween(before, after) : [];
  const effects = effectsOfEdits(change, after);
  if (work) effects.push(...effectsOfWork(work, reasons));
  // A new group starts with the new settings, so nothing rolls.
  else if (before && !effects.some(({ action }) => action === 'replace'))
    effects.push(...effectsOfSettings(before, after, size.count, change));
  if (
    before &&
    stableJson(before.settings) !== stableJson({ ...after.settings, renamedFrom: before.settings.renamedFrom })
  )
    effects.push({ action: 'update' });
  if (!before && !work && change.fate === 'keep' && !change.current && !after.settings.hold)
    effects.push({ action: 'roll', uncertain: true });
  const impact = combine([...effects, ...(change.notes ?? []).map((note): Effect => ({ action: 'none', note }))], size);
  // Attribute names stand in only when the file says nothing, as after drift or a change in other Terraform.
  const attributes = reasons.length > 0 ? [] : (change.edits ?? []).flatMap(({ reason }) => reason ?? []);
  return impact.action === 'none'
    ? impact
    : { ...impact, reasons: [...new Set([...reasons, ...attributes, ...impact.reasons])] };
}

function effectsOfEdits({ before, fate, edits }: GroupChange, after: Snapshot): Effect[] {
  const { hold, pinnedVersion, type } = after.settings;
  const moved = !!before && movesCluster(before, after);
  if (fate ? fate === 'replace' : moved || before?.settings.type !== type)
    return [{ action: 'replace', undrained: moved }];
  return (edits ?? (before ? editsBetween(before, after) : [])).flatMap((edit): Effect[] => {
    const effect = effectOf({ ...edit, reason: undefined }, 'eksmith');
    if (effect.action === 'replace' && fate) return [];
    const waits = effect.action === 'roll' && edit.subject === 'aws_launch_template' && (hold || pinnedVersion);
    return [waits ? { action: 'update', pending: true } : effect];
  });
}

function effectsOfSettings(
  { settings: before }: Snapshot,
  { settings: after }: Snapshot,
  count: number | null,
  { current }: GroupChange,
): Effect[] {
  const managed = after.type === 'managed';
  const kept = before.instanceTypes.filter((type) => after.instanceTypes.includes(type));
  const rolls: (Effect | false)[] = [
    managed && (before.version !== after.version || before.release !== after.release) && { action: 'roll' },
    // Only nodes of a type that is no longer listed go, and the file doesn't say how many those are.
    !managed &&
      kept.length < before.instanceTypes.length &&
      (kept.length > 0 ? { action: 'roll', nodes: null, uncertain: true } : { action: 'roll' }),
    before.pinnedVersion !== after.pinnedVersion && !after.hold && { action: 'roll', uncertain: true },
    before.hold &&
      !after.hold &&
      !current && { action: 'roll', uncertain: true, note: 'It rolls if the hold has postponed anything.' },
  ];
  return [
    ...rolls.flatMap((effect): Effect[] => (effect ? [after.hold ? { action: 'update', pending: true } : effect] : [])),
    ...(stableJson(before.size) === stableJson(after.size) ? [] : [sizeEffect(before.size, after.size, count)]),
    ...(managed && stableJson(before.taints) !== stableJson(after.taints)
      ? [taintEffect(taintWork(before.taints, after.taints).add)]
      : []),
  ];
}

/** Pairs each group with its former self, under its old key if it was renamed. */
export function pairUp(before: Record<string, Snapshot>, after: Record<string, Snapshot>): Map<string, GroupChange> {
  const left = new Map(Object.entries(before));
  const pairs = Object.entries(after).map(([key, snapshot]): [string, GroupChange] => {
    const formerKey = left.has(key) ? key : (snapshot.settings.renamedFrom ?? key);
    const former = left.get(formerKey);
    left.delete(formerKey);
    return [key, { before: former, after: snapshot }];
  });
  return new Map([...pairs, ...[...left].map(([key, snapshot]): [string, GroupChange] => [key, { before: snapshot }])]);
}

export function ownFindings(changes: Map<string, GroupChange>): {
  groups: Record<string, GroupImpact>;
  refusals: string[];
} {
  const impacts = [...changes].map(([key, change]) => ({
    key,
    held: change.after?.settings.hold,
    impact: ownImpact(change),
  }));
  return {
    groups: Object.fromEntries(
      impacts.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ key, impact }) => [key, impact]),
    ),
    refusals: impacts
      .filter(({ held, impact }) => held && impact.action === 'replace')
      .map(({ key }) => heldReplacement(key)),
  };
}
