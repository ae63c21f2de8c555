// Changes that can't be made safely. Each message says what to do instead.
import { minorOf } from '../spec/fields.ts';
import { MAX_SKEW } from '../spec/group-rules.ts';
import type { WantedGroup } from './input.ts';
import type { Details, Live, LiveGroup } from './live.ts';
import { runningVersion, versionAt, wantedTemplate } from './versions.ts';

export function heldReplacement(key: string): string {
  return `${key} is held, and this edit needs a new group. Lift the hold, or revert the edit.`;
}

export function templateRefusals(wanted: WantedGroup, group: LiveGroup, details: Details): string[] {
  const { key, hold, pinnedVersion, template } = wanted;
  if (!hold && !pinnedVersion) return [];
  const choice = hold ? group.template : wantedTemplate(wanted);
  const kept = versionAt(details, choice);
  if (!kept)
    return hold ? [] : [`${key} has no launch template version ${pinnedVersion}. The newest is ${template.latest}.`];
  // What another template uses is its owner's to keep.
  if (choice?.id !== template.id) return [];
  const newest = versionAt(details, { id: template.id, version: template.latest });
  const dropped = kept.uses.filter((used) => newest && !newest.uses.includes(used));
  if (dropped.length === 0) return [];
  const lift = hold ? 'lift the hold' : 'remove launchTemplateVersion';
  return [
    `${key} stays on template version ${choice?.version}, which uses ${dropped.join(' and ')}, but the file no longer does. Put that back, or ${lift}.`,
  ];
}

export function skippedVersion(from: string, to: string): string[] {
  if (Math.abs(minorOf(to) - minorOf(from)) <= 1) return [];
  return [
    `The cluster runs ${from}, and EKS moves one minor version at a time, so it can't go to ${to}. Apply each version in turn.`,
  ];
}

/** The control plane moves before any node. */
export function upgradeRefusals(from: string, to: string, live: Live): string[] {
  const skipped = skippedVersion(from, to);
  if (from === to || skipped.length > 0) return skipped;
  return live.groups.flatMap((group) => {
    const version = runningVersion(group, live);
    const behind = version ? minorOf(to) - minorOf(version) : 0;
    const name = group.key ?? group.name;
    if (behind < 0)
      return [`${name} runs ${version}, which is newer than ${to}. Roll it back first, with its own version field.`];
    if (behind <= MAX_SKEW) return [];
    return [
      `${name} runs ${version}, and the version skew to ${to} would be over ${MAX_SKEW} minor versions. Lift any hold and roll it first.`,
    ];
  });
}

export function ungatedDeletion(group: string): string {
  const remedy = 'Keep it as it is until an apply has succeeded, or run `eksmith destroy` to start afresh.';
  return `${group} would be deleted without a drain, because no apply has succeeded yet. ${remedy}`;
}

/** Until a settle has succeeded, nothing makes Terraform wait for a drain. */
export function ungatedRefusals(leaving: LiveGroup[]): string[] {
  const working = leaving.filter(({ status, instances }) => status !== 'failed' && instances.length > 0);
  return working.map(({ key, name }) => ungatedDeletion(key ?? name));
}
