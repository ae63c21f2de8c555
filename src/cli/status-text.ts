import type { GroupStatus } from '../settle/status.ts';
import { plural } from '../words.ts';
import type { Status } from '../workflows/status.ts';
import { table } from './text.ts';

function beside(running: (string | number | null)[], newest: string | number | null): string {
  const text = running.map((each) => each ?? 'none').join(', ') || 'unknown';
  return newest === null || text === String(newest) ? text : `${text} (newest ${newest})`;
}

function notes([key, group]: [string, GroupStatus]): string[] {
  const { hold, pending, mistagged, unfinished, release, staleNodes, prerequisites } = group;
  const lifting = `Lifting the hold replaces ${plural(staleNodes.length, 'node')}.`;
  const postponed = pending.length > 0 ? `postpones ${pending.join('; ')}. ${lifting}` : 'postpones nothing.';
  return [
    hold
      ? `${key} is held, which ${postponed}`
      : pending.length > 0 && `${key} changes at the next apply: ${pending.join('; ')}.`,
    ...prerequisites.map((step) => `  First: ${step}`),
    release.locked !== release.newest &&
      release.newest &&
      `${key} is locked to ${release.locked}. \`eksmith update\` moves it.`,
    mistagged.length > 0 &&
      `${key} has old tags on ${mistagged.slice(0, 5).join(', ')}${mistagged.length > 5 ? ' and more' : ''}. The next apply mends them.`,
    unfinished &&
      `${key} is part of the way through a change. An apply finishes it, or undoes it if the edit is reverted.`,
  ].filter((note) => typeof note === 'string');
}

export function statusLines({ name, version, paused, groups, absent, retiring }: Status): string[] {
  const rows = Object.entries(groups).map(([key, group]) => [
    key,
    group.type,
    String(group.nodes),
    String(group.staleNodes.length),
    beside(group.templateVersion.running, group.templateVersion.newest),
    beside(group.release.running, group.release.newest),
    beside([group.kubernetesVersion.running ?? 'unknown'], group.kubernetesVersion.newest),
  ]);
  return [
    `${name} runs Kubernetes ${version}.${paused ? ' Changes to nodes are paused.' : ''}`,
    ...table([['GROUP', 'TYPE', 'NODES', 'STALE', 'TEMPLATE', 'IMAGE', 'KUBERNETES'], ...rows]),
    ...Object.entries(groups).flatMap(notes),
    ...absent.map((key) => `${key} has not been created.`),
    ...retiring.map((group) => `${group.name} is retiring, with ${plural(group.nodes, 'node')}.`),
  ];
}
