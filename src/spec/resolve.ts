import { type ResolvedAddon, resolveAddons } from './addons.ts';
import type { Disk, GroupInput, Taint } from './group-schema.ts';
import { FAMILIES, type ImageFamily, type ImageLine } from './images.ts';
import { hardwareOf } from './instance-types.ts';
import { merge } from './merge.ts';
import type { RolloutInput } from './rollout.ts';
import type { ClusterInput } from './schema.ts';

export interface Size {
  min: number;
  max: number;
  initial: number;
  /** Whether an autoscaler owns the count. */
  autoscaled: boolean;
  discovery?: false;
}

type Defaulted = 'type' | 'instanceTypes' | 'capacity' | 'version' | 'labels' | 'tags' | 'hold' | 'rollout';

/** A group with `nodeDefaults` and eksmith's defaults applied. */
export interface Group extends Omit<GroupInput, Defaulted | 'size'>, Required<Pick<GroupInput, Defaulted>> {
  key: string;
  size: Size;
  image: NonNullable<GroupInput['image']> & { family: ImageFamily };
  disk: Disk & Required<Pick<Disk, 'size' | 'device'>>;
  taints: Taint[];
  /** The settings that the group itself gives, without those from `nodeDefaults`. */
  ownRollout: RolloutInput;
}

export interface Cluster
  extends Omit<ClusterInput, 'nodeGroups' | 'addons' | 'tags'>,
    Required<Pick<ClusterInput, 'tags'>> {
  /** With the default ones, and without those that are turned off. */
  addons: Record<string, ResolvedAddon>;
  addonsOff: string[];
  partition: string;
  /** Sorted by key. */
  groups: Group[];
}

const PARTITIONS: Record<string, string> = {
  'cn-': 'aws-cn',
  'us-gov-': 'aws-us-gov',
  'us-iso-': 'aws-iso',
  'us-isob-': 'aws-iso-b',
  'eu-isoe-': 'aws-iso-e',
  'us-isof-': 'aws-iso-f',
  'eusc-': 'aws-eusc',
};

export function resolve({ nodeGroups = {}, ...input }: ClusterInput): Cluster {
  const groups = Object.keys(nodeGroups)
    .sort()
    .map((key) => resolveGroup(key, nodeGroups[key] ?? {}, input));
  return {
    ...input,
    partition: Object.entries(PARTITIONS).find(([prefix]) => input.region.startsWith(prefix))?.[1] ?? 'aws',
    tags: input.tags ?? {},
    addons: resolveAddons(input, groups),
    addonsOff: Object.keys(input.addons ?? {}).filter((name) => input.addons?.[name] === false),
    groups,
  };
}

function resolveGroup(key: string, own: GroupInput, cluster: ClusterInput): Group {
  const group: GroupInput = merge(cluster.nodeDefaults ?? {}, own);
  const family = group.image?.family ?? 'al2023';
  return {
    ...group,
    key,
    type: group.type ?? 'managed',
    instanceTypes: group.instanceTypes ?? [],
    capacity: group.capacity ?? 'on-demand',
    version: group.version ?? cluster.version,
    size: resolveSize(group.size ?? 2),
    image: { ...group.image, family },
    disk: merge({ size: 50, device: FAMILIES[family].device }, group.disk ?? {}),
    labels: group.labels ?? {},
    taints: (group.taints ?? []).toSorted((a, b) => (`${a.key}:${a.effect}` < `${b.key}:${b.effect}` ? -1 : 1)),
    tags: group.tags ?? {},
    hold: group.hold ?? false,
    rollout: group.rollout ?? {},
    ownRollout: own.rollout ?? {},
  };
}

/** A range that lacks an end gets NaN there, which the rules report. */
function resolveSize(size: NonNullable<GroupInput['size']>): Size {
  if (typeof size === 'number') return { min: size, max: size, initial: size, autoscaled: false };
  const { min = Number.NaN, max = Number.NaN, initial = min } = size;
  return { min, max, initial, autoscaled: true, ...(size.discovery === false && { discovery: false }) };
}

/** The line of AWS's images that a group runs, unless it has a custom image. */
export function imageLineOf({ image, instanceTypes, version }: Group): ImageLine | undefined {
  if (image.id) return undefined;
  const hardware = hardwareOf(instanceTypes[0] ?? '');
  return {
    family: image.family,
    architecture: hardware.architecture,
    variant: FAMILIES[image.family].variant(hardware, image),
    version,
  };
}
