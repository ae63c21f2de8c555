// Translates what a group launches from: a template, or a launch configuration read as one.
import { METADATA_OPTIONS } from '../../compile/launch-template.ts';
import type { Disk, GroupInput } from '../../spec/group-schema.ts';
import { FAMILIES, type ImageFamily } from '../../spec/images.ts';
import { RESERVED_ATTRIBUTES } from '../../spec/overrides.ts';
import type { StateObject } from '../../terraform/state.ts';
import { type Attributes, beyond, type Context, compact, type Note, omit, read, unless } from './attributes.ts';
import { vpcOf } from './cluster.ts';

export type Template = Attributes<'aws_launch_template'>;
type Mapping = NonNullable<Template['block_device_mappings']>[number];

/** What eksmith's template has, or EC2 assumes. */
const USUAL = {
  metadata_options: METADATA_OPTIONS,
  placement: { tenancy: 'default' },
};

const TRANSLATED = [
  ...Object.keys(RESERVED_ATTRIBUTES.launchTemplate ?? {}),
  ...['block_device_mappings', 'vpc_security_group_ids', 'iam_instance_profile', 'instance_market_options'],
  'update_default_version',
];

const ROOT = 'root';

export function asTemplate({ type, attributes: old }: StateObject): Template {
  if (type === 'aws_launch_template') return read(type, old);
  const blocks = (name: string): Record<string, unknown>[] => (old[name] ?? []) as Record<string, unknown>[];
  const mappings = [...blocks('root_block_device'), ...blocks('ebs_block_device')].map((ebs) => ({
    device_name: ebs.device_name ?? ROOT,
    ebs,
  }));
  return read('aws_launch_template', {
    ...old,
    user_data: old.user_data_base64,
    ebs_optimized: old.ebs_optimized ? 'true' : undefined,
    monitoring: { enabled: old.enable_monitoring },
    iam_instance_profile: { name: old.iam_instance_profile },
    vpc_security_group_ids: old.security_groups,
    network_interfaces: [
      { associate_public_ip_address: String(!!old.associate_public_ip_address), delete_on_termination: 'true' },
    ],
    placement: { tenancy: old.placement_tenancy },
    instance_market_options: old.spot_price ? { market_type: 'spot', spot_options: { max_price: old.spot_price } } : {},
    block_device_mappings: [...mappings, ...blocks('ephemeral_block_device')],
  });
}

export function securityGroupsOf(context: Context, template: Template): GroupInput {
  const ids = template.network_interfaces?.[0]?.security_groups ?? template.vpc_security_group_ids;
  if (!ids) return {};
  const primary = vpcOf(context).cluster_security_group_id ?? '';
  const own = ids.filter((id) => id !== primary).map((id) => context.names.refer(id));
  return { securityGroupIds: unless(own, []), clusterSecurityGroup: unless(ids.includes(primary), true) };
}

export function templateOverrides({ names }: Context, template: Template, types: string[], note: Note): unknown {
  for (const name of ['instance_requirements', 'maintenance_options'] as const) {
    if (template[name]) note(`${name} has no field, and is left out: ${JSON.stringify(template[name])}`);
  }
  const [first] = template.network_interfaces ?? [];
  const rest = {
    ...omit(template, TRANSLATED),
    metadata_options: { http_tokens: 'optional', ...template.metadata_options },
    // The module sets it on every template, but only burstable types have credits.
    credit_specification: types.some((type) => /^t\d/.test(type)) ? template.credit_specification : undefined,
    network_interfaces: template.network_interfaces?.map((card) => ({
      ...card,
      security_groups: unless(card.security_groups, first?.security_groups),
    })),
  };
  return beyond(rest, USUAL, names);
}

export function disksOf(context: Context, template: Template, family: ImageFamily, note: Note): GroupInput {
  const { device, minDisk } = FAMILIES[family];
  const system = family === 'bottlerocket' ? '/dev/xvda' : device;
  // Without a mapping, a node has the disk of its image.
  let disk: Disk = { size: minDisk };
  const volumes: NonNullable<GroupInput['volumes']> = {};
  for (const mapping of template.block_device_mappings ?? []) {
    const name = mapping.device_name === ROOT ? system : (mapping.device_name ?? '');
    const size = mapping.ebs?.volume_size;
    if (name === device) disk = { size: size || minDisk, ...volumeOf(context, mapping, note) };
    else if (size && name !== system) volumes[name] = { size, ...volumeOf(context, mapping, note) };
    else note(`this block device has no field, and is left out: ${JSON.stringify(mapping)}`);
  }
  return { disk: compact({ ...disk, size: unless(disk.size, 50) }), volumes: compact(volumes) };
}

function volumeOf({ names }: Context, { device_name, ebs = {} }: Mapping, note: Note): Omit<Disk, 'size' | 'device'> {
  const { volume_type: type = 'gp3', iops = 0, throughput = 0, snapshot_id } = ebs;
  const was = [
    unless(type, 'gp3'),
    String(ebs.encrypted) !== 'true' && 'not set to be encrypted',
    String(ebs.delete_on_termination) === 'false' && 'kept after its node',
    snapshot_id && `made from ${snapshot_id}`,
  ].filter(Boolean);
  if (was.length > 0)
    note(`its ${device_name} volume is ${was.join(', ')}. Once the hold is lifted, new nodes get encrypted gp3.`);
  return {
    iops: iops > 3000 ? iops : undefined,
    throughput: throughput > 125 ? throughput : undefined,
    kmsKeyArn: names.refer(ebs.kms_key_id),
  };
}
