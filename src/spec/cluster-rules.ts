// Rules about the cluster that involve more than one field.
import { containsRef, isObject } from '../terraform/expression.ts';
import { valueAt } from './merge.ts';
import { checkNetwork, isPrivateRange } from './network-rules.ts';
import { RESERVED_ATTRIBUTES } from './overrides.ts';
import { below, type Report } from './problems.ts';
import type { Cluster } from './resolve.ts';

export function checkCluster(cluster: Cluster, report: Report): void {
  checkNetwork(cluster, below(report, 'network'));
  if (cluster.existing) checkExisting(cluster, report);
  else {
    checkEndpoint(cluster, below(report, 'endpoint'));
    checkLogs(cluster, below(report, 'logs'));
    checkKeys(cluster, report);
  }
  checkTagKeys(cluster, below(report, 'tags'));
  checkBackend(cluster, below(report, 'backend'));
  checkOverrides(cluster.overrides, below(report, 'overrides'));
  if (cluster.nodeDefaults?.renamedFrom) {
    report(['nodeDefaults', 'renamedFrom'], 'would rename every group', 'Set it on the one group that was renamed.');
  }
}

/** Settings of the cluster itself, or of its VPC. */
const OWNERS_FIELDS = [
  ...['endpoint', 'authenticationMode', 'kmsKeyArn', 'logs', 'deletionProtection', 'supportPolicy', 'zonalShift'],
  ...['clusterRole', 'autoMode', 'overrides.cluster'],
  ...['cidr', 'zones', 'nat', 'vpcId', 'serviceCidr', 'securityGroupIds', 'remote'].map((field) => `network.${field}`),
].map((field) => field.split('.'));

function checkExisting(cluster: Cluster, report: Report): void {
  for (const path of OWNERS_FIELDS) {
    if (valueAt(cluster, path) !== undefined)
      report(path, 'has no effect on an existing cluster', 'Remove it, and set it where the cluster is managed.');
  }
}

function checkEndpoint({ endpoint = {}, network }: Cluster, report: Report): void {
  const { cidrs } = endpoint;
  if (!endpoint.public) {
    if (endpoint.private === false) report([], 'is neither public nor private', 'Turn one of them on.');
    if (cidrs) report(['cidrs'], 'applies only to a public endpoint', 'Set public: true, or use network.rules.');
  }
  if (!Array.isArray(cidrs)) return;
  if (endpoint.private === false && network.cidr && !cidrs.includes('0.0.0.0/0'))
    report(
      ['cidrs'],
      "would keep out the nodes, which come through the new VPC's NAT gateways",
      'Remove private: false.',
    );
  cidrs.forEach((range, index) => {
    if (typeof range !== 'string') return;
    if (isPrivateRange(range))
      report(
        ['cidrs', index],
        'is a private range',
        'List public addresses. For the private endpoint, use network.rules.',
      );
    if (range.includes(':') && network.ipFamily !== 'ipv6')
      report(['cidrs', index], 'is IPv6, and the cluster is not', 'List only IPv4 ranges.');
  });
}

function checkLogs({ logs }: Cluster, report: Report): void {
  if (logs?.createGroup !== false) return;
  for (const field of ['retentionDays', 'kmsKeyArn'] as const) {
    if (logs[field] !== undefined)
      report([field], "applies only to eksmith's own log group", 'Remove it, or remove createGroup: false.');
  }
}

function checkKeys(cluster: Cluster, report: Report): void {
  for (const path of [['kmsKeyArn'], ['logs', 'kmsKeyArn']]) {
    const arn = valueAt(cluster, path);
    if (typeof arn === 'string' && arn.split(':')[3] !== cluster.region)
      report(path, `is not in ${cluster.region}`, "Use a key in the cluster's region.");
  }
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
