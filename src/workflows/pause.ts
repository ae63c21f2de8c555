import { EksmithError } from '../errors.ts';
import { MARKS } from '../settle/marks.ts';
import { type LiveOptions, liveCluster, ownedGroups } from './live.ts';
import { awsOf, openProject } from './project.ts';

/** Stops a running settle at its next safe step, and makes later ones fail at once. */
export function pause(options: LiveOptions = {}): Promise<{ paused: boolean }> {
  return setPaused(true, options);
}

export function resume(options: LiveOptions = {}): Promise<{ paused: boolean }> {
  return setPaused(false, options);
}

/** The mark is on every group, so that it outlasts any one of them. */
async function setPaused(paused: boolean, options: LiveOptions): Promise<{ paused: boolean }> {
  const project = await openProject(options);
  const aws = await awsOf(project);
  await liveCluster(project, aws, options);
  const { owner, groups } = await ownedGroups(project, aws, options);
  const taggable = groups.filter(({ autoScalingGroup }) => autoScalingGroup);
  if (paused && taggable.length === 0)
    throw new EksmithError('refused', `${project.cluster.name} has no groups of this file to pause.`);
  const edit = paused
    ? { set: { [MARKS.owner]: owner, [MARKS.paused]: new Date().toISOString() } }
    : { remove: [MARKS.paused] };
  for (const group of taggable) if (paused !== MARKS.paused in group.tags) await aws.cloud.tagGroup(group, edit);
  return { paused };
}
