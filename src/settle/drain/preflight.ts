// What would block the work, found before any of it is done. settle and plan both ask.
import type { Rollout } from '../../spec/rollout.ts';
import type { Pod } from '../kubernetes.ts';
import type { Instance, LiveGroup } from '../live.ts';
import { addsNoExecute, canScaleOut, type GroupWork, type Work } from '../work.ts';
import { isDraining, isOpen } from './node-marks.ts';
import { futurePlaces, placeOf, unplaced } from './placement.ts';
import { deadlockOf, delayOf, lossOf, mustMove, type Obstacle } from './pods.ts';
import { isThrownOff } from './selectors.ts';
import type { View } from './view.ts';

export interface Findings {
  /** Each would stop the work for good. */
  blockers: Obstacle[];
  /** Budgets that allow no eviction just now. */
  delays: Obstacle[];
}

export function movingPods(view: View, instances: { id: string }[]): Pod[] {
  const pods = view.nodesOf(instances).flatMap((node) => view.podsOn(node));
  return pods.filter((pod) => mustMove(view, pod) && pod.deadline === undefined);
}

/** The instances that a staying group gives up. */
function leaving({ update, group, surplus, stale }: GroupWork): Instance[] {
  return update ? group.instances : [...surplus, ...stale];
}

function evictions(view: View, work: Work): { pod: Pod; rollout: Rollout }[] {
  const retiring = work.retiring.flatMap(({ group, rollout }) =>
    movingPods(view, group.instances).map((pod) => ({ pod, rollout })),
  );
  const staying = work.groups.flatMap((each) => {
    const tainted = addsNoExecute(each) ? movingPods(view, each.group.instances) : [];
    const thrownOff = tainted.filter((pod) => isThrownOff(pod.demands.tolerations, each.taints.add));
    return [...new Set([...movingPods(view, leaving(each)), ...thrownOff])].map((pod) => ({
      pod,
      rollout: each.rollout,
    }));
  });
  return [...retiring, ...staying];
}

/** Whether a group will have, or an autoscaler could give it, nodes that it doesn't have now. */
function launchesNodes(view: View, work: GroupWork): boolean {
  const { group, size, update, stale, predecessors } = work;
  if (canScaleOut(work)) return true;
  const renews = !!update || stale.length > 0 || predecessors.length > 0;
  return size.desired > 0 && (renews || size.desired > view.nodesOf(group.instances).filter(isOpen).length);
}

export function preflight(view: View, work: Work): Findings {
  const going = new Set(
    view.nodesOf([...work.retiring.flatMap(({ group }) => group.instances), ...work.groups.flatMap(leaving)]),
  );
  const retainted = new Map(
    work.groups.flatMap(({ group, taints }) => view.nodesOf(group.instances).map((node) => [node, taints] as const)),
  );
  const places = [...view.nodes.values()]
    .filter((node) => isOpen(node) && !going.has(node))
    .map((node) => {
      const { labels, taints } = placeOf(node);
      const { add = [], remove = [] } = retainted.get(node) ?? {};
      const kept = taints.filter(
        (taint) => ![...add, ...remove].some(({ key, effect }) => key === taint.key && effect === taint.effect),
      );
      return { labels, taints: [...kept, ...add] };
    });
  const future = work.groups.filter((each) => launchesNodes(view, each)).flatMap((each) => futurePlaces(view, each));

  const evicted = evictions(view, work);
  const findings: Findings = { blockers: [], delays: [] };
  for (const { pod, rollout } of evicted) {
    const blocker = lossOf(pod, rollout) ?? (rollout.deleteAfterTimeout ? undefined : deadlockOf(view, pod));
    const reason = blocker ?? delayOf(view, pod);
    if (reason) findings[blocker ? 'blockers' : 'delays'].push({ pod, reason });
  }
  const placed = evicted.filter(({ pod, rollout }) => pod.owner && !rollout.ignorePlacement).map(({ pod }) => pod);
  return { ...findings, blockers: [...findings.blockers, ...unplaced(view, placed, [...future, ...places])] };
}

/** How much it would cost to give up each instance: least for one that is half drained or not working. */
export function reluctance(view: View, groups: LiveGroup[]): Map<string, number> {
  const costOf = (instance: Instance): number => {
    const [node] = view.nodesOf([instance]);
    if (node && isDraining(node)) return -2;
    if (node?.health !== 'ready') return -1;
    return movingPods(view, [instance]).reduce(
      (sum, pod) => sum + (pod.owner && pod.claims.length === 0 ? 1 : 1000),
      0,
    );
  };
  return new Map(groups.flatMap(({ instances }) => instances.map((instance) => [instance.id, costOf(instance)])));
}
