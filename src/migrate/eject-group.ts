// Gives a group's resource the values that settle has looked after, as they are now.
import type { Group } from '../spec/resolve.ts';
import { type Address, attribute } from '../terraform/document.ts';
import { type Body, isObject, type Value } from '../terraform/expression.ts';
import type { PlannedObject } from '../terraform/plan-json.ts';
import type { BlockSchema } from '../terraform/provider-schema.ts';
import { blockSettings } from './kept-settings.ts';

export function liveGroup(
  group: Group,
  body: Body,
  { type, before = {} }: PlannedObject,
  schema: BlockSchema,
  objects: PlannedObject[],
): Body {
  const { ignore_changes, ...lifecycle } = body.lifecycle as Body;
  const live = blockSettings(type, before, schema, true);
  const settled = (ignore_changes as string[]).map((path) => path.replace(/\[.*/, ''));
  const result: Body = { ...body, lifecycle };
  for (const name of settled) result[name] = withTemplateReferences(live[name], objects);

  if (group.type === 'managed') {
    // EKS reports these for a custom image too, but refuses to be given them.
    if (before.ami_type === 'CUSTOM') Object.assign(result, { version: undefined, release_version: undefined });
    if (result.launch_template) result.disk_size = undefined;
    if (group.size.autoscaled) lifecycle.ignore_changes = ['scaling_config[0].desired_size'];
    return result;
  }
  if (group.size.autoscaled) result.desired_capacity = undefined;
  const configuration = inRoot(objects, 'aws_launch_configuration', result.launch_configuration);
  if (configuration) result.launch_configuration = attribute(configuration.address as Address, 'name');
  return result;
}

function inRoot(objects: PlannedObject[], type: string, id: unknown): PlannedObject | undefined {
  return objects.find((object) => !object.module && object.type === type && object.before?.id === id);
}

/** A group follows its template only if it runs the newest version. A held or pinned one may not. */
function withTemplateReferences(value: Value, objects: PlannedObject[]): Value {
  if (Array.isArray(value)) return value.map((item) => withTemplateReferences(item, objects));
  if (!isObject(value)) return value;
  const block = value as Body;
  const key = 'launch_template_id' in block ? 'launch_template_id' : 'id';
  const template = block[key] ? inRoot(objects, 'aws_launch_template', block[key]) : undefined;
  if (!template)
    return Object.fromEntries(
      Object.entries(block).map(([name, item]) => [name, withTemplateReferences(item, objects)]),
    );
  const address = template.address as Address;
  const newest = block.version === String(template.before?.latest_version);
  return {
    [key]: attribute(address, 'id'),
    version: newest ? attribute(address, 'latest_version') : block.version,
  };
}
