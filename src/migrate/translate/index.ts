// Describes a cluster of terraform-aws-eks, versions 17 to 21, from its state.
import { emptyLock } from '../../spec/lock.ts';
import type { ClusterInput } from '../../spec/schema.ts';
import { type Names, NODE_NEEDS, type Source } from '../source.ts';
import type { Facts, Translation } from '../types.ts';
import { translateAccess } from './access.ts';
import { translateAddons } from './addons.ts';
import type { Context } from './attributes.ts';
import { adoptTags, translateCluster } from './cluster.ts';
import { translateGroups } from './groups.ts';
import { dropRefused, inOrder, liftCommon } from './tidy.ts';

export function translate(source: Source, names: Names, facts: Facts): Translation {
  const context: Context = { source, names, facts, lock: emptyLock(), modelled: new Map(), notes: [] };
  const cluster = translateCluster(context);
  const nodeGroups = translateGroups(context, cluster);
  const parts = { ...cluster, ...translateAddons(context, cluster), nodeGroups };
  // A copy without undefined fields, which shares nothing with the state.
  const draft: ClusterInput = JSON.parse(JSON.stringify({ ...parts, access: translateAccess(context, parts) }));
  dropRefused(draft, context.notes);
  adoptTags(context, draft);

  const { nodeGroups: groups = {}, ...top } = draft;
  const nodeDefaults = inOrder({ ...liftCommon(Object.values(groups)), dependsOn: [NODE_NEEDS] });
  const ordered = Object.entries(groups).map(([key, group]) => [key, inOrder(group)]);
  const file = { ...top, nodeDefaults, nodeGroups: Object.fromEntries(ordered) };
  return { file, lock: context.lock, modelled: context.modelled, notes: context.notes };
}
