// Makes sure that pods have somewhere to go, before their nodes are cordoned.
import { EksmithError } from '../../errors.ts';
import { milliseconds } from '../../spec/fields.ts';
import { plural } from '../../words.ts';
import { stuck, type Victim } from '../drain/drain.ts';
import { isDraining, isOpen, isStartupTaint } from '../drain/node-marks.ts';
import { futurePlaces, placeOf, placeWithRoom, unplaced } from '../drain/placement.ts';
import { movingPods } from '../drain/preflight.ts';
import type { View } from '../drain/view.ts';
import type { Node, Pod } from '../kubernetes.ts';
import type { Instance, LiveGroup } from '../live.ts';
import { MARKS } from '../marks.ts';
import type { Run } from '../run-context.ts';
import { surgeOf } from '../sizes.ts';
import { canScaleOut, type GroupWork } from '../work.ts';
import { claim, surge } from './group-marks.ts';

/** Ready, past its start-up taints, and with its critical agents running. */
export function isWorking(view: View, instance: Instance): boolean {
  const [node] = view.nodesOf([instance]);
  if (node?.health !== 'ready' || node.taints.some(isStartupTaint)) return false;
  return view.podsOn(node).every(({ nodeCritical, ready, phase }) => !nodeCritical || ready || phase === 'finished');
}

/** Waits until a group has all its instances, and all but the `old` ones work. */
export async function awaitNodes(
  run: Run,
  { wanted, rollout, group: first }: GroupWork,
  old: Instance[] = [],
): Promise<LiveGroup> {
  const { view } = await run.link();
  const oldIds = new Set(old.map(({ id }) => id));
  let group = first;
  const fresh = (): Instance[] => group.instances.filter(({ id }) => !oldIds.has(id));
  const shield = async (): Promise<void> => {
    if (wanted.size.autoscaled) await run.mark(view.nodesOf(fresh()), 'new');
  };
  const poll = async (): Promise<void> => {
    group = await run.refresh(group);
    await shield();
  };
  const complete = (): boolean =>
    group.instances.length >= group.size.desired && fresh().every((each) => isWorking(view, each));
  if (await run.until(complete, { timeoutMs: milliseconds(rollout.readyTimeout), poll })) {
    await shield();
    return group;
  }
  const unlaunched = group.size.desired - group.instances.length;
  const causes = [
    ...(unlaunched > 0
      ? [`${plural(unlaunched, 'instance')} did not launch. ${(await run.cloud.launchFailure(group)) ?? ''}`]
      : []),
    ...fresh()
      .filter((instance) => !isWorking(view, instance))
      .map(
        (instance) =>
          `${instance.id} ${view.nodesOf([instance]).length > 0 ? 'is not Ready' : 'has not joined the cluster'}.`,
      ),
  ];
  const summary = `The new nodes of ${wanted.key} were not Ready after ${rollout.readyTimeout}. The old nodes are kept.`;
  throw new EksmithError('timeout', [summary, ...causes.slice(0, 10)].join('\n  '));
}

/** Waits for the groups that are new or have grown, as evicted pods may be meant for them, and returns them. */
export async function awaitNewcomers(run: Run, groups: GroupWork[]): Promise<GroupWork[]> {
  const newcomers = groups.filter(({ predecessors, group, size, update, stale }) => {
    const grows = size.desired > group.instances.length && !update && stale.length === 0;
    return size.desired > 0 && (predecessors.length > 0 || !(MARKS.settled in group.tags) || grows);
  });
  for (const work of newcomers) await claim(run, work.group, ['AZRebalance']);
  for (const work of newcomers) {
    run.say(`${work.wanted.key}: waiting for its nodes to be Ready`);
    await awaitNodes(run, work, work.update ? work.group.instances : work.stale);
  }
  return newcomers;
}

export interface Room {
  victims: Victim[];
  /** Every group that stays. */
  groups: GroupWork[];
  /** Groups that may grow for the purpose, each with its old instances. */
  launching: { work: GroupWork; old: Instance[] }[];
  /** Narrows the pods that move, when their nodes stay. */
  evicts?(pod: Pod): boolean;
}

/** Checks the pods against real nodes. Auto Scaling picks zones, so a group grows until it has one in each volume's. */
export async function makeRoom(run: Run, { victims, groups, launching, evicts = () => true }: Room): Promise<void> {
  const { view } = await run.link();
  const going = new Set(victims.map(({ id }) => id));
  const old = new Set(launching.flatMap((each) => each.old.map(({ id }) => id)));
  const pods = (): Pod[] =>
    movingPods(
      view,
      victims.filter(({ rollout }) => !rollout.ignorePlacement),
    ).filter((pod) => pod.owner && evicts(pod));
  const staying = (): Node[] =>
    [...view.nodes.values()].filter((node) => isOpen(node) && !isDraining(node) && !going.has(node.instanceId ?? ''));

  for (const { work, old: own } of launching) {
    for (let tries = 2 * work.group.zones.length; tries > 0; tries--) {
      const lasting = staying().filter(({ instanceId = '' }) => !old.has(instanceId));
      const homeless = unplaced(view, pods(), lasting.map(placeOf)).map(({ pod }) => pod);
      const pinned = homeless.filter(({ claims }) => claims.length > 0);
      if (unplaced(view, pinned, futurePlaces(view, work)).length === pinned.length) break;
      const group = await run.refresh(work.group);
      const { base, extra } = surgeOf(group);
      run.say(`${work.wanted.key}: adding a node, to have one in the zone of each volume`);
      await surge(run, work.wanted, group, base, extra + 1);
      await awaitNodes(run, work, own);
    }
  }
  const elastic = groups.filter(canScaleOut).flatMap((work) => futurePlaces(view, work));
  const obstacles = unplaced(view, pods(), [...elastic, ...staying().map((node) => placeWithRoom(view, node))]);
  if (obstacles.length > 0) throw stuck('No node was drained, because:', obstacles, 'blocked');
}
