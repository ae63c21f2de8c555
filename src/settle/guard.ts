// The step before any cluster or group changes. It refuses what settle would come too late to stop.
import { EksmithError } from '../errors.ts';
import { NAME_SUFFIX_LENGTH } from '../terraform/names.ts';
import { type Cloud, readLive } from './cloud.ts';
import type { Intended, IntendedGroup } from './input.ts';
import type { LiveGroup } from './live.ts';
import { MARKS } from './marks.ts';
import { heldReplacement, ungatedRefusals, upgradeRefusals } from './refusals.ts';
import { hasKey } from './work.ts';

export async function runGuard(intended: Intended, cloud: Cloud): Promise<void> {
  const cluster = await cloud.cluster();
  if (!cluster) return;
  const ours = (await cloud.groups()).filter(({ owner, status }) => owner === intended.owner && status !== 'deleting');
  const leaving = ours.filter((group) => !intended.groups.some((each) => keeps(each, group)));
  const upgrading = cluster.version !== intended.cluster.version;
  const gated = ours.some(({ tags }) => MARKS.settled in tags);
  const refusals = [
    ...intended.groups
      .filter((each) => each.hold && leaving.some((group) => hasKey(each, group)))
      .map(({ key }) => heldReplacement(key)),
    ...(upgrading ? upgradeRefusals(cluster.version, intended.cluster.version, await readLive(cloud, ours)) : []),
    ...(gated ? [] : ungatedRefusals(leaving)),
  ];
  if (refusals.length > 0) throw new EksmithError('refused', refusals.join('\n'));
}

function keeps(intended: IntendedGroup, group: LiveGroup): boolean {
  return (
    hasKey(intended, group) &&
    intended.type === group.type &&
    (!intended.prefix || intended.prefix === group.name.slice(0, -NAME_SUFFIX_LENGTH)) &&
    intended.roleArn === group.managed?.roleArn
  );
}
