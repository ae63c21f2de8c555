import { isRef } from '../terraform/expression.ts';
import { minorOf } from './fields.ts';
import { valueAt } from './merge.ts';
import { below, type Report } from './problems.ts';
import type { Cluster } from './resolve.ts';

export const DISCOVERY_TAG = 'karpenter.sh/discovery';

const COREDNS_LABELS = { 'k8s-app': 'kube-dns', 'eks.amazonaws.com/component': 'coredns' };
const KARPENTER_LABELS = { 'app.kubernetes.io/name': 'karpenter', 'app.kubernetes.io/instance': 'karpenter' };
const AUTO_MODE_BLOCKS = ['compute_config', 'storage_config', 'kubernetes_network_config.elastic_load_balancing'];

export function runsAutoMode({ autoMode }: Pick<Cluster, 'autoMode'>): boolean {
  return !!autoMode && autoMode.enabled !== false;
}

export function usesFargate({ fargate = {} }: Cluster): boolean {
  return Object.keys(fargate).length > 0;
}

export function runsOnlyFargate(cluster: Cluster): boolean {
  return usesFargate(cluster) && cluster.groups.length === 0 && !runsAutoMode(cluster) && !cluster.existing;
}

export function karpenterAccount({ karpenter }: Cluster): { namespace: string; name: string } {
  return { namespace: karpenter?.namespace ?? 'kube-system', name: karpenter?.serviceAccount ?? 'karpenter' };
}

/** The schema leaves a dot as the only other character that a regular expression would read. */
function matches(pattern: string, text: string): boolean {
  const source = pattern.replaceAll('.', '\\.').replaceAll('?', '.').replace(/\*+/g, '.*');
  return new RegExp(`^${source}$`).test(text);
}

/** The key of a profile that takes such a pod. */
export function profileFor(
  { fargate = {} }: Cluster,
  namespace: string,
  labels: Record<string, string>,
): string | undefined {
  const carries = ([key, value]: [string, string]): boolean =>
    Object.entries(labels).some((label) => matches(key, label[0]) && matches(value, label[1]));
  return Object.entries(fargate).find(([, { selectors }]) =>
    selectors.some((each) => matches(each.namespace, namespace) && Object.entries(each.labels ?? {}).every(carries)),
  )?.[0];
}

export function dnsRunsOnFargate(cluster: Cluster): boolean {
  return profileFor(cluster, 'kube-system', COREDNS_LABELS) !== undefined;
}

export function checkCompute(cluster: Cluster, report: Report): void {
  if (usesFargate(cluster)) checkFargate(cluster, below(report, 'fargate'));
  if (cluster.autoMode) checkAutoMode(cluster, below(report, 'autoMode'));
  if (cluster.karpenter) checkKarpenter(cluster, below(report, 'karpenter'));
}

function checkFargate(cluster: Cluster, report: Report): void {
  const { coredns } = cluster.addons;
  if (coredns && runsOnlyFargate(cluster) && !dnsRunsOnFargate(cluster)) {
    report(
      [],
      'selects no CoreDNS pod, and the cluster has no other nodes for it',
      'Add the selector { namespace: kube-system, labels: { k8s-app: kube-dns } }, or a node group.',
    );
  }
  if (!coredns && runsAutoMode(cluster))
    report([], "would have no DNS, as Auto Mode's serves only its own nodes", 'Add coredns: {} to addons.');
}

function checkAutoMode(cluster: Cluster, report: Report): void {
  for (const block of AUTO_MODE_BLOCKS) {
    if (valueAt(cluster.overrides?.cluster, block.split('.')) !== undefined)
      report([], `is also set by overrides.cluster.${block}`, 'Remove the override.');
  }
  if (!runsAutoMode(cluster)) return;
  if (minorOf(cluster.version) < 29) report([], 'needs Kubernetes 1.29 or later', 'Upgrade the cluster first.');
  if (cluster.cni === 'own') report([], "works only with AWS's own pod network", 'Remove `cni: own`, or autoMode.');
}

function checkKarpenter(cluster: Cluster, report: Report): void {
  const { network, karpenter, groups, existing, tags } = cluster;
  const profile = profileFor(cluster, karpenterAccount(cluster).namespace, KARPENTER_LABELS);
  if (profile) {
    report(
      ['namespace'],
      `puts the controller on the Fargate profile ${profile}, where Pod Identity doesn't work`,
      "Choose another namespace, or narrow the profile's selectors with labels.",
    );
  }
  if (groups.length === 0 && !existing)
    report([], "has no node for its controller, which doesn't run on Karpenter's own", 'Add a small node group.');
  if (DISCOVERY_TAG in tags)
    report([], `sets the tag ${DISCOVERY_TAG} where it belongs`, 'Remove it from tags, which reach every resource.');
  if (network.cidr) return;
  if (karpenter?.tagSubnets === undefined) {
    report(
      ['tagSubnets'],
      `is needed with an existing VPC, where ${DISCOVERY_TAG} may already name another cluster`,
      'Write true to set the tag, or false if you tag the subnets yourself or select them by id.',
    );
  } else if (karpenter.tagSubnets && (!network.subnetIds || isRef(network.subnetIds))) {
    report(
      ['tagSubnets'],
      'needs the subnets listed one by one',
      'List each in network.subnetIds, as an id or a $ref. Or write false, and tag them where they are made.',
    );
  }
}
