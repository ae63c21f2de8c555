import { Hash } from '@smithy/hash-node';
import { SignatureV4 } from '@smithy/signature-v4';
import type { Session } from './session.ts';

export interface Token {
  token: string;
  expires: Date;
}

/** EKS takes a token for 15 minutes. */
const LIFE_MS = 10 * 60_000;

/** A token for the Kubernetes API: a presigned GetCallerIdentity URL that is bound to the cluster's name. */
export async function clusterToken({ sts, region }: Session, cluster: string): Promise<Token> {
  const credentials = await sts.config.credentials();
  // EKS calls this URL itself, and takes only STS's public hosts.
  const { hostname, origin } = sts.config.endpointProvider({ Region: region }).url;
  const signer = new SignatureV4({ service: 'sts', region, credentials, sha256: Hash.bind(null, 'sha256') });
  const { query } = await signer.presign(
    {
      method: 'GET',
      protocol: 'https:',
      hostname,
      path: '/',
      query: { Action: 'GetCallerIdentity', Version: '2011-06-15' },
      headers: { host: hostname, 'x-k8s-aws-id': cluster },
    },
    { expiresIn: 60 },
  );
  const url = `${origin}/?${new URLSearchParams(query as Record<string, string>)}`;
  const expires = Math.min(Date.now() + LIFE_MS, credentials.expiration?.getTime() ?? Number.POSITIVE_INFINITY);
  return { token: `k8s-aws-v1.${Buffer.from(url).toString('base64url')}`, expires: new Date(expires) };
}

/** Gives the same token until it is about to expire, or the server has refused it. */
export function tokenSource(session: Session, cluster: string): (refresh: boolean) => Promise<string> {
  let current: Token | undefined;
  return async (refresh) => {
    if (refresh || !current || current.expires.getTime() - Date.now() < 60_000) {
      current = await clusterToken(session, cluster);
    }
    return current.token;
  };
}
