// Which pods a drain moves, and what keeps one from moving.
import type { Rollout } from '../../spec/rollout.ts';
import type { Budget, Pod } from '../kubernetes.ts';
import type { View } from './view.ts';

export interface Obstacle {
  pod: Pod;
  reason: string;
}

const MAX_LINES = 20;

export function nameOf({ namespace, name }: Pod | Budget): string {
  return `${namespace}/${name}`;
}

function isDaemon({ owner }: Pod): boolean {
  return owner?.kind === 'apps/DaemonSet';
}

/** DaemonSet and mirror pods belong to their node. A pod whose DaemonSet has gone does not. */
export function mustMove(view: View, pod: Pod): boolean {
  return !pod.mirror && pod.phase !== 'finished' && !(isDaemon(pod) && view.controllers.has(pod.owner?.uid ?? ''));
}

/** Why evicting this pod would lose something for good. */
export function lossOf(pod: Pod, rollout: Rollout): string | undefined {
  if ((!pod.owner || isDaemon(pod)) && !rollout.evictUnmanagedPods) {
    return 'has no controller to make it again. Delete it, or set rollout.evictUnmanagedPods.';
  }
  if (pod.scratch && rollout.keepEmptyDir)
    return 'would lose its emptyDir volume. Move it, or unset rollout.keepEmptyDir.';
  return undefined;
}

const OVERRIDE = 'or set rollout.deleteAfterTimeout';

/** Why the API would never evict this pod, however long we wait. */
export function deadlockOf(view: View, pod: Pod): string | undefined {
  if (pod.phase === 'pending') return undefined;
  const budgets = view.budgetsOf(pod);
  if (budgets.length > 1) {
    return `is under the budgets ${budgets.map(nameOf).sort().join(' and ')}, and Kubernetes evicts no pod that has two. Remove one, ${OVERRIDE}.`;
  }
  const [budget] = budgets;
  if (!budget?.counted || !pod.ready || budget.allowed > 0 || budget.needed < budget.expected) return undefined;
  const why =
    budget.expected > 0 ? `it needs ${budget.needed} healthy pods of ${budget.expected}` : "it can't count its pods";
  return `is under the budget ${nameOf(budget)}, which can never allow an eviction: ${why}. Add a replica, relax the budget, ${OVERRIDE}.`;
}

/** Why a budget holds this pod back just now. */
export function delayOf(view: View, pod: Pod): string | undefined {
  const budget = view.budgetsOf(pod).find(({ allowed }) => allowed === 0);
  if (!budget || pod.phase === 'pending') return undefined;
  const numbers = `${budget.healthy} of ${budget.expected} pods are healthy, and it needs ${budget.needed}`;
  return `is held by the budget ${nameOf(budget)}: ${numbers}. Mend the others, relax the budget, ${OVERRIDE}.`;
}

/** One line for each workload and reason. */
export function describeObstacles(obstacles: Obstacle[]): string[] {
  const alike = new Map<string, Obstacle & { others: number }>();
  for (const { pod, reason } of obstacles) {
    const key = `${pod.owner?.uid ?? pod.uid} ${reason}`;
    const first = alike.get(key);
    if (first) first.others++;
    else alike.set(key, { pod, reason, others: 0 });
  }
  const lines = [...alike.values()]
    .map(({ pod, reason, others }) => `Pod ${nameOf(pod)}${others > 0 ? ` (and ${others} like it)` : ''} ${reason}`)
    .sort();
  return lines.length > MAX_LINES ? [...lines.slice(0, MAX_LINES), `And ${lines.length - MAX_LINES} more.`] : lines;
}
