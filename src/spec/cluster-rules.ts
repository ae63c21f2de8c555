// Rules about the cluster that involve more than one field.
import { containsRef, isObject } from '../terraform/expression.ts';
import { prefixLength } from './fields.ts';
import { valueAt } from './merge.ts';
import { RESERVED_ATTRIBUTES } from './overrides.ts';
import { below, type Report } from './problems.ts';
import type { Cluster } from './resolve.ts';

export function checkCluster(cluster: Cluster, report: Report): void {
  checkNetwork(cluster, below(report, 'network'));
  checkTagKeys(cluster, below(report, 'tags'));
  checkBackend(cluster, below(report, 'backend'));
  checkOverrides(cluster.overrides, below(report, 'overrides'));
  if (cluster.nodeDefaults?.renamedFrom) {
    report(['nodeDefaults', 'renamedFrom'], 'would rename every group', 'Set it on the one group that was renamed.');
  }
}

function checkNetwork({ network, region }: Cluster, report: Report): void {
  const existing = (['vpcId', 'subnetIds'] as const).filter((field) => network[field]);
  if (!network.cidr) {
    if (existing.length < 2)
      report([], 'is incomplete', 'Give cidr to make a VPC, or both vpcId and subnetIds to use one.');
    for (const field of ['zones', 'nat'] as const) {
      if (network[field]) report([field], 'applies only to a new VPC', 'Remove it, or give cidr.');
    }
    return;
  }
  for (const field of existing)
    report([field], 'names an existing VPC, but cidr makes a new one', 'Keep one of the two.');
  const length = prefixLength(network.cidr);
  if (length < 16 || length > 22) report(['cidr'], `is a /${length}`, 'Use a range from /16 to /22.');
  network.zones?.forEach((zone, index, zones) => {
    if (zone.slice(0, -1) !== region) report(['zones', index], `is not in ${region}`, `Use a zone such as ${region}a.`);
    if (zones.indexOf(zone) < index) report(['zones', index], 'is listed twice', 'List each zone once.');
  });
}

/** Cluster tags reach IAM roles, which are stricter than EC2. */
function checkTagKeys({ tags }: Cluster, report: Report): void {
  const seen = new Map<string, string>();
  for (const key of Object.keys(tags)) {
    const first = seen.get(key.toLowerCase()) ?? key;
    seen.set(key.toLowerCase(), first);
    if (first !== key)
      report([key], `differs from ${first} only in case, and IAM takes them for one tag`, 'Keep one of them.');
  }
}

function checkBackend({ backend }: Cluster, report: Report): void {
  if (!backend) return;
  if (Object.keys(backend).length !== 1)
    report([], 'must name exactly one backend', 'Write it as s3: { bucket: my-state }.');
  // OpenTofu reads these strings as templates and Terraform doesn't, so no escaping suits both.
  if (containsRef(backend) || /[$%]\{/.test(JSON.stringify(backend))) {
    report([], 'can hold only plain values', 'Write the values out, or declare the backend in a .tf file.');
  }
}

export function checkOverrides(overrides: unknown, report: Report): void {
  for (const [target, values] of Object.entries(isObject(overrides) ? overrides : {})) {
    for (const [name, reason] of Object.entries(RESERVED_ATTRIBUTES[target] ?? {})) {
      const path = name.split('.');
      if (valueAt(values, path) !== undefined)
        report([target, ...path], "can't be overridden", `Remove it: ${reason}.`);
    }
  }
}
