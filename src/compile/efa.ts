// Elastic Fabric Adapters: the interfaces, and the security group and placement group that they need.
import type { Group } from '../spec/resolve.ts';
import { type Address, attribute } from '../terraform/document.ts';
import { type Body, concat, expr, type Ref } from '../terraform/expression.ts';
import { address, groupAddresses, namePrefix } from './addresses.ts';
import type { Context, Network } from './context.ts';

/** One for the cluster, as a job may span groups. */
export const EFA_SECURITY_GROUP = address('aws_security_group', 'efa');

const OUTLIVES = { lifecycle: { create_before_destroy: true } };

/** Reserved capacity has its place already. */
export function placementGroupOf({ key, efa, reservation }: Group): Address | undefined {
  return efa && !reservation ? address('aws_placement_group', 'group', key, 'efa') : undefined;
}

/** Only the first carries IP traffic, so the others take no addresses from the subnet. */
export function efaInterfaces({ efa }: Group): Body[] | undefined {
  return (
    efa &&
    Array.from({ length: efa.interfaces }, (_, card) => ({
      network_card_index: card,
      device_index: card === 0 ? 0 : 1,
      interface_type: card === 0 ? 'efa' : 'efa-only',
      delete_on_termination: true,
    }))
  );
}

/** Preconditions. Auto Scaling would find these faults only at the first launch, which may be long after the apply. */
export function addEfaChecks({ document }: Context, { key, efa, instanceTypes }: Group): Body[] {
  if (!efa) return [];
  return instanceTypes.map((instance_type) => {
    const type = document.share(address('data.aws_ec2_instance_type', instance_type), { instance_type });
    return {
      condition: expr`${attribute(type, 'efa_supported')} && ${attribute(type, 'maximum_network_cards')} >= ${efa.interfaces}`,
      error_message: `${instance_type} has no EFA, or fewer network cards than the ${efa.interfaces} that the group ${key} asks for.`,
    };
  });
}

/** Returns what the group must depend on. */
export function addEfa(context: Context, group: Group, network: Network, prefix: Ref): Address[] {
  if (!group.efa) return [];
  const { cluster, document } = context;
  const common = { tags: cluster.tags, ...OUTLIVES };
  document.share(EFA_SECURITY_GROUP, {
    name_prefix: namePrefix(255, 'efa', cluster.name),
    description: 'EFA traffic between nodes',
    vpc_id: network.vpcId,
    ...common,
  });
  const id = attribute(EFA_SECURITY_GROUP, 'id');
  // EFA traffic isn't IP, so a rule for 0.0.0.0/0 doesn't let it out.
  const rules = ['ingress', 'egress'].map((direction) =>
    document.share(address(`aws_vpc_security_group_${direction}_rule`, 'efa'), {
      security_group_id: id,
      referenced_security_group_id: id,
      ip_protocol: '-1',
      ...common,
    }),
  );
  const placement = placementGroupOf(group);
  if (!placement) return rules;
  // A placement group stays in the zone of its instances, so a replacement gets its own.
  const name = concat(prefix, attribute(groupAddresses(group).origin, 'id'));
  document.add(placement, { name, strategy: 'cluster', ...OUTLIVES, tags: { ...cluster.tags, ...group.tags } });
  return [...rules, placement];
}
