// Nodes that no group owns. Reports can't count them and settle doesn't drain them, so reports say so.
import { CLUSTER } from '../compile/addresses.ts';
import { AUTO_MODE_ROLE } from '../compile/auto-mode.ts';
import { AUTO_MODE_LEFT_ON } from '../compile/cluster.ts';
import { FARGATE_PROFILE } from '../compile/fargate.ts';
import { KARPENTER_ENTRY } from '../compile/karpenter.ts';
import { runsAutoMode, usesFargate } from '../spec/compute-rules.ts';
import type { Cluster } from '../spec/resolve.ts';
import type { Document } from '../terraform/document.ts';
import { stableJson } from '../terraform/expression.ts';
import { destroys, type ResourceChange } from '../terraform/plan.ts';
import { type PlannedObject, valueIn } from '../terraform/plan-json.ts';

function notCounted(kinds: Record<'Fargate' | 'Auto Mode' | 'Karpenter', boolean>): string[] {
  const names = Object.entries(kinds).flatMap(([name, used]) => (used ? [name] : []));
  if (names.length === 0) return [];
  return [`Nodes of ${new Intl.ListFormat('en-GB').format(names)} are not counted, and eksmith doesn't drain them.`];
}

export function uncountedNodes(cluster: Cluster): string[] {
  return notCounted({
    Fargate: usesFargate(cluster),
    'Auto Mode': runsAutoMode(cluster),
    Karpenter: !!cluster.karpenter,
  });
}

/** What deleting a Fargate profile or Karpenter's access does to pods. */
export function uncountedLosses(changes: ResourceChange[]): string[] {
  return changes.filter(destroys).flatMap(({ address, action }) => {
    if (address === KARPENTER_ENTRY)
      return [
        "Karpenter's nodes lose their access to the cluster. Delete its NodePools first, so that it drains them.",
      ];
    if (!`.${address}`.includes(`.${FARGATE_PROFILE}.`)) return [];
    return [`This ${action}s ${address}. EKS deletes the pods that run on it, without a drain.`];
  });
}

/** `before` and `after` are a cluster's attributes, in a document, a plan or a state. */
export function autoModeLosses(before: unknown, after: unknown): string[] {
  if (!isAutoModeOn(before)) return [];
  if (!isAutoModeOn(after))
    return ['This turns Auto Mode off. EKS terminates its nodes and deletes its load balancers.'];
  const pools = (attributes: unknown): unknown[] => [valueIn(attributes, 'compute_config.node_pools') ?? []].flat();
  return pools(before)
    .filter((pool) => !pools(after).includes(pool))
    .map((pool) => `This removes Auto Mode's node pool ${pool}, and its nodes with it.`);
}

function isAutoModeOn(attributes: unknown): boolean {
  return valueIn(attributes, 'compute_config.enabled') === true;
}

/** The provider keeps Auto Mode as it is when its blocks are left out. */
export function autoModeRefusals(wasOn: boolean, after: Cluster): string[] {
  return wasOn && !after.autoMode && !after.overrides?.cluster?.compute_config ? [AUTO_MODE_LEFT_ON] : [];
}

export function uncountedEdits({ blocks: before }: Document, { blocks: after }: Document): string[] {
  const changes = [...before].flatMap(([address, body]): ResourceChange[] => {
    const next = after.get(address);
    if (!next) return [{ address, action: 'delete' }];
    const renamed = stableJson(body.fargate_profile_name) !== stableJson(next.fargate_profile_name);
    return renamed ? [{ address, action: 'replace' }] : [];
  });
  const cluster = after.get(CLUSTER);
  return [
    ...uncountedLosses(changes),
    ...(cluster?.compute_config ? autoModeLosses(before.get(CLUSTER), cluster) : []),
  ];
}

export function uncountedInPlan(objects: PlannedObject[]): { notes: string[]; refusals: string[] } {
  const clusters = objects.filter(({ type }) => type === 'aws_eks_cluster');
  const kinds = notCounted({
    Fargate: objects.some(({ type }) => type === FARGATE_PROFILE),
    'Auto Mode': clusters.some(({ before, after }) => isAutoModeOn(before) || isAutoModeOn(after)),
    // A plan shows Karpenter only by the names that people give its resources.
    Karpenter: objects.some(({ address }) => /karpenter/i.test(address)),
  });
  const changes = objects.filter((object): object is PlannedObject & ResourceChange => object.action !== 'none');
  const losses = clusters.flatMap((cluster) =>
    destroys(cluster) && isAutoModeOn(cluster.before)
      ? [`This ${cluster.action}s ${cluster.address}, and all its Auto Mode nodes go with it.`]
      : autoModeLosses(cluster.before, cluster.after),
  );
  const leftOn =
    objects.some(({ address, action }) => address === AUTO_MODE_ROLE && action === 'delete') &&
    clusters.some(({ address, after }) => address === CLUSTER && isAutoModeOn(after));
  return { notes: [...kinds, ...uncountedLosses(changes), ...losses], refusals: leftOn ? [AUTO_MODE_LEFT_ON] : [] };
}
