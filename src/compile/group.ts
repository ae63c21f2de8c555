import type { Group } from '../spec/resolve.ts';
import { type Address, attribute, splitAddress } from '../terraform/document.ts';
import { type Body, call, concat, expr, type Ref, ref, type Value } from '../terraform/expression.ts';
import { NAME_SUFFIX_LENGTH } from '../terraform/names.ts';
import { GUARD, groupAddresses, namePrefix } from './addresses.ts';
import type { Context, Network } from './context.ts';
import { addEfa, addEfaChecks, placementGroupOf } from './efa.ts';
import { launchTemplate } from './launch-template.ts';
import { managedGroup } from './managed-group.ts';
import { addNodeRole, type NodeRole } from './node-role.ts';
import { selfManagedGroup } from './self-managed-group.ts';
import { addSubnets } from './subnets.ts';
import { fixedTraits } from './traits.ts';

export interface GroupParts {
  role: NodeRole;
  template: { id: Ref; version: Ref | number };
  subnetIds: Value;
}

export interface GroupResource {
  body: Body;
  /** Beside its kind and subnets, what can't change without a new group. */
  shape: Body;
  /** The attributes that Terraform leaves to settle. */
  settled: string[];
}

export interface BuiltGroup {
  group: Group;
  address: Address;
  name: Ref;
  prefix: Ref;
  role: NodeRole;
}

const KINDS = {
  managed: { build: managedGroup, name: 'node_group_name' },
  'self-managed': { build: selfManagedGroup, name: 'name' },
};

const SHAPE_DIGITS = 6;

export function addGroup(context: Context, group: Group, network: Network): BuiltGroup {
  const { document, nodeNeeds } = context;
  const addresses = groupAddresses(group);
  const kind = KINDS[group.type];
  const role = addNodeRole(context, group);
  const { ids: subnetIds, checks: subnetChecks } = addSubnets(context, group, network);
  const checks = [...subnetChecks, ...addEfaChecks(context, group)];
  document.add(addresses.template, launchTemplate(context, group, role));
  const template = {
    id: attribute(addresses.template, 'id'),
    version: group.launchTemplateVersion ?? attribute(addresses.template, 'latest_version'),
  };
  const { body, shape, settled } = kind.build(context, group, { role, template, subnetIds });
  const prefix = addOrigin(context, group, {
    ...shape,
    ...fixedTraits(group),
    type: group.type,
    subnets: call('sort', subnetIds),
  });
  const efaNeeds = addEfa(context, group, network, prefix);
  document.add(addresses.group, {
    ...body,
    // With no prefix, the provider keeps the fixed name that an adopted group came with.
    [`${kind.name}_prefix`]: expr`(${prefix}) == "" ? null : (${prefix})`,
    lifecycle: {
      create_before_destroy: true,
      ignore_changes: settled,
      precondition: checks.length > 0 ? checks : undefined,
    },
    depends_on: [GUARD, ...nodeNeeds, ...role.needs, ...efaNeeds, ...(group.dependsOn ?? [])],
  });
  if (group.renamedFrom) addMoves(context, group, group.renamedFrom);
  return { group, address: addresses.group, name: attribute(addresses.group, kind.name), prefix, role };
}

/**
 * Returns a group's name prefix, which changes with its shape and so forces a replacement.
 * The origin keeps the first key and shape for good, so that a rename leaves the name alone.
 */
function addOrigin({ document }: Context, group: Group, shape: Body): Ref {
  const { origin } = groupAddresses(group);
  const local = `${splitAddress(origin)[1]}_shape`;
  document.locals[local] = call('substr', call('sha1', call('jsonencode', shape)), 0, SHAPE_DIGITS);
  const digest = ref(`local.${local}`);
  // A managed group's name has at most 63 characters.
  const limit = 63 - SHAPE_DIGITS - 1;
  const own = namePrefix(limit, group.key);
  document.add(origin, {
    input: { prefix: group.adopted ? (group.adopted.namePrefix ?? '') : own, shape: digest },
    lifecycle: { ignore_changes: ['input'] },
  });
  const first = attribute(origin, 'input.prefix');
  const later = concat(call('substr', call('coalesce', first, own), 0, limit - NAME_SUFFIX_LENGTH), digest, '-');
  return expr`${attribute(origin, 'input.shape')} == ${digest} ? ${first} : ${later}`;
}

function addMoves({ document }: Context, group: Group, formerKey: string): void {
  const [former, current] = [groupAddresses({ ...group, key: formerKey }), groupAddresses(group)];
  for (const part of ['origin', 'template', 'group'] as const)
    document.moves.push({ from: former[part], to: current[part] });
  const [from, to] = [placementGroupOf({ ...group, key: formerKey }), placementGroupOf(group)];
  if (from && to) document.moves.push({ from, to });
}
