import { disturbed, type GroupWork, isUnfinished, resizes } from '../settle/work.ts';
import { formatTaint } from '../spec/taints.ts';
import { plural } from '../words.ts';
import { type Effect, taintEffect } from './classify.ts';

/** Settle's work on a group, as effects. A reason is left out if `given` already has one about that field. */
export function effectsOfWork(work: GroupWork, given: string[]): Effect[] {
  const { wanted, group, size, update, stale, surplus, differences, taints, tags, predecessors } = work;
  const unless = (field: string, reason: string): string | undefined =>
    given.some((each) => each.startsWith(field)) ? undefined : reason;
  const effects: Effect[] = [];
  const nodes = disturbed(work).length;
  if (wanted.hold) {
    effects.push(...differences.map((reason): Effect => ({ action: 'none', pending: true, reason })));
  } else if (update || stale.length > 0) {
    const reasons =
      differences.length > 0 ? differences : [`${plural(stale.length, 'node')} left from an unfinished roll`];
    effects.push(...reasons.map((reason): Effect => ({ action: 'roll', nodes, reason })));
  } else if (work.launchFrom) {
    effects.push(...[...differences, undefined].map((reason): Effect => ({ action: 'update', reason })));
  }
  if (resizes(work)) {
    const [from, to] = [group.size, size].map(({ min, max, desired }) =>
      min === max ? `${desired}` : `${desired} (${min} to ${max})`,
    );
    const action = size.desired === group.size.desired ? 'update' : 'resize';
    effects.push({ action, nodes: surplus.length, reason: unless('size', `live size: ${from} → ${to}`) });
  }
  if (taints.add.length + taints.remove.length > 0) {
    const changes = [
      ...taints.add.map((taint) => `+${formatTaint(taint)}`),
      ...taints.remove.map((taint) => `-${formatTaint(taint)}`),
    ];
    effects.push({ ...taintEffect(taints.add), reason: unless('taints', `live taints: ${changes.join(', ')}`) });
  }
  if (tags.group || tags.resources.length > 0)
    effects.push({ action: 'update', reason: unless('', 'live tags differ') });
  if (predecessors.length > 0) {
    const left = predecessors.reduce((sum, { instances }) => sum + instances.length, 0);
    effects.push({
      action: 'replace',
      nodes: left,
      reason: unless('', `${predecessors.map(({ name }) => name).join(', ')} is still to go`),
    });
  } else if (isUnfinished(group) && !wanted.hold) {
    effects.push({ action: 'update', reason: unless('', 'an earlier apply stopped part of the way') });
  }
  return effects;
}
