// Until a migration has been applied there is no gate, so nothing would make Terraform wait for a drain.
import { digest } from '../compile/addresses.ts';
import type { Cluster } from '../spec/resolve.ts';
import { stableJson } from '../terraform/expression.ts';

/** For each group, a digest of all that could delete, replace or shrink it. The lock keeps these until that apply. */
export function fingerprints({ groups, network }: Cluster): Record<string, string> {
  const entries = groups.map((group) => {
    const { type, hold, adopted, capacity, instanceTypes, size, image, role, zones, efa, warmPool, targetGroupArns } =
      group;
    const shape = [
      type,
      hold,
      adopted,
      capacity,
      instanceTypes,
      size,
      image,
      role,
      zones,
      efa,
      warmPool,
      targetGroupArns,
    ];
    return [
      group.key,
      digest(stableJson([shape, group.subnetIds ?? network.subnetIds, group.overrides?.autoScalingGroup])),
    ];
  });
  return Object.fromEntries(entries);
}

export function editedSince(migrated: Record<string, string>, cluster: Cluster): string[] {
  const now = fingerprints(cluster);
  return Object.keys(migrated).filter((key) => now[key] !== migrated[key]);
}
