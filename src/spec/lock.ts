import * as z from 'zod';
import type { ImageLine } from './images.ts';
import { type Cluster, imageLineOf } from './resolve.ts';

/** Unknown keys are kept, so that a rewrite loses nothing. */
export const lockSchema = z.looseObject({
  format: z.literal(1),
  /** By image key. A release has the same name in every region, and an id in each. */
  images: z.record(z.string(), z.object({ release: z.string(), ids: z.record(z.string(), z.string()) })).default({}),
  /** Add-on versions, by add-on key. */
  addons: z.record(z.string(), z.string()).default({}),
  /** The zones of a VPC that eksmith makes, by region. */
  zones: z.record(z.string(), z.array(z.string())).default({}),
  /** From `migrate` until it is known to be applied: a fingerprint of each adopted group. */
  migrated: z.record(z.string(), z.string()).optional(),
});

export type Lock = z.infer<typeof lockSchema>;

export function emptyLock(): Lock {
  return { format: 1, images: {}, addons: {}, zones: {} };
}

export function imageKey({ family, architecture, variant, version }: ImageLine): string {
  return `${family}/${architecture}/${variant}/${version}`;
}

export function addonKey(name: string, version: string): string {
  return `${name}/${version}`;
}

/** The entries that a cluster reads from its lock. */
export interface LockNeeds {
  images: Map<string, ImageLine>;
  /** Add-on names, by add-on key. */
  addons: Map<string, string>;
  zones: boolean;
}

export function lockNeeds(cluster: Cluster): LockNeeds {
  const lines = cluster.groups.flatMap((group) => imageLineOf(group) ?? []);
  const addons = Object.keys(cluster.addons).filter((name) => !cluster.addons[name]?.version);
  return {
    images: new Map(lines.map((line) => [imageKey(line), line])),
    addons: new Map(addons.map((name) => [addonKey(name, cluster.version), name])),
    zones: !!cluster.network.cidr && !cluster.network.zones,
  };
}

export function missingEntries(cluster: Cluster, lock: Lock): LockNeeds {
  const { images, addons, zones } = lockNeeds(cluster);
  return {
    images: new Map([...images].filter(([key]) => !lock.images[key]?.ids[cluster.region])),
    addons: new Map([...addons].filter(([key]) => !lock.addons[key])),
    zones: zones && !lock.zones[cluster.region],
  };
}

export function isEmpty({ images, addons, zones }: LockNeeds): boolean {
  return images.size === 0 && addons.size === 0 && !zones;
}
