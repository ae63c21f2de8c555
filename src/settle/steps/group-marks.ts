// What settle does to a group while it works on it. Each is written on the group first, so a rerun can undo it.
import type { WantedGroup } from '../input.ts';
import type { LiveGroup } from '../live.ts';
import { MARKS } from '../marks.ts';
import type { Run } from '../run-context.ts';

function suspendedByUs({ tags }: LiveGroup): string[] {
  return tags[MARKS.busy]?.split(' ').filter(Boolean) ?? [];
}

/** Says that a group's nodes may carry our marks, and suspends those processes that nobody else has. */
export async function claim(run: Run, stale: LiveGroup, processes: string[]): Promise<void> {
  const group = await run.refresh(stale);
  const running = processes.filter((name) => !group.suspended.includes(name));
  const record = [...new Set([...suspendedByUs(group), ...running])].join(' ');
  if (record !== group.tags[MARKS.busy]) await run.cloud.tagGroup(group, { set: { [MARKS.busy]: record } });
  await run.cloud.suspend(group, running);
}

/** Takes our marks off a group's nodes, but for those in `keep`. */
export async function unmarkNodes(run: Run, group: LiveGroup, keep: { id: string }[] = []): Promise<void> {
  const ids = new Set(group.instances.map(({ id }) => id));
  for (const { id } of keep) ids.delete(id);
  if (ids.size === 0) return;
  const nodes = await (await run.link()).kubernetes.nodes();
  await run.mark(
    nodes.filter(({ instanceId = '' }) => ids.has(instanceId)),
    'none',
  );
}

export async function resumeOurs(run: Run, group: LiveGroup, only?: string): Promise<void> {
  await run.cloud.resume(
    group,
    suspendedByUs(group).filter((name) => group.suspended.includes(name) && (!only || name === only)),
  );
}

/** Undoes all that `claim` allowed. */
export async function release(run: Run, group: LiveGroup): Promise<void> {
  if (!(MARKS.busy in group.tags)) return;
  await unmarkNodes(run, group);
  await resumeOurs(run, group);
  await run.cloud.tagGroup(group, { remove: [MARKS.busy] });
}

export async function recordSurge(run: Run, group: LiveGroup, base: number, extra: number): Promise<void> {
  const record = `${base}+${extra}`;
  if (group.tags[MARKS.surge] !== record) await run.cloud.tagGroup(group, { set: { [MARKS.surge]: record } });
}

/** Has a group run `extra` nodes above `base`, and above its maximum if need be. */
export async function surge(
  run: Run,
  wanted: WantedGroup,
  group: LiveGroup,
  base: number,
  extra: number,
): Promise<void> {
  await recordSurge(run, group, base, extra);
  const desired = base + extra;
  await run.cloud.resize(group, { min: group.size.min, max: Math.max(wanted.size.max, desired), desired });
}
