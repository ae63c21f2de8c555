import type { Live } from './live.ts';
import { imagesOf, readImageName, runningVersion } from './versions.ts';
import { type GroupWork, isUnfinished } from './work.ts';

export interface GroupStatus {
  type: GroupWork['wanted']['type'];
  name: string;
  nodes: number;
  hold: boolean;
  /** Null stands for a launch configuration, or no template of ours. */
  templateVersion: { running: (number | null)[]; newest: number | null };
  /** `locked` is what the lock pins, and `newest` what AWS publishes. Both are null for a custom image. */
  release: { running: string[]; locked: string | null; newest: string | null };
  /** `newest` is the control plane's. */
  kubernetesVersion: { running: string | null; newest: string };
  /** Instances that the next apply replaces, or would without the hold. */
  staleNodes: string[];
  /** Instances, volumes and interfaces whose tags the next apply mends. */
  mistagged: string[];
  /** What the next apply changes on nodes or, with a hold, what that postpones. */
  pending: string[];
  /** What must change in the file before its hold can be lifted. */
  prerequisites: string[];
  /** Whether a settle stopped part of the way. */
  unfinished: boolean;
}

/** `work` is planned as if the group had no hold. */
export function statusOf(
  work: GroupWork,
  live: Live,
  facts: { hold: boolean; prerequisites: string[]; controlPlane: string; newestRelease?: string },
): GroupStatus {
  const { wanted, group, update, stale, differences, tags } = work;
  const sources = group.managed || group.instances.length === 0 ? [group] : group.instances;
  const versions = sources.map(({ template }) => (template?.id === wanted.template.id ? template.version : null));
  const releases = group.managed
    ? [group.managed.release]
    : imagesOf(group, live).map((id) => readImageName(live.images.get(id)).release ?? id);
  return {
    type: group.type,
    name: group.name,
    nodes: group.instances.length,
    hold: facts.hold,
    templateVersion: {
      running: [...new Set(versions)].sort((a, b) => (a ?? 0) - (b ?? 0)),
      newest: wanted.template.latest || null,
    },
    // An AL2023 image's name has only the date of its release.
    release: {
      running: releases.map((release) => (wanted.release?.endsWith(release) ? wanted.release : release)).sort(),
      locked: wanted.release ?? null,
      newest: facts.newestRelease ?? null,
    },
    kubernetesVersion: { running: runningVersion(group, live) ?? null, newest: facts.controlPlane },
    staleNodes: (update ? group.instances : stale).map(({ id }) => id),
    mistagged: tags.resources.flatMap(({ ids }) => ids),
    pending: wanted.template.id ? differences : ["moving to eksmith's launch template"],
    prerequisites: facts.prerequisites,
    unfinished: isUnfinished(group),
  };
}
