import type { Lock } from '../spec/lock.ts';
import { merge } from '../spec/merge.ts';
import type { Cluster } from '../spec/resolve.ts';
import { Document } from '../terraform/document.ts';
import { type Root, summariseRoot } from '../terraform/root.ts';
import { addAccess } from './access.ts';
import { addAddonsAfterNodes, addAddonsBeforeNodes } from './addons.ts';
import { addCluster } from './cluster.ts';
import type { Context } from './context.ts';
import { addExistingChecks, addExistingCluster } from './existing.ts';
import { addGroup, type BuiltGroup } from './group.ts';
import { addNetwork } from './network.ts';
import { addOtherCompute } from './other-compute.ts';
import { addOutputs } from './outputs.ts';
import { addSecurityRules } from './security-rules.ts';
import { addSettings } from './settings.ts';
import { addSteps } from './steps.ts';
import { addClusterTags } from './tags.ts';

/** Pure: the same cluster, lock and surrounding Terraform always give the same document. */
export function compile(cluster: Cluster, lock: Lock, root: Root = summariseRoot([])): Document {
  const context: Context = { cluster, lock, root, document: new Document(), nodeNeeds: [] };
  addSettings(context);
  addClusterTags(context);
  const network = cluster.existing ? addExistingCluster(context) : addNetwork(context);
  if (!cluster.existing) addCluster(context, network);
  addSecurityRules(context);
  addAccess(context);
  addAddonsBeforeNodes(context);
  const groups = cluster.groups.map((group) => addGroup(context, group, network));
  const compute = addOtherCompute(context, network);
  addAddonsAfterNodes(context, [...groups.map(({ address }) => address), ...compute]);
  outliveGroups(context, groups);
  addSteps(context, groups);
  if (cluster.existing) addExistingChecks(context);
  addOutputs(context, groups);
  return context.document;
}

/**
 * What a group depends on inherits create_before_destroy, but state records that only when the group changes in the
 * same apply. A policy added in one apply would make a cycle of the group's removal in the next, so it is stated.
 */
function outliveGroups({ document, nodeNeeds }: Context, groups: BuiltGroup[]): void {
  for (const address of new Set([...nodeNeeds, ...groups.flatMap(({ role }) => role.needs)])) {
    const body = document.blocks.get(address);
    if (body) body.lifecycle = merge(body.lifecycle, { create_before_destroy: true });
  }
}

export function render(document: Document): string {
  const notice = 'Written by `eksmith synth`. Edit the eksmith file, not this one.';
  return `${JSON.stringify({ '//': notice, ...document.toJSON() }, null, 2)}\n`;
}
