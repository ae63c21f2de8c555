import type { Group } from '../spec/resolve.ts';
import type { Body } from '../terraform/expression.ts';
import { placementGroupOf } from './efa.ts';

/** What only a new group can change, although the provider would try it in place. Unset traits are left out. */
export function fixedTraits(group: Group): Body {
  const { capacity, reservation, instanceTypes, efa, warmPool, targetGroupArns } = group;
  return {
    // Neither can be deleted while nodes use it, and only a group that is replaced keeps them through its drain.
    ...(efa && { efa: placementGroupOf(group) ? 'placed' : 'reserved' }),
    ...(capacity === 'capacity-block' && { block: [reservation?.id, ...instanceTypes] }),
    // The pool needs a lifecycle hook, and must never launch from a template that doesn't wait.
    ...(warmPool && { warmPool: true }),
    // The provider keeps the target groups of a group that stops listing any.
    ...(targetGroupArns && { targetGroups: true }),
  };
}
