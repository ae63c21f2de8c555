import { EksmithError } from '../errors.ts';
import { type Cloud, readLive } from './cloud.ts';
import type { Wanted } from './input.ts';
import { changesNodes, isGroup, planWork } from './work.ts';

export async function runSettle(wanted: Wanted, cloud: Cloud): Promise<void> {
  const cluster = await cloud.cluster();
  if (cluster?.arn !== wanted.cluster.arn) {
    throw new EksmithError(
      'refused',
      `Terraform manages ${wanted.cluster.arn}, but eksmith's AWS identity sees ${cluster?.arn ?? 'no such cluster'}.`,
    );
  }
  const ours = (await cloud.groups()).filter(
    (group) => group.owner === wanted.owner || wanted.groups.some((each) => isGroup(each, group)),
  );
  const work = planWork(
    wanted,
    await readLive(
      cloud,
      ours,
      wanted.groups.map(({ template }) => template.id),
    ),
  );
  if (work.retiring.length > 0 || work.groups.some(changesNodes)) {
    throw new EksmithError('refused', 'This change would disturb nodes, and settle does not drain. Revert the edit.');
  }
  for (const { group, wanted: each, tags, launchFrom } of work.groups) {
    if (launchFrom) await cloud.launchFrom(group, launchFrom, each.instanceTypes);
    if (tags.group) await cloud.tagGroup(group, tags.group);
    for (const edit of tags.resources) await cloud.tagResources(edit.ids, edit);
  }
}
