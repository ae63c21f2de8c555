import { type Address, attribute } from '../terraform/document.ts';
import { type Body, call } from '../terraform/expression.ts';
import { address } from './addresses.ts';
import { type Context, locked, type Network } from './context.ts';

const VPC = address('aws_vpc');

export function addNetwork(context: Context): Network {
  const { cluster, lock, document } = context;
  const { cidr, vpcId = '', subnetIds, nat = 'per-zone' } = cluster.network;
  if (!cidr) return { vpcId, subnetIds };

  const zones = (cluster.network.zones ?? locked(lock.zones[cluster.region], 'zones')).toSorted();
  const ipv6 = cluster.network.ipFamily === 'ipv6' || undefined;
  document.add(VPC, {
    cidr_block: cidr,
    assign_generated_ipv6_cidr_block: ipv6,
    enable_dns_hostnames: true,
    enable_dns_support: true,
    tags: named(context),
  });
  const internet = document.add(address('aws_internet_gateway'), {
    vpc_id: attribute(VPC, 'id'),
    tags: named(context),
  });
  const direct = { gateway_id: attribute(internet, 'id') };
  const publicRoutes = addRouteTable(context, ['public'], direct, ipv6 && direct);
  const outward = ipv6 && addEgressGateway(context);
  const ipv6Range = (index: number): Body | undefined =>
    ipv6 && {
      ipv6_cidr_block: call('cidrsubnet', attribute(VPC, 'ipv6_cidr_block'), 8, index),
      assign_ipv6_address_on_creation: true,
    };

  let gateway: Address | undefined;
  const subnets = zones.map((zone) => {
    // A zone's letter picks its ranges, so adding or removing one moves no other. Public subnets share the last eighth.
    const slot = zone.charCodeAt(zone.length - 1) - 'a'.charCodeAt(0);
    const open = addSubnet(context, 'public', zone, publicRoutes, {
      cidr_block: call('cidrsubnet', cidr, 6, 56 + slot),
      ...ipv6Range(56 + slot),
    });
    if (!gateway || nat === 'per-zone') gateway = addNatGateway(context, zone, open, internet);
    const routes = addRouteTable(context, ['private', zone], { nat_gateway_id: attribute(gateway, 'id') }, outward);
    return {
      open,
      closed: addSubnet(context, 'private', zone, routes, {
        cidr_block: call('cidrsubnet', cidr, 3, slot),
        ...ipv6Range(slot),
      }),
    };
  });
  document.outputs.public_subnets = subnets.map(({ open }) => attribute(open, 'id'));
  document.outputs.private_subnets = subnets.map(({ closed }) => attribute(closed, 'id'));
  document.outputs.vpc_id = attribute(VPC, 'id');
  return { vpcId: attribute(VPC, 'id'), subnetIds: document.outputs.private_subnets };
}

function named({ cluster }: Context, ...parts: string[]): Body {
  return { Name: [cluster.name, ...parts].join('-'), ...cluster.tags };
}

function addRouteTable(context: Context, name: string[], target: Body, ipv6Target?: Body): Address {
  const { document, nodeNeeds } = context;
  const table = document.add(address('aws_route_table', ...name), {
    vpc_id: attribute(VPC, 'id'),
    tags: named(context, ...name),
  });
  const addRoute = (parts: string[], body: Body): void => {
    nodeNeeds.push(document.add(address('aws_route', ...parts), { route_table_id: attribute(table, 'id'), ...body }));
  };
  addRoute(name, { destination_cidr_block: '0.0.0.0/0', ...target });
  if (ipv6Target) addRoute([...name, 'ipv6'], { destination_ipv6_cidr_block: '::/0', ...ipv6Target });
  return table;
}

/** Returns it as a route's target. Every IPv6 address is public, and this lets no connection in. */
function addEgressGateway(context: Context): Body {
  const gateway = context.document.add(address('aws_egress_only_internet_gateway'), {
    vpc_id: attribute(VPC, 'id'),
    tags: named(context),
  });
  return { egress_only_gateway_id: attribute(gateway, 'id') };
}

function addSubnet(context: Context, tier: 'public' | 'private', zone: string, routes: Address, ranges: Body): Address {
  const { document, nodeNeeds } = context;
  const subnet = document.add(address('aws_subnet', tier, zone), {
    vpc_id: attribute(VPC, 'id'),
    availability_zone: zone,
    ...ranges,
    tags: { ...named(context, tier, zone), [`kubernetes.io/role/${tier === 'public' ? 'elb' : 'internal-elb'}`]: '1' },
  });
  nodeNeeds.push(
    document.add(address('aws_route_table_association', tier, zone), {
      subnet_id: attribute(subnet, 'id'),
      route_table_id: attribute(routes, 'id'),
    }),
  );
  return subnet;
}

function addNatGateway(context: Context, zone: string, subnet: Address, internet: Address): Address {
  const ip = context.document.add(address('aws_eip', zone), { domain: 'vpc', tags: named(context, zone) });
  return context.document.add(address('aws_nat_gateway', zone), {
    allocation_id: attribute(ip, 'id'),
    subnet_id: attribute(subnet, 'id'),
    tags: named(context, zone),
    depends_on: [internet],
  });
}
