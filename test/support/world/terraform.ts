// What Terraform does before settle: it makes template versions and new groups, and leaves existing groups alone.
import type { Tags, WantedGroup } from '../../../src/settle/input.ts';
import { MARKS } from '../../../src/settle/marks.ts';
import type { Fleet, Version } from './fleet.ts';

export interface GroupSpec
  extends Partial<Pick<WantedGroup, 'type' | 'hold' | 'pinnedVersion' | 'taints' | 'rollout' | 'labels' | 'version'>> {
  key: string;
  /** A fixed size, or an autoscaler's limits. */
  size: number | [min: number, max: number];
  /** Another image is another template version. */
  image?: string;
  /** Another generation is another group, which replaces this one. */
  generation?: number;
  zones?: string[];
  tags?: Tags;
  profile?: string;
}

function declareTemplate(fleet: Fleet, id: string, spec: GroupSpec): number {
  const { key, image = 'old', tags = {}, profile = 'node', type } = spec;
  const [labels, taints] = [{ group: key, ...spec.labels }, type === 'managed' ? [] : (spec.taints ?? [])];
  const userData = JSON.stringify([labels, taints]);
  const version: Version = {
    data: `${image} ${profile}`,
    userData,
    imageId: image,
    tags,
    uses: [profile],
    labels,
    taints,
  };
  const versions = fleet.templates.get(id) ?? new Map();
  if (JSON.stringify(versions.get(versions.size)) !== JSON.stringify(version)) versions.set(versions.size + 1, version);
  fleet.templates.set(id, versions);
  return versions.size;
}

export function declare(fleet: Fleet, owner: string, spec: GroupSpec): WantedGroup {
  const { key, type = 'self-managed', generation = 1, taints = [], version = '1.34', size } = spec;
  const [min, max] = typeof size === 'number' ? [size, size] : size;
  const [name, id, release] = [`${key}-${generation}`, `lt-${key}`, `${version}.0-1`];
  const latest = declareTemplate(fleet, id, spec);
  const instanceTypes = ['m7i.2xlarge'];
  if (!fleet.groups.has(name)) {
    const managed =
      type === 'managed' ? { version, release, taints, roleArn: 'role', ownTemplateVersion: 1 } : undefined;
    const group = {
      ...{ type, name, key, owner, instanceTypes, managed },
      autoScalingGroup: name,
      status: 'active' as const,
      size: { min, max: Math.max(max, managed ? 1 : 0), desired: min },
      zones: spec.zones ?? ['a', 'b'],
      template: { id, version: latest },
      tags: { [MARKS.owner]: owner },
      propagated: [],
      suspended: managed ? [] : ['AZRebalance'],
      instances: new Map(),
    };
    fleet.groups.set(name, group);
    fleet.nudge(group);
  }
  return {
    ...{ key, type, name, version, release, taints, instanceTypes },
    template: { id, latest },
    pinnedVersion: spec.pinnedVersion,
    hold: spec.hold ?? false,
    size: { min, max, autoscaled: typeof size !== 'number' },
    labels: { group: key, ...spec.labels },
    hints: {},
    rollout: spec.rollout ?? {},
  };
}
