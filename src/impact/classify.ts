// The one classifier: from changed attributes to effects, and from a group's effects to its impact.
import type { Taint } from '../spec/group-schema.ts';
import { type GroupAction, type GroupImpact, severity } from './report.ts';
import { ruleOf, type Subject } from './rules.ts';

/** A changed attribute of a group or its launch template. */
export interface Edit {
  subject: Subject;
  path: string;
  /** Its new value is known only after apply, and may turn out the same. */
  unknown?: boolean;
  reason?: string;
}

export interface Effect {
  action: GroupAction;
  /** Default: all of the group's nodes from `roll` up, and none below. */
  nodes?: number | null;
  uncertain?: boolean;
  undrained?: boolean;
  pending?: boolean;
  reason?: string;
  note?: string;
}

/** Who replaces a group's nodes when its template changes. */
export type Roller = 'eksmith' | 'eks' | 'instance-refresh' | 'nobody';

export function effectOf({ subject, path, unknown, reason }: Edit, roller: Roller): Effect {
  const ours = roller === 'eksmith';
  const roll: Effect =
    roller === 'nobody'
      ? { action: 'update', reason, note: 'Only new nodes get this change.' }
      : { action: 'roll', reason, uncertain: unknown, undrained: roller === 'instance-refresh' };
  const mayDisturb = (note: string): Effect => ({ action: 'roll', reason, uncertain: true, undrained: true, note });
  switch (ruleOf(subject, path)) {
    case 'harmless':
      return { action: 'update', reason };
    case 'node':
      return roll;
    case 'version':
      return ours ? { action: 'update', reason } : roll;
    case 'hidden-version':
      if (ours || roller === 'nobody') return { action: 'update', reason };
      return { ...roll, note: "This plan doesn't show the new template version. The nodes roll on the next apply." };
    case 'kills':
      if (!ours) return mayDisturb(`Auto Scaling terminates the nodes that don't fit the new ${path}.`);
      return { action: 'replace', reason, uncertain: unknown };
    case 'replace':
      return { action: 'replace', reason, uncertain: unknown, undrained: !ours };
    case 'risky':
      return mayDisturb(`Auto Scaling may terminate nodes because of ${path}.`);
    // A caller that knows the values asks `sizeEffect` or `taintEffect` instead.
    case 'size':
    case 'taints':
      return mayDisturb(`The new ${path} is not known until apply.`);
    default:
      return mayDisturb(`eksmith doesn't know what a change of ${path} does.`);
  }
}

export interface Range {
  min: number;
  max: number;
}

/** `count` is the group's size now, if that is known, and `desired` any count that the change sets. */
export function sizeEffect(before: Range, after: Range & { desired?: number }, count: number | null): Effect {
  if (count === null) {
    if (after.max < before.max) return { action: 'resize', nodes: null, uncertain: true };
    return after.min > before.min ? { action: 'resize', uncertain: true } : { action: 'update' };
  }
  const next = Math.max(after.min, Math.min(after.max, after.desired ?? count));
  return next === count ? { action: 'update' } : { action: 'resize', nodes: Math.max(0, count - next) };
}

/** For a managed group, whose running nodes get new taints at once. */
export function taintEffect(added: Taint[]): Effect {
  if (!added.some(({ effect }) => effect === 'NoExecute')) return { action: 'update' };
  return { action: 'roll', note: "The nodes stay, but pods that don't tolerate the NoExecute taint leave them." };
}

export function disturbs(effect: { action: GroupAction }): boolean {
  return severity(effect) >= severity({ action: 'roll' });
}

/** The worst effect decides the action. `count` is the group's size now, if that is known. */
export function combine(effects: Effect[], { count, max }: { count: number | null; max: number }): GroupImpact {
  const { action } = effects.reduce<Effect>((worst, effect) => (severity(effect) > severity(worst) ? effect : worst), {
    action: 'none',
  });
  const counts = effects.map((effect) => (effect.nodes === undefined ? (disturbs(effect) ? count : 0) : effect.nodes));
  const all = count !== null && counts.includes(count);
  const nodes = counts.includes(null) && !all ? null : Math.max(0, ...counts.map((each) => each ?? 0));
  const texts = (field: 'reason' | 'note'): string[] => [...new Set(effects.flatMap((effect) => effect[field] ?? []))];
  return {
    action,
    nodes,
    maxNodes: Math.max(max, count ?? 0),
    pending: effects.some(({ pending }) => pending),
    certain: action === 'none' || effects.some((effect) => effect.action === action && !effect.uncertain),
    undrained: effects.some(({ undrained }, index) => undrained && counts[index] !== 0),
    reasons: texts('reason'),
    notes: texts('note'),
  };
}
