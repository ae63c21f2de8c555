import { addonKey } from '../spec/lock.ts';
import type { Address } from '../terraform/document.ts';
import { jsonText, sortedEntries } from '../terraform/expression.ts';
import { address } from './addresses.ts';
import { clusterAttribute } from './cluster.ts';
import { type Context, locked } from './context.ts';

/** DaemonSets that a node needs before it is Ready. Other add-ons stay degraded until there are nodes. */
const BEFORE_NODES = ['vpc-cni', 'kube-proxy'];

export function addAddonsBeforeNodes(context: Context): void {
  context.nodeNeeds.push(...addAddons(context, (name) => BEFORE_NODES.includes(name)));
}

export function addAddonsAfterNodes(context: Context, groups: Address[]): void {
  addAddons(context, (name) => !BEFORE_NODES.includes(name), groups);
}

function addAddons(context: Context, chosen: (name: string) => boolean, after?: Address[]): Address[] {
  const { cluster, lock, document } = context;
  return sortedEntries(cluster.addons)
    .filter(([name]) => chosen(name))
    .map(([name, addon]) =>
      document.add(address('aws_eks_addon', name), {
        cluster_name: clusterAttribute(context, 'name'),
        addon_name: name,
        addon_version: addon.version ?? locked(lock.addons[addonKey(name, cluster.version)], name),
        // Left out, the provider would keep a configuration that the file no longer has.
        configuration_values: jsonText(addon.configuration ?? {}),
        resolve_conflicts_on_create: 'OVERWRITE',
        resolve_conflicts_on_update: 'OVERWRITE',
        tags: cluster.tags,
        depends_on: after,
      }),
    );
}
