import { parseDocument, stringify } from 'yaml';
import type { Identity } from '../../kubernetes/types.ts';
import { type Cluster, inOrder } from './state.ts';

export const NODE_USERNAME = 'system:node:{{EC2PrivateDNSName}}';

interface Mapping {
  rolearn?: string;
  userarn?: string;
  username?: string;
  groups?: string[];
}

/** A list that does not parse maps nobody. */
function mappingsIn(text = ''): Mapping[] {
  const document = parseDocument(text);
  const list: unknown = document.errors.length === 0 && document.toJS();
  return Array.isArray(list) ? list.filter(Boolean) : [];
}

/** aws-auth knows a role only by its ARN without the path. */
function withoutPath(arn: string): string {
  return arn.replace(/:role\/.*\//, ':role/');
}

function usesAwsAuth(cluster: Cluster): boolean {
  return cluster.description.accessConfig?.authenticationMode !== 'API';
}

export function mappedIdentity(cluster: Cluster, principalArn: string): Identity | undefined {
  if (!usesAwsAuth(cluster)) return undefined;
  const mapping =
    mappingsIn(cluster.awsAuth?.mapRoles).find(({ rolearn }) => rolearn === withoutPath(principalArn)) ??
    mappingsIn(cluster.awsAuth?.mapUsers).find(({ userarn }) => userarn === principalArn);
  return mapping && { username: mapping.username ?? principalArn, groups: mapping.groups ?? [] };
}

async function editRoles(cluster: Cluster, edit: (mappings: Mapping[]) => Mapping[]): Promise<void> {
  if (!usesAwsAuth(cluster)) return;
  await inOrder(cluster, async () => {
    const data = await cluster.plane.readAwsAuth();
    const edited = { ...data, mapRoles: stringify(edit(mappingsIn(data?.mapRoles))) };
    await cluster.plane.writeAwsAuth(edited);
    cluster.awsAuth = edited;
  });
}

export function mapNodeRole(cluster: Cluster, roleArn: string): Promise<void> {
  const rolearn = withoutPath(roleArn);
  const mapping = { rolearn, username: NODE_USERNAME, groups: ['system:bootstrappers', 'system:nodes'] };
  return editRoles(cluster, (all) => (all.some((other) => other.rolearn === rolearn) ? all : [...all, mapping]));
}

export function unmapRole(cluster: Cluster, roleArn: string): Promise<void> {
  return editRoles(cluster, (all) => all.filter(({ rolearn }) => rolearn !== withoutPath(roleArn)));
}
