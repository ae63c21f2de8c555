import { EksmithError } from '../errors.ts';
import type { Group } from '../spec/resolve.ts';
import { attribute, splitAddress } from '../terraform/document.ts';
import { type Body, call, expr, ref, type Value } from '../terraform/expression.ts';
import { address } from './addresses.ts';
import type { Context, Network } from './context.ts';

export interface Subnets {
  ids: Value;
  /** Preconditions, for what only a plan can check. */
  checks: Body[];
}

/** Whether only AWS knows which of a group's subnets are in its zones. */
export function looksUpSubnets({ cluster }: Context, { zones, subnetIds }: Group): boolean {
  return !!zones && (!!subnetIds || !cluster.network.cidr);
}

export function addSubnets(context: Context, group: Group, network: Network): Subnets {
  const candidates = group.subnetIds ?? network.subnetIds;
  const zones = group.zones?.toSorted();
  if (!zones) return { ids: candidates, checks: [] };
  if (looksUpSubnets(context, group)) return lookUp(context, group, zones, candidates);
  const ids = zones.map((zone) => {
    const subnet = address('aws_subnet', 'private', zone);
    if (context.document.blocks.has(subnet)) return attribute(subnet, 'id');
    throw new EksmithError(
      'invalid-input',
      `nodeGroups.${group.key}.zones: the VPC has no subnet in ${zone}. Use a zone from the lock, or list those and this one in network.zones.`,
    );
  });
  return { ids, checks: [] };
}

/**
 * A data source that names a resource directly, or has conditions of its own, is read only at apply whenever that
 * resource changes. A new tag on a subnet would then replace the group, so the ids pass through a local.
 */
function lookUp({ document }: Context, { key }: Group, zones: string[], candidates: Value): Subnets {
  const [, local] = splitAddress(address('local', 'group', key, 'subnets'));
  document.locals[local] = candidates;
  const found = zones.map((zone) => {
    const filter = [
      { name: 'subnet-id', values: ref(`local.${local}`) },
      { name: 'availability-zone', values: [zone] },
    ];
    return { zone, ids: attribute(document.add(address('data.aws_subnets', 'group', key, zone), { filter }), 'ids') };
  });
  return {
    ids: call('concat', ...found.map(({ ids }) => ids)),
    checks: found.map(({ zone, ids }) => ({
      condition: expr`length(${ids}) > 0`,
      error_message: `None of the subnets of the group ${key} is in ${zone}.`,
    })),
  };
}
