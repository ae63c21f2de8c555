// Works back from a resource's state to the settings that plan no change.
import { type Body, isObject, type Value } from '../terraform/expression.ts';
import type { AttributeSchema, BlockSchema } from '../terraform/provider-schema.ts';
import type { StateObject } from '../terraform/state.ts';

type Attributes = Record<string, unknown>;

/** Left out, these would not come out as false, 0 or empty. */
const SET_EVEN_IF_BLANK = new Set([
  'aws_autoscaling_group.desired_capacity',
  'aws_autoscaling_group.on_demand_percentage_above_base_capacity',
  'aws_autoscaling_schedule.desired_capacity',
  'aws_autoscaling_schedule.max_size',
  'aws_autoscaling_schedule.min_size',
  'aws_kms_key.is_enabled',
  'aws_launch_configuration.delete_on_termination',
  'aws_launch_configuration.enable_monitoring',
  'aws_security_group.description',
]);

/** What the provider fills in is written only if a person would have set it. The rest may belong to another resource. */
const CHOSEN = new Set([
  'addon_version',
  'ami_type',
  'associate_public_ip_address',
  'capacity_type',
  'configuration_values',
  'description',
  'ebs_optimized',
  'instance_types',
  'key_name',
  'kubernetes_groups',
  'multi_region',
  'name',
  'name_prefix',
  'node_group_name',
  'node_group_name_prefix',
  'partition_count',
  'policy',
  'recurrence',
  'source_security_group_id',
  'thumbprint_list',
  'time_zone',
  'user_name',
  'vpc_id',
  'vpc_zone_identifier',
]);

function isBlank(value: unknown): boolean {
  return !value || (typeof value === 'object' && Object.keys(value).length === 0);
}

export function isNodeEntry({ type, attributes }: StateObject): boolean {
  return type === 'aws_eks_access_entry' && attributes.type !== 'STANDARD';
}

/** The state, less what the provider records but would refuse or misread as a setting. */
function settable(object: StateObject): Attributes {
  const { id: _id, tags_all: _tags, region: _region, ...attributes } = object.attributes;
  if (attributes.name_prefix) attributes.name = null;
  if (attributes.node_group_name_prefix) attributes.node_group_name = null;
  if (attributes.self) attributes.source_security_group_id = null;
  if (isNodeEntry(object)) return { ...attributes, kubernetes_groups: null, user_name: null };
  // The state has only a hash of it.
  if (object.type === 'aws_launch_configuration') return { ...attributes, user_data: null };
  if (object.type === 'aws_iam_openid_connect_provider')
    return { ...attributes, url: String(attributes.url).replace(/^(https:\/\/)?/, 'https://') };
  return attributes;
}

function isWritten(type: string, name: string, schema: AttributeSchema, value: unknown, filledIn: boolean): boolean {
  if (value === null || value === undefined) return false;
  if (schema.required || SET_EVEN_IF_BLANK.has(`${type}.${name}`)) return true;
  if (!schema.optional || schema.deprecated || isBlank(value)) return false;
  return !schema.computed || filledIn || CHOSEN.has(name);
}

/** With `filledIn`, all that the provider fills in is written too, as it always is in nested blocks. */
export function blockSettings(type: string, state: Attributes, schema: BlockSchema, filledIn: boolean): Body {
  const body: Body = {};
  for (const [name, attribute] of Object.entries(schema.attributes ?? {})) {
    if (isWritten(type, name, attribute, state[name], filledIn)) body[name] = state[name] as Value;
  }
  // A launch template is named by one or the other.
  if (body.id) delete body.name;
  if (body.launch_template_id) delete body.launch_template_name;
  for (const [name, { block, min_items }] of Object.entries(schema.block_types ?? {})) {
    if (block.deprecated) continue;
    const items = [state[name]].flat().filter(isObject);
    const written = items.map((item) => blockSettings(type, item, block, true));
    body[name] = written.filter((item) => min_items || !isBlank(item));
    if (isBlank(body[name])) delete body[name];
  }
  return body;
}

/** Its name comes first and its tags last, as people write them. */
export function keptSettings(object: StateObject, schema: BlockSchema): Body {
  const { name, name_prefix, tags, ...rest } = blockSettings(object.type, settable(object), schema, false);
  return { name, name_prefix, ...rest, tags };
}
