import { randomUUID } from 'node:crypto';
import type {
  Addon,
  AddonPodIdentityAssociations,
  CreateAddonRequest,
  DeleteAddonRequest,
  Update,
  UpdateAddonRequest,
} from '@aws-sdk/client-eks';
import { isMap, parseDocument } from 'yaml';
import { CATALOG, defaultVersionOf } from './addon-catalog.ts';
import { check, found, inUse } from './errors.ts';
import { isReady, syncNodes } from './nodes.ts';
import { type Operations, onCluster, type Paging, page } from './operations.ts';
import { addAssociation, checkPodRole } from './pod-identity.ts';
import { arnOf, type Cluster } from './state.ts';
import { checkedTags } from './tags.ts';
import { instantUpdate } from './updates.ts';
import { minorOf } from './versions.ts';

function findAddon(cluster: Cluster, name = ''): { description: Addon; updates: Update[] } {
  return found(cluster.addons.get(name), `No addon: ${name} found in cluster: ${cluster.name}`);
}

function hasCompute(cluster: Cluster): boolean {
  if (cluster.description.computeConfig?.enabled || cluster.fargateProfiles.size > 0) return true;
  return [...cluster.members.values()].some((member) => isReady(cluster, member));
}

function describe(cluster: Cluster, addon: Addon): Addon {
  if (!CATALOG[addon.addonName ?? '']?.deployment || hasCompute(cluster)) return addon;
  const message = 'The add-on is unhealthy because all deployments have all pods unscheduled: no nodes available';
  return { ...addon, status: 'DEGRADED', health: { issues: [{ code: 'InsufficientNumberOfReplicas', message }] } };
}

async function checkRequest(cluster: Cluster, input: CreateAddonRequest | UpdateAddonRequest): Promise<void> {
  const { addonName = '', addonVersion, configurationValues, podIdentityAssociations = [] } = input;
  const { version } = cluster.description;
  const versions = CATALOG[addonName]?.versionsFor(minorOf(version));
  check(versions, `Addon ${addonName} specified is not supported in ${version} kubernetes version`);
  check(!addonVersion || versions.includes(addonVersion), 'Addon version specified is not supported');
  if (configurationValues) {
    const { errors, contents } = parseDocument(configurationValues);
    check(errors.length === 0 && isMap(contents), 'ConfigurationValue provided in request is not supported.');
  }
  for (const { roleArn } of podIdentityAssociations) await checkPodRole(cluster, roleArn);
}

function replaceAssociations(cluster: Cluster, addon: Addon, wanted: AddonPodIdentityAssociations[]): void {
  for (const [id, { ownerArn }] of cluster.podIdentities) {
    if (ownerArn === addon.addonArn) cluster.podIdentities.delete(id);
  }
  const owned = { namespace: addon.namespaceConfig?.namespace, ownerArn: addon.addonArn };
  const arns = wanted.map((each) => addAssociation(cluster, { ...each, ...owned }).associationArn ?? '');
  addon.podIdentityAssociations = arns.length > 0 ? arns : undefined;
}

async function createAddon(cluster: Cluster, input: CreateAddonRequest): Promise<object> {
  const { addonName = '' } = input;
  await checkRequest(cluster, input);
  const product = found(CATALOG[addonName], `No addon: ${addonName} found.`);
  if (cluster.addons.has(addonName)) throw inUse('Addon already exists.');
  const description: Addon = {
    addonName,
    addonArn: arnOf(cluster.region.name, `addon/${cluster.name}/${addonName}/${randomUUID()}`),
    clusterName: cluster.name,
    status: 'ACTIVE',
    addonVersion: input.addonVersion ?? defaultVersionOf(product, cluster.description.version),
    serviceAccountRoleArn: input.serviceAccountRoleArn,
    configurationValues: input.configurationValues,
    namespaceConfig: { namespace: input.namespaceConfig?.namespace ?? product.namespace },
    health: { issues: [] },
    createdAt: new Date(),
    modifiedAt: new Date(),
    tags: checkedTags(input.tags),
  };
  replaceAssociations(cluster, description, input.podIdentityAssociations ?? []);
  cluster.addons.set(addonName, { description, updates: [] });
  if (addonName === 'vpc-cni') cluster.hasCni = true;
  await syncNodes(cluster);
  return { addon: { ...description, status: 'CREATING' } };
}

async function updateAddon(cluster: Cluster, input: UpdateAddonRequest): Promise<object> {
  const { description, updates } = findAddon(cluster, input.addonName);
  await checkRequest(cluster, input);
  if (input.podIdentityAssociations) replaceAssociations(cluster, description, input.podIdentityAssociations);
  description.addonVersion = input.addonVersion ?? description.addonVersion;
  description.serviceAccountRoleArn = (input.serviceAccountRoleArn ?? description.serviceAccountRoleArn) || undefined;
  description.configurationValues = (input.configurationValues ?? description.configurationValues) || undefined;
  description.modifiedAt = new Date();
  return instantUpdate(updates, 'AddonUpdate', {
    AddonVersion: input.addonVersion,
    ServiceAccountRoleArn: input.serviceAccountRoleArn,
    ConfigurationValues: input.configurationValues,
    ResolveConflicts: input.resolveConflicts,
  });
}

async function deleteAddon(cluster: Cluster, { addonName = '', preserve }: DeleteAddonRequest): Promise<object> {
  const { description } = findAddon(cluster, addonName);
  replaceAssociations(cluster, description, []);
  cluster.addons.delete(addonName);
  if (addonName === 'vpc-cni' && !preserve) cluster.hasCni = false;
  await syncNodes(cluster);
  return { addon: { ...description, status: 'DELETING' } };
}

export const addonOperations: Operations = {
  CreateAddon: onCluster('POST', '/addons', createAddon),
  ListAddons: onCluster('GET', '/addons', (cluster, input: Paging) =>
    page('addons', [...cluster.addons.keys()].sort(), input),
  ),
  DescribeAddon: onCluster('GET', '/addons/{addonName}', (cluster, { addonName }: DeleteAddonRequest) => ({
    addon: describe(cluster, findAddon(cluster, addonName).description),
  })),
  UpdateAddon: onCluster('POST', '/addons/{addonName}/update', updateAddon),
  DeleteAddon: onCluster('DELETE', '/addons/{addonName}', deleteAddon),
};
