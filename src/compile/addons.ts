import { AGENT, CNI, knownAccount, type ResolvedAddon } from '../spec/addons.ts';
import { addonKey } from '../spec/lock.ts';
import type { Address } from '../terraform/document.ts';
import { jsonText, sortedEntries } from '../terraform/expression.ts';
import { address } from './addresses.ts';
import { clusterAttribute } from './cluster.ts';
import { type Context, locked } from './context.ts';
import { cniPermissions } from './node-role.ts';
import { addPodRole } from './pod-role.ts';
import type { Role } from './role.ts';

/** Running pods need these, so removing the add-on leaves its software. */
const VITAL = [CNI, 'kube-proxy', 'coredns'];

export function addAddonsBeforeNodes(context: Context): void {
  context.nodeNeeds.push(...addAddons(context, 'before-nodes', []));
}

export function addAddonsAfterNodes(context: Context, groups: Address[]): void {
  addAddons(context, 'after-nodes', groups);
}

/** Returns the add-ons, and what their roles need. */
function addAddons(context: Context, order: ResolvedAddon['order'], after: Address[]): Address[] {
  const { cluster, lock, document } = context;
  const chosen = sortedEntries(cluster.addons).filter(([, addon]) => addon.order === order);
  return chosen.flatMap(([name, addon]) => {
    const role = addon.via && addAddonRole(context, name, addon);
    const associated = role && addon.via === 'pod-identity';
    const agent = associated && cluster.addons[AGENT] && name !== AGENT ? [address('aws_eks_addon', AGENT)] : [];
    const needs = [...after, ...agent, ...(role?.needs ?? [])];
    const own = document.add(address('aws_eks_addon', name), {
      cluster_name: clusterAttribute(context, 'name'),
      addon_name: name,
      addon_version: addon.version ?? locked(lock.addons[addonKey(name, cluster.version)], name),
      // Left out, the provider would keep a configuration that the file no longer has.
      configuration_values: jsonText(addon.configuration ?? {}),
      resolve_conflicts_on_create: 'OVERWRITE',
      resolve_conflicts_on_update: 'OVERWRITE',
      preserve: addon.preserve ?? (VITAL.includes(name) || undefined),
      pod_identity_association: associated
        ? [{ role_arn: role.arn, service_account: addon.serviceAccount }]
        : undefined,
      service_account_role_arn: associated ? undefined : role?.arn,
      tags: cluster.tags,
      depends_on: order === 'after-nodes' || needs.length > 0 ? needs : undefined,
    });
    return [own, ...(role?.needs ?? [])];
  });
}

function addAddonRole(context: Context, name: string, addon: ResolvedAddon): Role {
  const known = knownAccount(name);
  const usual = name === CNI ? cniPermissions(context) : { policies: known?.policies ?? [], statements: [] };
  const pattern = addon.via === 'irsa' && addon.serviceAccount === known?.name ? known?.irsaPattern : undefined;
  return addPodRole(
    context,
    ['addon', name],
    { namespace: addon.namespace, name: pattern ?? addon.serviceAccount },
    {
      ...addon,
      policies: [...new Set([...usual.policies, ...(addon.policies ?? [])])],
      statements: [...usual.statements, ...(addon.statements ?? [])],
    },
  );
}
