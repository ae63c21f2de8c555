// Addresses and physical names. Changing one replaces people's resources, so golden files pin them.
import { createHash } from 'node:crypto';
import type { Group } from '../spec/resolve.ts';
import type { Address } from '../terraform/document.ts';
import { NAME_SUFFIX_LENGTH } from '../terraform/names.ts';

export function digest(text: string, length = 8): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}

/** An address of ours. A part that can't stand in a name as it is gets a digest, so that two never collide. */
export function address(type: string, ...parts: string[]): Address {
  const safe = (part: string): string =>
    /^[\w-]+$/.test(part) ? part : `${part.replace(/[^\w-]+/g, '_').slice(-40)}_${digest(part, 6)}`;
  return `${type}.${['eksmith', ...parts.map(safe)].join('_')}`;
}

export const CLUSTER = address('aws_eks_cluster');
export const OWNER = address('terraform_data', 'owner');
export const GUARD = address('terraform_data', 'guard');
export const SETTLE = address('terraform_data', 'settle');
export const GATE = address('terraform_data', 'gate');

export const GROUP_RESOURCES = { managed: 'aws_eks_node_group', 'self-managed': 'aws_autoscaling_group' } as const;

export function groupAddresses({
  key,
  type,
}: Pick<Group, 'key' | 'type'>): Record<'group' | 'template' | 'origin', Address> {
  return {
    group: address(GROUP_RESOURCES[type], key),
    template: address('aws_launch_template', key),
    origin: address('terraform_data', 'origin', key),
  };
}

/** A prefix that leaves room for the provider's suffix within a name of `limit` characters. */
export function namePrefix(limit: number, ...parts: string[]): string {
  return `${parts.join('-').slice(0, limit - NAME_SUFFIX_LENGTH - 1)}-`;
}
