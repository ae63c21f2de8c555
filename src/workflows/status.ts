import type { Aws } from '../aws/index.ts';
import { wantedSettings } from '../compile/wanted.ts';
import { readLive } from '../settle/cloud.ts';
import type { WantedGroup } from '../settle/input.ts';
import type { LiveGroup } from '../settle/live.ts';
import { MARKS } from '../settle/marks.ts';
import { type GroupStatus, statusOf } from '../settle/status.ts';
import { newestVersion } from '../settle/versions.ts';
import { hasKey, isPaused, planWork } from '../settle/work.ts';
import { prerequisitesOf } from '../spec/adoption.ts';
import { imageKey, lockNeeds } from '../spec/lock.ts';
import { type Cluster, type Group, imageLineOf } from '../spec/resolve.ts';
import { NAME_SUFFIX_LENGTH } from '../terraform/names.ts';
import { type LiveOptions, liveCluster, ownedGroups } from './live.ts';
import { completeLock } from './pins.ts';
import { awsOf, openProject } from './project.ts';

export interface Status {
  name: string;
  version: string;
  paused: boolean;
  groups: Record<string, GroupStatus>;
  /** Keys that have no group yet. */
  absent: string[];
  /** Groups that the next apply drains. */
  retiring: { name: string; nodes: number }[];
}

/** What each group runs, beside what it could. It asks only AWS, so it takes no lock. */
export async function status(options: LiveOptions = {}): Promise<Status> {
  const project = await openProject(options);
  const { cluster, lock } = project;
  const aws = await awsOf(project);
  const [{ version }, { owner, groups }, releases] = await Promise.all([
    liveCluster(project, aws, options),
    ownedGroups(project, aws, options),
    newestReleases(cluster, aws),
    completeLock(lock, { cluster, catalogue: aws.catalogue }),
  ]);
  const live = await readLive(aws.cloud, groups);
  const wanted = cluster.groups.flatMap((group): WantedGroup[] => {
    const running = newestOf(group, groups);
    if (!running) return [];
    // An adopted group may still launch from a template that isn't ours.
    const versions = [...(live.templates.get(running.template?.id ?? '')?.values() ?? [])];
    const id = (versions.some(({ tags }) => MARKS.group in tags) && running.template?.id) || '';
    const latest = newestVersion(live, id);
    return [{ ...wantedSettings(project, group), hold: false, name: running.name, template: { id, latest } }];
  });
  const work = planWork({ protocol: 0, owner, cluster, rollout: {}, groups: wanted }, live);
  const statuses = cluster.groups.flatMap((group) => {
    const each = work.groups.find((other) => other.wanted.key === group.key);
    const line = imageLineOf(group);
    const facts = {
      hold: group.hold,
      prerequisites: prerequisitesOf(group),
      controlPlane: version,
      newestRelease: line && releases.get(imageKey(line)),
    };
    return each ? [[group.key, statusOf(each, live, facts)] as const] : [];
  });
  return {
    name: cluster.name,
    version,
    paused: isPaused(groups),
    groups: Object.fromEntries(statuses),
    absent: cluster.groups.map(({ key }) => key).filter((key) => !wanted.some((each) => each.key === key)),
    retiring: work.retiring.map(({ group }) => ({ name: group.name, nodes: group.instances.length })),
  };
}

/** During a replacement, two groups have one key. */
function newestOf(group: Group, groups: LiveGroup[]): LiveGroup | undefined {
  const made = ({ name }: LiveGroup): string => /^\d{14}/.exec(name.slice(-NAME_SUFFIX_LENGTH))?.input ?? '';
  return groups
    .filter((each) => hasKey(group, each) && each.type === group.type)
    .sort((a, b) => made(b).localeCompare(made(a)))[0];
}

async function newestReleases(cluster: Cluster, aws: Aws): Promise<Map<string, string | undefined>> {
  const lines = [...lockNeeds(cluster).images];
  return new Map(
    await Promise.all(lines.map(async ([key, line]) => [key, (await aws.catalogue.image(line))?.release] as const)),
  );
}
