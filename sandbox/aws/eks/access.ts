import { randomUUID } from 'node:crypto';
import type {
  AssociateAccessPolicyRequest,
  CreateAccessEntryRequest,
  DescribeAccessEntryRequest,
  DisassociateAccessPolicyRequest,
  ListAccessEntriesRequest,
  ListAssociatedAccessPoliciesRequest,
  UpdateAccessEntryRequest,
} from '@aws-sdk/client-eks';
import { ACCOUNT, partitionOf } from '../protocol.ts';
import { mapNodeRole, NODE_USERNAME } from './aws-auth.ts';
import { check, found, inUse, invalidRequest } from './errors.ts';
import { syncNodes } from './nodes.ts';
import { type Call, type Operations, onCluster, type Paging, page } from './operations.ts';
import { checkRole, nameIn } from './references.ts';
import { arnOf, type Cluster, type Entry, type Group } from './state.ts';
import { checkedTags } from './tags.ts';

const POLICIES = [
  'AmazonEKSClusterAdminPolicy',
  'AmazonEKSAdminPolicy',
  'AmazonEKSAdminViewPolicy',
  'AmazonEKSEditPolicy',
  'AmazonEKSViewPolicy',
  'AmazonEKSAutoNodePolicy',
  'AmazonEKSSecretReaderPolicy',
  'AmazonEKSSecretAdminPolicy',
];

const NODE_TYPES: Record<string, { username: string; kubernetesGroups: string[] }> = {
  EC2_LINUX: { username: NODE_USERNAME, kubernetesGroups: ['system:nodes'] },
  EC2_WINDOWS: { username: NODE_USERNAME, kubernetesGroups: ['eks:kube-proxy-windows', 'system:nodes'] },
  EC2: { username: 'system:node:{{SessionName}}', kubernetesGroups: ['system:nodes'] },
  HYBRID_LINUX: { username: 'system:node:{{SessionName}}', kubernetesGroups: ['system:nodes'] },
  HYPERPOD_LINUX: { username: 'system:node:hyperpod-{{SessionName}}', kubernetesGroups: ['system:nodes'] },
  FARGATE_LINUX: { username: 'system:node:{{SessionName}}', kubernetesGroups: ['system:node-proxier', 'system:nodes'] },
};

function policyArnOf(region: string, name: string): string {
  return `arn:${partitionOf(region)}:eks::aws:cluster-access-policy/${name}`;
}

function usesEntries(cluster: Cluster): boolean {
  return cluster.description.accessConfig?.authenticationMode !== 'CONFIG_MAP';
}

function entriesOf(cluster: Cluster): Map<string, Entry> {
  if (usesEntries(cluster)) return cluster.entries;
  throw invalidRequest(
    "The cluster's authentication mode must be set to one of [API, API_AND_CONFIG_MAP] to perform this operation.",
  );
}

function findEntry(cluster: Cluster, { principalArn = '' }: { principalArn?: string }): Entry {
  return found(entriesOf(cluster).get(principalArn), 'The specified principalArn could not be found.');
}

function defaultUsername(principalArn: string): string {
  const [, partition, account] = /^arn:([\w-]+):iam::(\d+):role\//.exec(principalArn) ?? [];
  if (!account) return principalArn;
  return `arn:${partition}:sts::${account}:assumed-role/${nameIn(principalArn)}/{{SessionName}}`;
}

function addEntry(cluster: Cluster, principalArn: string, input: Partial<CreateAccessEntryRequest>): Entry {
  const { type = 'STANDARD', kubernetesGroups = [], username = defaultUsername(principalArn) } = input;
  const kind = principalArn.includes(':role/') ? 'role' : 'user';
  const resource = `access-entry/${cluster.name}/${kind}/${ACCOUNT}/${nameIn(principalArn)}/${randomUUID()}`;
  const description = {
    clusterName: cluster.name,
    principalArn,
    accessEntryArn: arnOf(cluster.region.name, resource),
    type,
    ...(NODE_TYPES[type] ?? { username, kubernetesGroups }),
    tags: checkedTags(input.tags),
    createdAt: new Date(),
    modifiedAt: new Date(),
  };
  const entry = { description, policies: new Map() };
  cluster.entries.set(principalArn, entry);
  return entry;
}

/** The entry that EKS makes by itself for the role of a managed group or a Fargate profile. */
export function ensureNodeEntry(cluster: Cluster, roleArn: string, type: string): void {
  if (usesEntries(cluster) && !cluster.entries.has(roleArn)) addEntry(cluster, roleArn, { type });
}

function ensureGroupEntry(cluster: Cluster, { description }: Group): void {
  ensureNodeEntry(
    cluster,
    description.nodeRole,
    description.amiType?.startsWith('WINDOWS') ? 'EC2_WINDOWS' : 'EC2_LINUX',
  );
}

export async function authorizeGroup(cluster: Cluster, group: Group): Promise<void> {
  ensureGroupEntry(cluster, group);
  await mapNodeRole(cluster, group.description.nodeRole);
}

/** What EKS does when a cluster first accepts access entries. */
export function bootstrapEntries(cluster: Cluster): void {
  if (!usesEntries(cluster)) return;
  for (const group of cluster.groups.values()) ensureGroupEntry(cluster, group);
  if (!cluster.creatorArn) return;
  addEntry(cluster, cluster.creatorArn, {});
  associatePolicy(cluster, {
    clusterName: cluster.name,
    principalArn: cluster.creatorArn,
    policyArn: policyArnOf(cluster.region.name, 'AmazonEKSClusterAdminPolicy'),
    accessScope: { type: 'cluster' },
  });
}

function checkIdentity(type: string, { username, kubernetesGroups = [] }: UpdateAccessEntryRequest): void {
  check(
    type === 'STANDARD' || (!username && kubernetesGroups.length === 0),
    `An access entry of type ${type} takes neither a username nor Kubernetes groups.`,
  );
  check(!/^(system|eks|aws|amazon|iam):/.test(username ?? ''), `The username ${username} has a reserved prefix.`);
  const reserved = kubernetesGroups.find((group) => group.startsWith('system:'));
  check(!reserved, `The kubernetes group name ${reserved} is invalid, it cannot start with system:`);
}

async function createEntry(cluster: Cluster, input: CreateAccessEntryRequest): Promise<object> {
  const { principalArn = '', type = 'STANDARD' } = input;
  const entries = entriesOf(cluster);
  check(type === 'STANDARD' || type in NODE_TYPES, `The access entry type is not valid: ${type}`);
  check(
    /^arn:[\w-]+:iam::\d{12}:(root$|user\/.|role\/(?!aws-service-role\/).)/.test(principalArn),
    `The principalArn parameter format is not valid: ${principalArn}`,
  );
  checkIdentity(type, input);
  if (type !== 'STANDARD') await checkRole(cluster.region, principalArn);
  if (entries.has(principalArn)) throw inUse('The specified access entry resource is already in use on this cluster.');
  const { description } = addEntry(cluster, principalArn, input);
  await syncNodes(cluster);
  return { accessEntry: description };
}

function updateEntry(cluster: Cluster, input: UpdateAccessEntryRequest): object {
  const { description } = findEntry(cluster, input);
  if (description.type === 'STANDARD') {
    checkIdentity(description.type, input);
    description.kubernetesGroups = input.kubernetesGroups ?? [];
    description.username = input.username || defaultUsername(description.principalArn ?? '');
  } else checkIdentity(description.type ?? '', input);
  description.modifiedAt = new Date();
  return { accessEntry: description };
}

async function deleteEntry(cluster: Cluster, input: DescribeAccessEntryRequest): Promise<void> {
  findEntry(cluster, input);
  cluster.entries.delete(input.principalArn ?? '');
  await syncNodes(cluster);
}

function associatePolicy(cluster: Cluster, input: AssociateAccessPolicyRequest): object {
  const { principalArn, policyArn = '', accessScope: { type, namespaces = [] } = {} } = input;
  const { description, policies } = findEntry(cluster, input);
  check(
    description.type === 'STANDARD' || description.type === 'EC2',
    'This operation can only be performed on Access Entries with a type of "STANDARD".',
  );
  const known = POLICIES.find((name) => policyArnOf(cluster.region.name, name) === policyArn);
  found(known, 'The specified policyArn could not be found.');
  check(
    type === (namespaces.length > 0 ? 'namespace' : 'cluster'),
    'An access scope is of type cluster with no namespaces, or of type namespace with at least one.',
  );
  const now = new Date();
  const associatedAccessPolicy = { policyArn, accessScope: { type, namespaces }, associatedAt: now, modifiedAt: now };
  policies.set(policyArn, associatedAccessPolicy);
  return { clusterName: cluster.name, principalArn, associatedAccessPolicy };
}

function disassociatePolicy(cluster: Cluster, input: DisassociateAccessPolicyRequest): void {
  const { policies } = findEntry(cluster, input);
  found(policies.get(input.policyArn ?? ''), 'The specified policyArn could not be found.');
  policies.delete(input.policyArn ?? '');
}

function listEntries(cluster: Cluster, input: ListAccessEntriesRequest): object {
  const arns = [...entriesOf(cluster)]
    .filter(([, { policies }]) => !input.associatedPolicyArn || policies.has(input.associatedPolicyArn))
    .map(([arn]) => arn);
  return page('accessEntries', arns, input);
}

function listAssociated(cluster: Cluster, input: ListAssociatedAccessPoliciesRequest): object {
  const policies = page('associatedAccessPolicies', findEntry(cluster, input).policies.values(), input);
  return { clusterName: cluster.name, principalArn: input.principalArn, ...policies };
}

function listPolicies(input: Paging, { region }: Call): object {
  const policies = POLICIES.map((name) => ({ name, arn: policyArnOf(region.name, name) }));
  return page('accessPolicies', policies, input);
}

const ENTRY = '/access-entries/{principalArn}';

export const accessOperations: Operations = {
  CreateAccessEntry: onCluster('POST', '/access-entries', createEntry),
  ListAccessEntries: onCluster('GET', '/access-entries', listEntries),
  DescribeAccessEntry: onCluster('GET', ENTRY, (cluster, input: DescribeAccessEntryRequest) => ({
    accessEntry: findEntry(cluster, input).description,
  })),
  UpdateAccessEntry: onCluster('POST', ENTRY, updateEntry),
  DeleteAccessEntry: onCluster('DELETE', ENTRY, deleteEntry),
  AssociateAccessPolicy: onCluster('POST', `${ENTRY}/access-policies`, associatePolicy),
  ListAssociatedAccessPolicies: onCluster('GET', `${ENTRY}/access-policies`, listAssociated),
  DisassociateAccessPolicy: onCluster('DELETE', `${ENTRY}/access-policies/{policyArn}`, disassociatePolicy),
  ListAccessPolicies: { route: 'GET /access-policies', run: listPolicies },
};
