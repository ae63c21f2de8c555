// What a plan does to node groups that settle doesn't look after.
import { GROUP_RESOURCES } from '../compile/addresses.ts';
import { destroys } from '../terraform/plan.ts';
import type { PlannedObject } from '../terraform/plan-json.ts';
import { plural } from '../words.ts';
import { combine, type Effect } from './classify.ts';
import { deletionEffect, groupEffects } from './foreign-group.ts';
import { clusterOf, isNodeGroup, keysOf } from './foreign-identity.ts';
import { Templates } from './foreign-template.ts';
import { ByAddress, sizeOf } from './own-plan.ts';
import { disturbedBy, type Findings, type GroupImpact } from './report.ts';

const LOSES_CLUSTER: Effect = {
  action: 'replace',
  undrained: true,
  reason: 'its cluster is deleted',
  note: 'Its nodes lose their cluster, and every pod with it.',
};

/** `taken` are the keys that the report already has. */
export function foreignFindings(objects: PlannedObject[], taken: string[] = []): Findings {
  const templates = new Templates(objects);
  const candidates = objects.filter(({ type }) => Object.values<string>(GROUP_RESOURCES).includes(type));
  const byAddress = new ByAddress(candidates);
  const groups = candidates.filter((object) => isNodeGroup(object, templates.of(object)));
  const keys = keysOf(groups, taken);
  const clusters = objects.filter((object) => object.type === 'aws_eks_cluster' && destroys(object));
  const lost = new Set(clusters.flatMap(({ before }) => before?.name ?? []));
  const notes = clusters.map(
    ({ action, address }) => `This plan would ${action} the cluster ${address}, with everything that runs in it.`,
  );
  for (const { address, action } of candidates) {
    if (action !== 'none' && !keys.has(address)) notes.push(`${address} shows no sign of EKS, so it isn't counted.`);
  }
  const impacts = [...keys].map(([address, key]) => [key, impactOf(byAddress.at(address), templates, lost)]);
  return { groups: Object.fromEntries(impacts), notes };
}

/** `objects` share an address: the current one, if any, and those that are deposed. */
function impactOf(objects: PlannedObject[], templates: Templates, lostClusters: Set<unknown>): GroupImpact {
  const current = objects.find(({ deposed }) => !deposed);
  const size = current ? sizeOf(current) : { count: 0, max: 0 };
  const effects = current ? groupEffects(current, templates.of(current)) : [];
  if (current?.before && !destroys(current) && lostClusters.has(clusterOf(current))) effects.push(LOSES_CLUSTER);
  for (const old of objects.filter((object) => object.deposed && destroys(object))) {
    const { count } = sizeOf(old);
    effects.push({
      ...deletionEffect(old),
      action: current?.after ? 'replace' : 'remove',
      nodes: disturbedBy(combine(effects, size)) + count,
      reason: `an earlier replacement left a group of ${plural(count, 'node')}, which goes now`,
    });
  }
  return combine(effects, size);
}
