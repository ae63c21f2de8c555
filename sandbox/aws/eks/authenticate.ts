import { createHash, createHmac } from 'node:crypto';
import { type Identity, ROLE_GROUPS } from '../../kubernetes/types.ts';
import { OFFLINE_ENV } from '../../moto.ts';
import type { Context } from '../context.ts';
import type { Caller } from '../protocol.ts';
import { mappedIdentity } from './aws-auth.ts';
import { nameIn } from './references.ts';
import type { Cluster, Entry } from './state.ts';

const PREFIX = 'k8s-aws-v1.';
const LIFE_MS = 15 * 60_000;

/** Signatures are checked for these keys. moto keeps to itself the secrets of those that it issues. */
const SECRETS: Record<string, string> = { [OFFLINE_ENV.AWS_ACCESS_KEY_ID]: OFFLINE_ENV.AWS_SECRET_ACCESS_KEY };

const POLICY_GROUPS: Record<string, string> = {
  AmazonEKSClusterAdminPolicy: ROLE_GROUPS['cluster-admin'],
  AmazonEKSAdminPolicy: ROLE_GROUPS.admin,
  AmazonEKSEditPolicy: ROLE_GROUPS.edit,
  AmazonEKSViewPolicy: ROLE_GROUPS.view,
  AmazonEKSAdminViewPolicy: ROLE_GROUPS.view,
};

function sha256(text: string): string {
  return createHash('sha256').update(text).digest('hex');
}

function uriEncode(text: string): string {
  return encodeURIComponent(text).replace(/[!'()*]/g, (char) => `%${char.charCodeAt(0).toString(16).toUpperCase()}`);
}

/** Signature Version 4, written out so that it owes nothing to the signer whose tokens it checks. */
function signatureOf(url: URL, clusterName: string, secret: string): string {
  const query = [...url.searchParams]
    .filter(([name]) => name !== 'X-Amz-Signature')
    .sort(([left], [right]) => (left < right ? -1 : 1))
    .map((pair) => pair.map(uriEncode).join('='));
  const headers = `host:${url.host}\nx-k8s-aws-id:${clusterName}\n`;
  const request = ['GET', url.pathname, query.join('&'), headers, 'host;x-k8s-aws-id', sha256('')].join('\n');
  const scope = url.searchParams.get('X-Amz-Credential')?.split('/').slice(1) ?? [];
  const text = ['AWS4-HMAC-SHA256', url.searchParams.get('X-Amz-Date'), scope.join('/'), sha256(request)].join('\n');
  let key = Buffer.from(`AWS4${secret}`);
  for (const part of [...scope, text]) key = createHmac('sha256', key).update(part).digest();
  return key.toString('hex');
}

/** The access key that signed a valid token for this cluster. The token's URL is read, and never called. */
function signerOf(context: Context, cluster: Cluster, token: string): string | undefined {
  const text = Buffer.from(token.slice(PREFIX.length), 'base64url').toString();
  if (!/^k8s-aws-v1\.[\w-]+$/.test(token) || token.length > 4096 || !URL.canParse(text)) return undefined;
  const url = new URL(text);
  const param = (name: string): string => url.searchParams.get(name) ?? '';
  const [accessKeyId = '', , , service] = param('X-Amz-Credential').split('/');
  const signedAt = Date.parse(param('X-Amz-Date').replace(/^(....)(..)(..)T(..)(..)(..)Z$/, '$1-$2-$3T$4:$5:$6Z'));
  const secret = SECRETS[accessKeyId];
  const valid =
    (url.origin === context.url ||
      /^https:\/\/sts(-fips)?(\.[\w-]+)?\.amazonaws\.(com|com\.cn|eu)$/.test(url.origin)) &&
    service === 'sts' &&
    param('Action') === 'GetCallerIdentity' &&
    param('X-Amz-SignedHeaders') === 'host;x-k8s-aws-id' &&
    Number(param('X-Amz-Expires')) <= 900 &&
    Math.abs(Date.now() - signedAt) <= LIFE_MS &&
    (secret === undefined || param('X-Amz-Signature') === signatureOf(url, cluster.name, secret));
  return valid ? accessKeyId : undefined;
}

function identityOfEntry({ description, policies }: Entry): Identity {
  const granted = [...policies]
    .filter(([, { accessScope }]) => accessScope?.type === 'cluster')
    .flatMap(([arn]) => POLICY_GROUPS[nameIn(arn)] ?? []);
  return { username: description.username ?? '', groups: [...(description.kubernetesGroups ?? []), ...granted] };
}

function identityOf(cluster: Cluster, { principalArn }: Caller): Identity | undefined {
  const entry = cluster.entries.get(principalArn);
  if (entry) return identityOfEntry(entry);
  if (cluster.description.accessConfig?.authenticationMode === 'CONFIG_MAP' && principalArn === cluster.creatorArn) {
    return { username: 'kubernetes-admin', groups: [ROLE_GROUPS['cluster-admin']] };
  }
  return mappedIdentity(cluster, principalArn);
}

export async function authenticate(context: Context, cluster: Cluster, token: string): Promise<Identity | undefined> {
  const accessKeyId = signerOf(context, cluster, token);
  if (!accessKeyId) return undefined;
  const caller = await context.callerOf(accessKeyId, cluster.region.name);
  const identity = identityOf(cluster, caller);
  return identity && { ...identity, username: identity.username.replace('{{SessionName}}', nameIn(caller.arn)) };
}
