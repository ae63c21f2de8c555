import { stableJson } from '../terraform/expression.ts';
import type { TagEdit } from './cloud.ts';
import type { Tags, WantedGroup } from './input.ts';
import type { Details, LiveGroup } from './live.ts';
import { AUTOSCALER_TAG, MARKS } from './marks.ts';

export interface TagWork {
  group?: TagEdit & { propagate: string[] };
  resources: (TagEdit & { ids: string[] })[];
}

function edit(current: Tags, wanted: Tags, wasOurs: (key: string, value: string) => boolean): Required<TagEdit> {
  return {
    set: Object.fromEntries(Object.entries(wanted).filter(([key, value]) => current[key] !== value)),
    remove: Object.entries(current).flatMap(([key, value]) =>
      !Object.hasOwn(wanted, key) && wasOurs(key, value) ? [key] : [],
    ),
  };
}

function changesSomething({ set, remove }: Required<TagEdit>): boolean {
  return Object.keys(set).length + remove.length > 0;
}

/**
 * Tags that Terraform can't reach. Every tag that the file ever gave is in some version of the template,
 * so that history tells a tag of ours that should go from someone else's, which stays.
 */
export function tagWork(wanted: WantedGroup, group: LiveGroup, details: Details, owner: string): TagWork {
  const versions = details.templates.get(wanted.template.id);
  const tags = versions?.get(wanted.template.latest)?.tags;
  if (!tags) return { resources: [] };
  const history = new Set(
    [...versions.values()].flatMap((version) => Object.entries(version.tags).map((pair) => pair.join('\0'))),
  );
  const wasOurs = (key: string, value: string): boolean =>
    history.has(`${key}\0${value}`) && !key.startsWith('kubernetes.io/cluster/');

  const batches = new Map<string, TagWork['resources'][number]>();
  for (const [id, current] of group.instances.flatMap(({ id }) => [...(details.machines.get(id)?.tags ?? [])])) {
    const change = edit(current, tags, wasOurs);
    if (!changesSomething(change)) continue;
    const key = stableJson(change);
    if (!batches.has(key)) batches.set(key, { ...change, ids: [] });
    batches.get(key)?.ids.push(id);
  }

  const rollout = Object.entries(wanted.rollout).map(([name, value]) => `${name}=${value}`);
  const marks = { [MARKS.owner]: owner, ...(rollout.length > 0 && { [MARKS.rollout]: rollout.sort().join(' ') }) };
  // EKS puts the discovery tags on every managed group's Auto Scaling group, and they stay its own.
  const ourHints = wanted.type === 'managed' ? `${AUTOSCALER_TAG}node-template/` : AUTOSCALER_TAG;
  const hints = Object.fromEntries(Object.entries(wanted.hints).filter(([key]) => key.startsWith(ourHints)));
  const change = edit(
    group.tags,
    { ...tags, ...hints, ...marks },
    (key, value) => wasOurs(key, value) || key.startsWith(ourHints) || key === MARKS.rollout,
  );
  for (const [key, value] of Object.entries(tags)) if (!group.propagated.includes(key)) change.set[key] = value;
  return {
    group: group.autoScalingGroup && changesSomething(change) ? { ...change, propagate: Object.keys(tags) } : undefined,
    resources: [...batches.values()],
  };
}
