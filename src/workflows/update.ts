import { dirname } from 'node:path';
import { EksmithError } from '../errors.ts';
import { findFile } from '../project/load.ts';
import { LOCK_FILE, readLock, writeLock } from '../project/lock-file.ts';
import { imageKey, type Lock, type LockNeeds, lockNeeds } from '../spec/lock.ts';
import { type Cluster, imageLineOf } from '../spec/resolve.ts';
import type { Options } from './host.ts';
import { completeLock, pinAddon, pinImage } from './pins.ts';
import { awsOf, openProject } from './project.ts';
import { synthesise } from './synth.ts';

export interface UpdateOptions extends Options {
  /** `images`, `addons`, an image family, an add-on or a key of the lock. Default: everything. */
  target?: string;
  /** The release or version to go to, in place of the newest. */
  to?: string;
  /** Another cluster's folder, whose lock is followed. */
  from?: string;
  dryRun?: boolean;
}

export interface Move {
  entry: string;
  from: string | null;
  to: string;
  /** The groups that run this image. */
  groups: string[];
}

export interface Updated {
  moves: Move[];
  /** Entries that stay, because the other cluster has none of that name. */
  unmatched: string[];
}

/** Moves the lock, which is the only way that an image or add-on changes. Nodes follow at the next apply. */
export async function update(options: UpdateOptions = {}): Promise<Updated> {
  const project = await openProject(options);
  const { cluster, lock: before } = project;
  const { images, addons } = chosenEntries(cluster, options);
  const other = options.from ? await readLock(dirname(findFile(options.from))) : undefined;
  const [old, theirs] = [versionsIn(before), other && versionsIn(other)];
  const keys = [...images.keys(), ...addons.keys()];
  const unmatched = keys.filter((key) => theirs && !theirs[key]);
  if (theirs && unmatched.length === keys.length) {
    throw new EksmithError('invalid-input', `${options.from}/${LOCK_FILE} pins none of ${keys.join(', ')}.`);
  }

  const lock = structuredClone(before);
  const source = { cluster, catalogue: (await awsOf(project)).catalogue };
  const goal = (key: string): string | undefined => theirs?.[key] ?? options.to;
  await Promise.all([
    ...[...images].map(([key, line]) => unmatched.includes(key) || pinImage(lock, source, line, goal(key))),
    ...[...addons].map(([key, name]) => unmatched.includes(key) || pinAddon(lock, source, key, name, goal(key))),
  ]);
  await completeLock(lock, source);
  if (!options.target && !other) prune(lock, lockNeeds(cluster));
  if (!options.dryRun) {
    await writeLock(project.folder, lock);
    await synthesise({ ...project, lock }, options);
  }
  const moves = Object.entries(versionsIn(lock))
    .filter(([entry, to]) => old[entry] !== to)
    .map(([entry, to]) => ({ entry, from: old[entry] ?? null, to, groups: groupsOn(cluster, entry) }));
  return { moves: moves.sort((a, b) => a.entry.localeCompare(b.entry)), unmatched };
}

function chosenEntries(cluster: Cluster, { target, to, from }: UpdateOptions): Omit<LockNeeds, 'zones'> {
  const needs = lockNeeds(cluster);
  const pick = <Value>(kind: string, entries: Map<string, Value>): Map<string, Value> =>
    new Map([...entries].filter(([key]) => !target || target === kind || `${key}/`.startsWith(`${target}/`)));
  const namesIn = (...maps: Map<string, unknown>[]): string[] => [
    ...new Set(maps.flatMap((map) => [...map.keys()].map((key) => key.split('/')[0] ?? ''))),
  ];
  const chosen = { images: pick('images', needs.images), addons: pick('addons', needs.addons) };
  const names = namesIn(chosen.images, chosen.addons);
  const choices = `Choose one of ${namesIn(needs.images, needs.addons).join(', ')}.`;
  if (target && names.length === 0)
    throw new EksmithError('invalid-input', `The lock pins nothing called ${target}. ${choices}`);
  if (to && from) throw new EksmithError('invalid-input', 'Give --to or --from, not both.');
  if (to && names.length > 1)
    throw new EksmithError('invalid-input', `--to moves one image family or add-on. ${choices}`);
  return chosen;
}

function versionsIn({ images, addons }: Lock): Record<string, string> {
  return { ...Object.fromEntries(Object.entries(images).map(([key, { release }]) => [key, release])), ...addons };
}

function groupsOn({ groups }: Cluster, entry: string): string[] {
  return groups.flatMap((group) => {
    const line = imageLineOf(group);
    return line && imageKey(line) === entry ? [group.key] : [];
  });
}

/** Only a full update forgets entries, so that reverting an edit finds the release that its nodes still run. */
function prune(lock: Lock, needs: LockNeeds): void {
  for (const kind of ['images', 'addons'] as const) {
    for (const key of Object.keys(lock[kind])) if (!needs[kind].has(key)) delete lock[kind][key];
  }
}
