// What a group was compiled from and to, in brief. The gate keeps the last one that was applied in full, so a
// plan can give its reasons in the user's own words. It is stored in state: a field's meaning must not change.

import type { WantedGroup } from '../settle/input.ts';
import { withoutGroupLabel } from '../settle/versions.ts';
import { lacksTemplate } from '../spec/adoption.ts';
import { FAMILIES } from '../spec/images.ts';
import type { Group } from '../spec/resolve.ts';
import { formatTaint } from '../spec/taints.ts';
import { type Body, isObject, isRef, stableJson, type Value } from '../terraform/expression.ts';
import { digest, groupAddresses } from './addresses.ts';
import type { Context } from './context.ts';
import { lockedImage } from './launch-template.ts';
import { looksUpSubnets } from './subnets.ts';
import { fixedTraits } from './traits.ts';
import { wantedSettings } from './wanted.ts';

export interface Snapshot {
  settings: Omit<WantedGroup, 'name' | 'template' | 'labels' | 'hints'>;
  /** The group's resolved fields as text, by path. */
  facts: Record<string, string>;
  /** A digest of each attribute of the launch template, and of the group's resource. */
  template: Record<string, string>;
  group: Record<string, string>;
}

/** Stands before the digest of a value that may hold a secret. */
export const HIDDEN = 'sha256:';

const SECRET = /^(bootScript|settings|kubelet\.(config|flags))\b/;
const SETS = [
  'subnet_ids',
  'vpc_zone_identifier',
  'vpc_security_group_ids',
  'target_group_arns',
  'subnetIds',
  'securityGroupIds',
  'targetGroupArns',
  'zones',
];

export function snapshotOf(context: Context, group: Group): Snapshot {
  const { labels: _, hints: __, ...settings } = wantedSettings(context, group);
  const addresses = groupAddresses(group);
  const body = (address: keyof typeof addresses): Body => context.document.blocks.get(addresses[address]) ?? {};
  const { instances_distribution: mix } = (body('group').mixed_instances_policy ?? {}) as Body;
  // Settle sets these from `settings`, and the name follows from the other attributes.
  const { ignore_changes: settled } = body('group').lifecycle as { ignore_changes: string[] };
  const left = [...settled, 'launch_template', 'name_prefix', 'node_group_name_prefix', 'lifecycle', 'depends_on'];
  const digests = (attributes: Body): Record<string, string> =>
    Object.fromEntries(
      Object.entries(attributes)
        .filter(([, value]) => value !== undefined)
        .map(([name, value]) => [name, digest(anonymous(stableJson(unordered(name, value)), group.key))]),
    );
  const without = (attributes: Body): Body =>
    Object.fromEntries(Object.entries(attributes).filter(([name]) => !left.includes(name)));
  return {
    settings: { ...settings, rollout: group.rollout },
    facts: factsOf(context, group),
    template: digests(without(body('template'))),
    group: digests({
      ...without(body('group')),
      'mixed_instances_policy.instances_distribution': mix,
      launch_template: lacksTemplate(group) || undefined,
      ...nameInputs(context, group),
    }),
  };
}

/** What gives a group a new name, and so replaces it, but shows in none of its other attributes. */
function nameInputs(context: Context, group: Group): Body {
  const candidates = unordered('subnetIds', group.subnetIds ?? context.cluster.network.subnetIds) as Value;
  const inputs = { ...fixedTraits(group), ...(looksUpSubnets(context, group) && { candidates }) };
  const attribute = group.type === 'managed' ? 'node_group_name_prefix' : 'name_prefix';
  return Object.keys(inputs).length > 0 ? { [attribute]: inputs } : {};
}

/** A rename changes addresses and one label, and no node. */
function anonymous(text: string, key: string): string {
  return withoutGroupLabel(text).replaceAll(`eksmith_group_${key}_`, '');
}

function unordered(name: string, value: unknown): unknown {
  return SETS.includes(name) && Array.isArray(value)
    ? value.toSorted((a, b) => (asText(a) < asText(b) ? -1 : 1))
    : value;
}

function asText(value: unknown): string {
  if (isRef(value)) return value.$ref;
  if (Array.isArray(value)) return value.map(asText).join(', ');
  return isObject(value) ? stableJson(value) : String(value);
}

function factsOf(context: Context, group: Group): Record<string, string> {
  const { name, region, network, tags } = context.cluster;
  const { key: _, renamedFrom: __, ownRollout: ___, size, disk, ...fields } = group;
  const facts: Record<string, string> = {};
  const add = (path: string, value: unknown): void => {
    if (isObject(value) && !isRef(value)) {
      for (const [field, item] of Object.entries(value)) add(path ? `${path}.${field}` : field, item);
    } else if (value !== undefined && asText(value) !== '') {
      facts[path] = SECRET.test(path) ? HIDDEN + digest(stableJson(value)) : asText(unordered(path, value));
    }
  };
  add('', {
    ...fields,
    name,
    region,
    network: {
      cidr: network.cidr,
      vpcId: network.vpcId,
      ipFamily: network.ipFamily === 'ipv4' ? undefined : network.ipFamily,
      serviceCidr: network.serviceCidr,
      zones: group.subnetIds || group.zones ? undefined : network.zones?.toSorted(),
    },
    subnetIds: group.subnetIds ?? network.subnetIds,
    size: size.autoscaled ? { min: size.min, max: size.max } : size.min,
    disk: { ...disk, device: disk.device === FAMILIES[group.image.family].device ? undefined : disk.device },
    taints: group.taints.map(formatTaint),
    tags: { ...tags, ...group.tags },
    'image release': lockedImage(context, group)?.release,
  });
  return facts;
}
