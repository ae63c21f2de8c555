// Replaces stale instances by surging, draining and terminating: self-managed groups, and any group's recycling.
import { EksmithError } from '../../errors.ts';
import { countOf } from '../../spec/fields.ts';
import { plural } from '../../words.ts';
import { isDraining } from '../drain/node-marks.ts';
import { reluctance } from '../drain/preflight.ts';
import type { View } from '../drain/view.ts';
import type { Instance, LiveGroup } from '../live.ts';
import type { Run } from '../run-context.ts';
import { balancedChoice, cheapestFirst, surgeOf, zoneShortfall } from '../sizes.ts';
import type { GroupWork } from '../work.ts';
import { claim, surge } from './group-marks.ts';
import { awaitNodes, isWorking, makeRoom } from './new-nodes.ts';
import { drainAndTerminate } from './resize.ts';

/** Takes a roll one step further. The caller reads the group again, and calls again while any instance is stale. */
export async function advanceRoll(run: Run, work: GroupWork, groups: GroupWork[]): Promise<void> {
  const { wanted, group, stale, rollout } = work;
  const { view } = await run.link();
  const { base, extra } = surgeOf(group);
  await claim(run, group, ['AZRebalance']);

  // What an abandoned roll launched and never got working is given back first.
  const broken = cheapestFirst(stale, newestFirst(stale))
    .filter((instance) => !isWorking(view, instance))
    .slice(0, extra);
  const old = new Set(stale);
  const fresh = group.instances.filter((instance) => !old.has(instance));
  if (broken.length > 0 && (fresh.length === 0 || broken.length === stale.length)) {
    return drainAndTerminate(run, work, broken, { awaitsReplacements: false, decrements: broken.length });
  }

  const proven = fresh.some((instance) => isWorking(view, instance));
  const needed = Math.min(stale.length, countOf(rollout.maxSurge, base), proven ? stale.length : 1);
  if (extra < needed) {
    run.say(
      `${wanted.key}: ${proven ? `adding ${plural(needed - extra, 'node')}` : 'proving one new node'}, ${stale.length} to replace`,
    );
    await surge(run, wanted, group, base, needed);
  }
  const grown = await awaitNewNodes(run, work, view, proven);
  if (!proven && needed > 0 && grown.instances.length > stale.length) return;

  const standingBy = Math.min(surgeOf(grown).extra, Math.max(needed, 1));
  const batch = chooseBatch(
    view,
    grown,
    stale,
    proven ? Math.max(1, standingBy + countOf(rollout.maxUnavailable, base)) : 1,
  );
  const covered = batch.length <= standingBy;
  if (covered)
    await makeRoom(run, {
      victims: batch.map(({ id }) => ({ id, rollout })),
      groups,
      launching: [{ work, old: stale }],
    });
  const chosen = new Set(batch);
  await run.mark(view.nodesOf(stale.filter((instance) => !chosen.has(instance))), 'stale');
  const current = await run.refresh(group);
  // Auto Scaling replaces an instance in the emptiest zone. The surplus is then taken from the fullest.
  const relaunched = batch.length === stale.length ? zoneShortfall(current, batch) : 0;
  const decrements = Math.min(surgeOf(current).extra, batch.length - relaunched);
  await drainAndTerminate(run, work, batch, { awaitsReplacements: covered, decrements });
  if (decrements < batch.length) await awaitNewNodes(run, work, view, proven);
  run.say(`${wanted.key}: replaced ${plural(batch.length, 'node')}, ${stale.length - batch.length} to go`);
}

async function awaitNewNodes(run: Run, work: GroupWork, view: View, proven: boolean): Promise<LiveGroup> {
  try {
    return await awaitNodes(run, work, work.stale);
  } catch (error) {
    if (!proven && error instanceof EksmithError && error.code === 'timeout') await launchAsBefore(run, work, view);
    throw error;
  }
}

function newestFirst(instances: Instance[]): Map<string, number> {
  return new Map(instances.map(({ id, template }) => [id, -(template?.version ?? 0)]));
}

/** Nodes that an earlier run began to drain come first, so that their pods don't move twice. */
function chooseBatch(view: View, group: LiveGroup, stale: Instance[], count: number): Instance[] {
  const begun = new Set(stale.filter((instance) => view.nodesOf([instance]).some(isDraining)).slice(0, count));
  const begunIds = new Set([...begun].map(({ id }) => id));
  const others = cheapestFirst(
    stale.filter((instance) => !begun.has(instance)),
    reluctance(view, [group]),
  );
  return [
    ...begun,
    ...balancedChoice(
      group.instances.filter(({ id }) => !begunIds.has(id)),
      others,
      count - begun.size,
    ),
  ];
}

/** Until the next apply, whatever the group launches by itself should be a node that works. */
async function launchAsBefore(run: Run, { group, stale }: GroupWork, view: View): Promise<void> {
  const working = stale.filter((instance) => isWorking(view, instance));
  const template = working[0]?.template;
  if (group.managed || !template) return;
  const types = working.every(({ type }) => group.instanceTypes.includes(type))
    ? group.instanceTypes
    : working.map(({ type }) => type);
  await run.cloud.launchFrom(group, template, [...new Set(types)]);
}
