// Rules about how a group's instances are bought, and where they run.
import { isWindows } from './images.ts';
import { predatesNitro } from './instance-types.ts';
import type { Report } from './problems.ts';
import type { Cluster, Group } from './resolve.ts';

export function checkCapacity({ capacity, type, overrides }: Group, report: Report): void {
  if (typeof capacity === 'object' && type === 'managed') {
    report(
      ['capacity'],
      "mixes on-demand and spot, which a managed group can't",
      'Make two groups, or set type: self-managed.',
    );
  }
  if (capacity === 'capacity-block' && overrides?.autoScalingGroup?.mixed_instances_policy) {
    report(
      ['overrides', 'autoScalingGroup', 'mixed_instances_policy'],
      "doesn't apply to a capacity block",
      'Remove it.',
    );
  }
}

export function checkReservation(group: Group, report: Report): void {
  const { reservation, capacity, instanceTypes } = group;
  if (capacity === 'capacity-block' && !reservation?.id) {
    report(['capacity'], 'names no capacity block', "Set reservation.id to the block's id.");
  } else if (reservation && !reservation.id === !reservation.groupArn) {
    report(['reservation'], 'needs exactly one of id and groupArn', 'Keep one of the two.');
  } else if (reservation && capacity !== 'on-demand' && capacity !== 'capacity-block') {
    report(['reservation'], "can't hold spot instances", 'Set capacity: on-demand.');
  } else if (reservation?.id) {
    if (instanceTypes.length > 1)
      report(['instanceTypes'], 'has more types than a reservation holds', 'List only its type.');
    needOneZone(group, 'reservation', report);
  }
}

export function checkEfa(group: Group, report: Report): void {
  if (!group.efa) return;
  if (isWindows(group.image)) report(['efa'], "doesn't work on Windows nodes", 'Use a Linux family.');
  else needOneZone(group, 'efa', report);
}

function needOneZone({ zones, subnetIds }: Group, field: string, report: Report): void {
  if (zones?.length === 1 || (Array.isArray(subnetIds) && subnetIds.length === 1)) return;
  report([field], 'works within one Availability Zone', 'List one in zones, or one subnet in subnetIds.');
}

export function checkWarmPool({ warmPool, capacity, image, type }: Group, report: Report): void {
  if (!warmPool || type === 'managed') return;
  if (capacity !== 'on-demand') report(['warmPool'], 'takes only on-demand instances', 'Set capacity: on-demand.');
  if (isWindows(image)) report(['warmPool'], 'would let Windows nodes join while they warm', 'Use a Linux family.');
}

export function checkNetworking(group: Group, report: Report, { region, network }: Cluster): void {
  const { zones = [], subnetIds, securityGroupIds = [], instanceTypes } = group;
  for (const zone of zones) {
    if (zone.slice(0, -1) !== region)
      report(['zones'], `${zone} is not in ${region}`, `Use a zone such as ${region}a.`);
    else if (!subnetIds && network.zones && !network.zones.includes(zone))
      report(['zones'], `the VPC has no subnet in ${zone}`, 'Add it to network.zones, or use one of those.');
  }
  if (new Set(zones).size < zones.length) report(['zones'], 'lists a zone twice', 'List each zone once.');
  if (group.clusterSecurityGroup === false && Array.isArray(securityGroupIds) && securityGroupIds.length === 0) {
    report(
      ['clusterSecurityGroup'],
      'leaves nodes no way to reach the control plane',
      'Set securityGroupIds to a group that the control plane admits.',
    );
  }
  const old = network.ipFamily === 'ipv6' && instanceTypes.find(predatesNitro);
  if (old) report(['instanceTypes'], `${old} can't give pods IPv6 addresses`, 'Use a type built on the Nitro system.');
}
