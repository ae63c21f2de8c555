// A lower count would let Auto Scaling choose the victims, so it only ever falls by terminating a drained instance.
import { plural } from '../../words.ts';
import { drain } from '../drain/drain.ts';
import type { Capacity, LiveGroup } from '../live.ts';
import { MARKS } from '../marks.ts';
import type { Run } from '../run-context.ts';
import { surgeOf } from '../sizes.ts';
import type { GroupWork } from '../work.ts';
import { claim, recordSurge } from './group-marks.ts';
import { awaitNodes, makeRoom } from './new-nodes.ts';

const LAUNCH_LIMIT_MS = 60_000;

/** An autoscaler may move the count at any time, so it is sent only when it has to change. */
async function setSize(run: Run, group: LiveGroup, { min, max, desired }: Capacity): Promise<void> {
  if (group.size.min === min && group.size.max === max && group.size.desired === desired) return;
  await run.cloud.resize(group, { min, max, desired: desired === group.size.desired ? undefined : desired });
}

/** Moves as far towards the wanted size as takes no node away. */
export async function adjustSize(run: Run, { wanted, group, size }: GroupWork): Promise<void> {
  const { base, extra } = surgeOf(group);
  const launched = Math.min(group.size.desired, group.instances.length);
  const desired = Math.max(size.desired + extra, launched);
  if (extra > 0 && base !== desired - extra) await recordSurge(run, group, desired - extra, extra);
  if (size.desired > base) run.say(`${wanted.key}: growing to ${plural(size.desired, 'node')}`);
  await setSize(run, group, { min: size.min, max: Math.max(size.max, desired), desired });
  if (extra > 0) await awaitLaunches(run, group);
}

/** An earlier run's surge may be about to launch. If the count fell just then, Auto Scaling would choose what goes. */
async function awaitLaunches(run: Run, first: LiveGroup): Promise<void> {
  let group = first;
  const poll = async (): Promise<void> => {
    group = await run.refresh(group);
  };
  await run.until(() => group.instances.length >= group.size.desired, { timeoutMs: LAUNCH_LIMIT_MS, poll });
}

export async function dropSurplus(run: Run, work: GroupWork, groups: GroupWork[]): Promise<void> {
  const { wanted, group, surplus, rollout } = work;
  const victims = surplus.map(({ id }) => ({ id, rollout }));
  // At the end of a roll, the node that stays in a surplus one's place may still be starting.
  if (surgeOf(group).extra > 0 && work.stale.length === 0) await awaitNodes(run, work, surplus);
  await makeRoom(run, { victims, groups, launching: [] });
  await claim(run, group, ['AZRebalance']);
  await drainAndTerminate(run, work, surplus, { awaitsReplacements: true, decrements: surplus.length });
  run.say(`${wanted.key}: terminated ${plural(surplus.length, 'surplus node')}`);
}

async function renewSurge(run: Run, stale: LiveGroup): Promise<LiveGroup> {
  const group = await run.refresh(stale);
  const { base, extra } = surgeOf(group);
  if (MARKS.surge in group.tags) await recordSurge(run, group, base, extra);
  return group;
}

/** The first `decrements` instances lower the count. Auto Scaling replaces the others. */
export async function drainAndTerminate(
  run: Run,
  { wanted, group, rollout }: GroupWork,
  instances: { id: string }[],
  options: { awaitsReplacements: boolean; decrements: number },
): Promise<void> {
  const left = new Map(instances.map(({ id }) => [id, { id, rollout }]));
  let { decrements } = options;
  const terminate = async (ids: string[]): Promise<void> => {
    // With the record brought up to date, each decrement uses up one of the surge and none of an autoscaler's nodes.
    const current = await renewSurge(run, group);
    let room = Math.min(decrements, current.size.desired - current.size.min);
    const present = new Set(current.instances.map(({ id }) => id));
    for (const id of ids) {
      left.delete(id);
      if (!present.has(id)) continue;
      await run.terminate(current, id, { decrement: room-- > 0 });
      decrements--;
    }
    // Otherwise the next node that an autoscaler adds would pass for surge.
    await renewSurge(run, group);
  };
  await drain(run, {
    subject: wanted.key,
    victims: async () => [...left.values()],
    terminate: (id) => terminate([id]),
    awaitsReplacements: options.awaitsReplacements,
  });
  await terminate([...left.keys()]);
}

/** For a group with no surplus left. */
export async function finishSize(run: Run, { group, size }: GroupWork): Promise<void> {
  await setSize(run, group, size);
  if (MARKS.surge in group.tags) await run.cloud.tagGroup(group, { remove: [MARKS.surge] });
}
