import * as z from 'zod';
import type { Ref } from '../terraform/expression.ts';
import { orRef } from './fields.ts';
import { providerShapes } from './provider.generated.ts';

/** An attribute's type as the provider's schema gives it. A block that can't repeat is an object. */
export type Shape = 'string' | 'number' | 'bool' | 'map' | readonly [Shape] | { readonly [name: string]: Shape };

type Scalars = { string: string; number: number; bool: boolean; map: Record<string, string | Ref> };
type Attribute<S> = S extends 'string'
  ? string | boolean | Ref
  : S extends keyof Scalars
    ? Scalars[S] | Ref
    : S extends readonly [infer Item]
      ? Item extends string
        ? Attribute<Item>[] | Ref
        : Attribute<Item>[]
      : { -readonly [Name in keyof S]?: Attribute<S[Name]> | null };

export type ResourceType = keyof typeof providerShapes;
export type Overrides<Type extends ResourceType> = Attribute<(typeof providerShapes)[Type]>;

// The provider declares some switches as strings, so that they can be left unset.
const SCALARS = {
  string: orRef(z.union([z.string(), z.boolean()])),
  number: orRef(z.number()),
  bool: orRef(z.boolean()),
  map: orRef(z.record(z.string(), orRef(z.string()))),
};

function schemaOf(shape: Shape): z.ZodType {
  if (typeof shape === 'string') return SCALARS[shape];
  if (Array.isArray(shape)) {
    const list = z.array(schemaOf(shape[0]));
    return typeof shape[0] === 'string' ? orRef(list) : list;
  }
  return z.strictObject(
    Object.fromEntries(Object.entries(shape).map(([name, inner]) => [name, schemaOf(inner).nullish()])),
  );
}

/** Built on first use: most files have no overrides, and these schemas are the largest. */
export function overridesOf<Type extends ResourceType>(
  type: Type,
): z.ZodOptional<z.ZodType<Overrides<Type>, Overrides<Type>>> {
  return z
    .lazy(() => schemaOf(providerShapes[type]))
    .meta({ id: type })
    .optional()
    .describe(`Attributes of \`${type}\`, merged last. Maps merge, lists replace, and null removes.`) as never;
}

const SETTLED = 'settle sets it, so that Terraform never rolls or shrinks a group';
const NAMED = 'names are generated, so that a replacement can run beside the group that it replaces';
const COMMON = { id: 'AWS sets it', region: 'set `region`', tags: 'set `tags`', tags_all: 'set `tags`' };

/** Attributes that can't be overridden, each with the reason. */
export const RESERVED_ATTRIBUTES: Record<string, Record<string, string>> = {
  cluster: { ...COMMON, name: 'set `name`', version: 'set `version`' },
  launchTemplate: {
    ...COMMON,
    name: NAMED,
    name_prefix: NAMED,
    image_id: 'set `image.id`',
    user_data: 'set `bootScript`, `kubelet` or `settings`',
    instance_type: 'set `instanceTypes`',
    instance_requirements: 'set `instanceTypes`',
    tag_specifications: 'set `tags`',
    description: 'the provider plans the wrong template version when it changes',
    default_version: 'set `launchTemplateVersion`',
    maintenance_options: 'the provider does not send changes to it',
  },
  nodeGroup: {
    ...COMMON,
    cluster_name: 'set `name`',
    node_group_name: NAMED,
    node_group_name_prefix: NAMED,
    scaling_config: `${SETTLED}; set \`size\``,
    launch_template: `${SETTLED}; set \`launchTemplateVersion\``,
    version: `${SETTLED}; set \`version\``,
    release_version: `${SETTLED}; run \`eksmith update --to\``,
    taint: `${SETTLED}; set \`taints\``,
    force_update_version: `${SETTLED}; set \`rollout.deleteAfterTimeout\``,
    ami_type: 'set `image`',
    capacity_type: 'set `capacity`',
    instance_types: 'set `instanceTypes`',
    subnet_ids: 'set `subnetIds`',
    node_role_arn: 'set `role`',
    disk_size: 'EKS refuses it beside a launch template; set `disk.size`',
    remote_access: 'EKS refuses it beside a launch template; set `overrides.launchTemplate.key_name`',
  },
  autoScalingGroup: {
    ...COMMON,
    name: NAMED,
    name_prefix: NAMED,
    min_size: `${SETTLED}; set \`size\``,
    max_size: `${SETTLED}; set \`size\``,
    desired_capacity: `${SETTLED}; set \`size\``,
    desired_capacity_type: 'sizes count nodes',
    launch_template: `${SETTLED}; set \`launchTemplateVersion\``,
    launch_configuration: 'groups run on a launch template',
    'mixed_instances_policy.launch_template': `${SETTLED}; set \`instanceTypes\``,
    suspended_processes: SETTLED,
    tag: `${SETTLED}; set \`tags\``,
    instance_refresh: 'it replaces nodes without draining them; run `eksmith roll`',
    vpc_zone_identifier: 'set `subnetIds`',
    availability_zones: 'set `zones`',
    warm_pool: 'its instances would join the cluster while they warm; set `warmPool`',
  },
};
