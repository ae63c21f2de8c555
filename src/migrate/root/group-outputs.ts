// The module's outputs about node groups. They go through `local.eksmith_groups`, so that a group can be removed.
import { groupAddresses } from '../../compile/addresses.ts';
import { type Body, expr, type Ref, ref, type Value } from '../../terraform/expression.ts';
import type { StateObject } from '../../terraform/state.ts';
import type { Names, Source } from '../source.ts';
import type { Translation } from '../types.ts';

export interface Adoption {
  source: Source;
  names: Names;
  translation: Translation;
  major: number;
}

const MANAGED = ref('local.eksmith_groups.eks_managed_node_groups');
const SELF_MANAGED = ref('local.eksmith_groups.self_managed_node_groups');

/** Fields of the module's groups that change as a group does, and that eksmith doesn't publish. */
export const LOST_FIELDS = [
  'launch_template_latest_version',
  'node_group_(?:status|labels|taints)',
  'autoscaling_group_(?:m.._size|desired_capacity|default_cooldown|health_check_\\w+|availability_zones|vpc_zone_identifier)',
];

/** An attribute of one of the module's resources, at its new address. */
export function attributeOf({ names, translation }: Adoption, object: StateObject, name?: string): Ref {
  const address = translation.modelled.get(object.address) ?? names.kept(object);
  return ref(name ? `${address}.${name}` : address);
}

/** The key in `module.eks.module.fargate_profile["key"]`. */
export function submoduleKey({ module }: StateObject): string {
  return JSON.parse(/\[("(?:[^"\\]|\\.)*")\]$/.exec(module)?.[1] ?? '""');
}

/** The outputs that a submodule takes from resources beside `owner`. */
export function neighbourFields(adoption: Adoption, owner: StateObject): Body {
  const fields: Record<string, [prefix: string, ...attributes: string[]]> = {
    aws_iam_role: ['iam_role', 'name', 'arn', 'unique_id'],
    aws_iam_instance_profile: ['iam_instance_profile', 'arn', 'id'],
    aws_security_group: ['security_group', 'arn', 'id'],
    aws_launch_template: ['launch_template', 'id', 'arn', 'name'],
  };
  const body: Body = {};
  for (const object of adoption.source.objects.filter(({ module }) => module === owner.module)) {
    const [prefix, ...attributes] = fields[object.type] ?? [];
    // An adopted template goes with its group, so its lasting names are written out.
    const adopted = adoption.translation.modelled.has(object.address);
    for (const name of attributes) {
      if (!adopted) body[`${prefix}_${name}`] = attributeOf(adoption, object, name);
      else if (name !== 'id') body[`${prefix}_${name}`] = object.attributes[name] as Value;
    }
  }
  return body;
}

/** The module's groups of one type, each with its key in eksmith's file. */
function groupsOf({ source, translation }: Adoption, type: 'managed' | 'self-managed'): [string, StateObject][] {
  const keys = Object.keys(translation.file.nodeGroups ?? {});
  return source.objects.flatMap((object): [string, StateObject][] => {
    const key = keys.find((key) => groupAddresses({ key, type }).group === translation.modelled.get(object.address));
    return key === undefined ? [] : [[key, object]];
  });
}

/** Since version 18. Groups that are added later appear too, as they would have. */
function submoduleOutputs(adoption: Adoption, type: 'managed' | 'self-managed', name: string): Body {
  const groups = groupsOf(adoption, type);
  const all = type === 'managed' ? MANAGED : SELF_MANAGED;
  const renamed = groups.map(([key, group]) => [key, submoduleKey(group)]).filter(([key, old]) => key !== old);
  const oldKey = renamed.length > 0 ? expr`lookup(${Object.fromEntries(renamed)}, key, key)` : ref('key');
  const own = Object.fromEntries(groups.map(([key, group]) => [key, neighbourFields(adoption, group)]));
  const scaling = ref('group.autoscaling_group_name');
  const derived =
    type === 'managed'
      ? {
          node_group_autoscaling_group_names: [scaling],
          node_group_resources: [{ autoscaling_groups: [{ name: scaling }] }],
        }
      : {};
  return {
    [name]: expr`{ for key, group in ${all} : ${oldKey} => merge(group, ${derived}, try(${own}[key], {})) }`,
    [`${name}_autoscaling_group_names`]: expr`values({ for key, group in ${all} : ${oldKey} => ${scaling} })`,
  };
}

function version17Outputs(adoption: Adoption): Body {
  const workers = groupsOf(adoption, 'self-managed').sort(
    ([, a], [, b]) => a.name.localeCompare(b.name) || Number(a.index) - Number(b.index),
  );
  const keys = workers.map(([key]) => key);
  const listed = (field: string): Ref =>
    expr`[for key in ${keys} : ${SELF_MANAGED}[key].${ref(field)} if contains(keys(${SELF_MANAGED}), key)]`;
  const templates = (name: string): Ref => {
    const entries = workers.flatMap(([key, group]) =>
      adoption.source.objects
        .filter((it) => it.type === 'aws_launch_template' && it.name === group.name && it.index === group.index)
        .map(({ attributes }) => ({ key, value: attributes[name] as Value })),
    );
    return expr`[for template in ${entries} : template.value if contains(keys(${SELF_MANAGED}), template.key)]`;
  };
  const oldKeys = Object.fromEntries(groupsOf(adoption, 'managed').map(([key, { index }]) => [key, index]));
  const nodeGroup = {
    id: ref('group.node_group_id'),
    arn: ref('group.node_group_arn'),
    cluster_name: ref('local.eksmith.cluster_name'),
    node_group_name: ref('split(":", group.node_group_id)[1]'),
    node_role_arn: ref('group.iam_role_arn'),
    resources: [{ autoscaling_groups: [{ name: ref('group.autoscaling_group_name') }] }],
  };
  return {
    workers_asg_names: listed('autoscaling_group_name'),
    workers_asg_arns: listed('autoscaling_group_arn'),
    workers_launch_template_ids: templates('id'),
    workers_launch_template_arns: templates('arn'),
    node_groups: expr`{ for key, group in ${MANAGED} : lookup(${oldKeys}, key, key) => ${nodeGroup} }`,
  };
}

export function groupOutputs(adoption: Adoption): Body {
  if (adoption.major === 17) return version17Outputs(adoption);
  return {
    ...submoduleOutputs(adoption, 'managed', 'eks_managed_node_groups'),
    ...submoduleOutputs(adoption, 'self-managed', 'self_managed_node_groups'),
  };
}
