import { stringify } from 'yaml';
import { type Network, REGION, VERSION } from './account.ts';

export const DISK = { before: 50, after: 80 };

/** Half managed and half self-managed, with one node each. The benchmark's one edit is the first group's disk. */
export function clusterFile(name: string, groups: number, network: Network, firstDisk = DISK.before): string {
  const nodeGroups = Array.from({ length: groups }, (_, index) => [
    `g${index}`,
    {
      type: index % 2 === 0 ? 'managed' : 'self-managed',
      instanceTypes: ['m6i.large'],
      size: 1,
      disk: { size: index === 0 ? firstDisk : DISK.before },
    },
  ]);
  return stringify({ name, region: REGION, version: VERSION, network, nodeGroups: Object.fromEntries(nodeGroups) });
}
