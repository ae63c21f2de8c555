// Settle: compares what is wanted with what is live, and does the difference. Running it again is how it resumes.
import pMap from 'p-map';
import { EksmithError } from '../errors.ts';
import { readLive } from './cloud.ts';
import { stuck } from './drain/drain.ts';
import { preflight, reluctance } from './drain/preflight.ts';
import type { Wanted } from './input.ts';
import type { Live, LiveGroup } from './live.ts';
import { MARKS } from './marks.ts';
import { type Ports, pausedError, Run } from './run-context.ts';
import { claim, release, resumeOurs, unmarkNodes } from './steps/group-marks.ts';
import { changeTaints, updateVersions } from './steps/managed.ts';
import { awaitNewcomers } from './steps/new-nodes.ts';
import { adjustSize, dropSurplus, finishSize } from './steps/resize.ts';
import { checkAwsAuth, closeRetiring, retire } from './steps/retire.ts';
import { advanceRoll } from './steps/roll.ts';
import { versionAt } from './versions.ts';
import {
  changesNodes,
  disturbed,
  drainsNodes,
  type GroupWork,
  isGroup,
  isPaused,
  planGroup,
  planWork,
  type Work,
} from './work.ts';

/** How long AWS may take to show what Terraform has just made. */
const VISIBLE_WITHIN_MS = 2 * 60_000;
/** Auto Scaling throttles writes at a few a second. */
const WRITES = { concurrency: 4 };

export async function runSettle(wanted: Wanted, ports: Ports): Promise<void> {
  const cluster = await ports.cloud.cluster();
  if (!cluster || cluster.arn !== wanted.cluster.arn) {
    const seen = cluster?.arn ?? 'no such cluster';
    throw new EksmithError(
      'refused',
      `Terraform manages ${wanted.cluster.arn}, but eksmith's AWS identity sees ${seen}.`,
    );
  }
  const run = new Run(ports, cluster, wanted.owner);
  try {
    await settle(run, wanted);
  } finally {
    await run.close();
  }
}

async function settle(run: Run, wanted: Wanted): Promise<void> {
  const { all, live } = await readSteady(run, wanted);
  let work = planWork(wanted, live);
  if (work.refusals.length > 0) throw new EksmithError('refused', work.refusals.join('\n'));
  await checkAwsAuth(run, work, all);
  if (drainsNodes(work))
    work = planWork(wanted, { ...live, reluctance: reluctance((await run.link()).view, live.groups) });
  for (const each of work.groups) await undoReverted(run, each);
  const blockers = run.view ? preflight(run.view, work).blockers : [];
  if (blockers.length > 0) throw stuck('No node was drained, because:', blockers, 'blocked');

  await pMap(work.groups, (each) => prepare(run, each), WRITES);
  await avoidStaleNodes(run, work);
  const replan = async ({ wanted: group, group: stale }: GroupWork): Promise<GroupWork> => {
    const current = await run.refresh(stale);
    return planGroup(wanted, group, current, [], { ...live, reluctance: run.view && reluctance(run.view, [current]) });
  };
  const newcomers = drainsNodes(work) ? await awaitNewcomers(run, work.groups) : [];
  const changing = work.groups.filter((each) => changesNodes(each) || each.launchFrom || newcomers.includes(each));
  if (work.retiring.length > 0) {
    // The groups that stay take their final form first: the retiring pods may need that, and then move only once.
    const reshaped = changing.filter(
      (each) =>
        each.update ||
        each.stale.length + each.taints.add.length > 0 ||
        (each.surplus.length > 0 && !newcomers.includes(each)),
    );
    if (reshaped.length > 0) await closeRetiring(run, work);
    for (const each of reshaped) await converge(run, each, replan, work.groups);
    await retire(run, work, newcomers);
  }
  for (const each of changing) await converge(run, each, replan, work.groups);

  // A managed group's new nodes may have come from a template version with older tags.
  const launched = await Promise.all(changing.filter(changesNodes).map(({ group }) => run.refresh(group)));
  if (launched.length > 0)
    await pMap(planWork(wanted, await read(run, wanted, launched)).groups, (each) => tag(run, each), WRITES);
  const unsettled = work.groups.filter(({ group }) => group.autoScalingGroup && !(MARKS.settled in group.tags));
  await pMap(unsettled, ({ group }) => run.cloud.tagGroup(group, { set: { [MARKS.settled]: 'true' } }), WRITES);
}

function read(run: Run, wanted: Wanted, groups: LiveGroup[]): Promise<Live> {
  return readLive(
    run.cloud,
    groups,
    wanted.groups.map(({ template }) => template.id),
  );
}

/** Waits until AWS shows all that is wanted, and EKS has finished any update that an earlier run began. */
async function readSteady(run: Run, wanted: Wanted): Promise<{ all: LiveGroup[]; live: Live }> {
  const started = run.now();
  for (let attempt = 0; ; attempt++) {
    const all = await run.cloud.groups();
    const ours = all.filter(
      (group) => group.owner === wanted.owner || wanted.groups.some((each) => isGroup(each, group)),
    );
    if (isPaused(ours)) throw pausedError();
    const busy = ours.filter(({ status }) => status === 'updating').map(({ name }) => name);
    if (busy.length > 0) {
      if (attempt % 12 === 0) run.say(`Waiting for EKS to finish with ${busy.join(', ')}`);
    } else {
      const live = await read(run, wanted, ours);
      const missing = wanted.groups.find(
        (each) =>
          !ours.some((group) => isGroup(each, group)) ||
          !versionAt(live, { id: each.template.id, version: each.template.latest }),
      );
      if (!missing) return { all, live };
      if (run.now() - started > VISIBLE_WITHIN_MS) {
        throw new EksmithError(
          'aws',
          `AWS doesn't show the group ${missing.name}, or its launch template. Plan and apply again.`,
        );
      }
    }
    await run.rest(Math.min(500 * 2 ** attempt, 5000));
    await run.checkpoint();
  }
}

/** A group that was retiring or rolling, and now is not, gets its nodes back before anything can fail. */
async function undoReverted(run: Run, work: GroupWork): Promise<void> {
  const { group, predecessors } = work;
  if (!(MARKS.busy in group.tags)) return;
  await resumeOurs(run, group, 'Launch');
  if (predecessors.length > 0) return;
  const going = disturbed(work);
  await (going.length > 0 ? unmarkNodes(run, group, work.update ? [] : going) : release(run, group));
}

async function tag(run: Run, { group, tags }: GroupWork): Promise<void> {
  if (tags.group) await run.cloud.tagGroup(group, tags.group);
  for (const edit of tags.resources) await run.cloud.tagResources(edit.ids, edit);
}

/** All that takes no node away. A group that must roll keeps launching proven nodes until its turn, unless it grows. */
async function prepare(run: Run, work: GroupWork): Promise<void> {
  const { wanted, group, launchFrom, stale, size, taints } = work;
  await tag(run, work);
  if (launchFrom && (stale.length === 0 || size.desired > group.size.desired))
    await run.cloud.launchFrom(group, launchFrom, wanted.instanceTypes, wanted.purchase);
  if (taints.remove.length > 0 && taints.add.length === 0) await run.cloud.setTaints(group, taints);
  await adjustSize(run, work);
}

/** Evicted pods should not land on a node whose own turn is still to come. */
async function avoidStaleNodes(run: Run, { groups }: Work): Promise<void> {
  for (const { group, update, stale, surplus } of groups) {
    const nodes = run.view?.nodesOf(update ? group.instances : [...stale, ...surplus]) ?? [];
    if (nodes.length === 0) continue;
    await claim(run, group, []);
    await run.mark(
      nodes.filter(({ unschedulable }) => !unschedulable),
      'stale',
    );
  }
}

/** Brings one group in line. Each step starts from a fresh reading, as a rerun would. */
async function converge(
  run: Run,
  first: GroupWork,
  replan: (work: GroupWork) => Promise<GroupWork>,
  groups: GroupWork[],
): Promise<void> {
  await run.checkpoint();
  let work = await replan(first);
  const current = (): GroupWork[] => groups.map((each) => (each === first ? work : each));
  const shrink = async (): Promise<void> => {
    for (; work.surplus.length > 0; work = await replan(work)) await dropSurplus(run, work, current());
  };
  await shrink();
  if (work.taints.add.length + work.taints.remove.length > 0) await changeTaints(run, work, current());
  if (work.launchFrom)
    await run.cloud.launchFrom(work.group, work.launchFrom, work.wanted.instanceTypes, work.wanted.purchase);
  if (work.update) await updateVersions(run, work, work.update);
  for (work = await replan(work); work.stale.length > 0; work = await replan(work)) {
    await run.checkpoint();
    await advanceRoll(run, work, current());
  }
  await shrink();
  await finishSize(run, work);
  if (MARKS.updating in work.group.tags && !work.wanted.hold)
    await run.cloud.tagGroup(work.group, { remove: [MARKS.updating] });
  await release(run, work.group);
}
