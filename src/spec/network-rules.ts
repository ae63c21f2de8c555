import ipaddr from 'ipaddr.js';
import type { SecurityRule } from './cluster-schema.ts';
import { prefixLength } from './fields.ts';
import { below, type Path, type Report } from './problems.ts';
import type { Cluster } from './resolve.ts';

const PRIVATE = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16'];

export function checkNetwork(cluster: Cluster, report: Report): void {
  const { network, existing, partition } = cluster;
  for (const [key, rule] of Object.entries(network.rules ?? {})) checkRule(rule, below(report, 'rules', key));
  if (existing) return;
  checkVpc(cluster, report);
  checkRanges(cluster, report);
  if (network.remote && !network.remote.nodes) report(['remote'], 'has no nodes', "List the hybrid nodes' ranges.");
  if (network.ipFamily !== 'ipv6') return;
  if (partition === 'aws-cn') report(['ipFamily'], 'is ipv6, which EKS lacks in China', 'Use ipv4.');
  for (const field of ['serviceCidr', 'remote'] as const) {
    if (network[field]) report([field], 'applies only to an IPv4 cluster', 'Remove it, or use ipv4.');
  }
}

function checkVpc({ network, region }: Cluster, report: Report): void {
  const given = (['vpcId', 'subnetIds'] as const).filter((field) => network[field]);
  if (!network.cidr) {
    if (given.length < 2)
      report([], 'is incomplete', 'Give cidr to make a VPC, or both vpcId and subnetIds to use one.');
    for (const field of ['zones', 'nat'] as const) {
      if (network[field]) report([field], 'applies only to a new VPC', 'Remove it, or give cidr.');
    }
    return;
  }
  for (const field of given) report([field], 'names an existing VPC, but cidr makes a new one', 'Keep one of the two.');
  const length = prefixLength(network.cidr);
  if (length < 16 || length > 22) report(['cidr'], `is a /${length}`, 'Use a range from /16 to /22.');
  network.zones?.forEach((zone, index, zones) => {
    if (zone.slice(0, -1) !== region) report(['zones', index], `is not in ${region}`, `Use a zone such as ${region}a.`);
    if (zones.indexOf(zone) < index) report(['zones', index], 'is listed twice', 'List each zone once.');
  });
}

function contains(outer: string, inner: string): boolean {
  const [address, bits] = ipaddr.IPv4.parseCIDR(inner);
  return bits >= prefixLength(outer) && address.match(ipaddr.IPv4.parseCIDR(outer));
}

export function isPrivateRange(range: string): boolean {
  return !range.includes(':') && PRIVATE.some((block) => contains(block, range));
}

function checkRanges({ network: { cidr, serviceCidr, remote } }: Cluster, report: Report): void {
  const taken = cidr ? [cidr] : [];
  const claim = (path: Path, range: string): void => {
    const other = taken.find((each) => contains(each, range) || contains(range, each));
    if (other) report(path, `overlaps ${other}`, 'Keep the VPC, services, remote nodes and remote pods apart.');
    if (!isPrivateRange(range)) report(path, 'is not private', `Use a range within ${PRIVATE.join(', ')}.`);
    taken.push(range);
  };
  if (serviceCidr) {
    const length = prefixLength(serviceCidr);
    if (length < 12 || length > 24) report(['serviceCidr'], `is a /${length}`, 'Use a range from /12 to /24.');
    claim(['serviceCidr'], serviceCidr);
  }
  for (const field of ['nodes', 'pods'] as const) {
    for (const [index, range] of (remote?.[field] ?? []).entries()) claim(['remote', field, index], range);
  }
}

function checkRule({ from = {}, protocol = 'tcp', port, toPort }: SecurityRule, report: Report): void {
  if (Object.keys(from).length !== 1)
    report(['from'], 'must name exactly one source', 'Give one of cidr, securityGroupId and prefixListId.');
  if (protocol !== 'tcp' && protocol !== 'udp') {
    if ((port ?? toPort) !== undefined)
      report([], `has a port, but ${protocol} has none`, 'Remove it, or use tcp or udp.');
  } else if (port === undefined) report([], 'has no port', 'Give port, and toPort for a range.');
  else if ((toPort ?? port) < port) report(['toPort'], `is below ${port}`, 'Give the last port of the range.');
}
