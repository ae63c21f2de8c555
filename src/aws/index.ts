// The SDK is large, so workflows import this file only when they need AWS.
import type { Cloud } from '../settle/cloud.ts';
import type { Identity } from '../terraform/root.ts';
import { Catalogue } from './catalogue.ts';
import { AwsCloud } from './cloud.ts';
import { Session } from './session.ts';
import { clusterToken, type Token, tokenSource } from './token.ts';

export interface Aws {
  cloud: Cloud;
  catalogue: Catalogue;
  caller(): Promise<string>;
  token(): Promise<Token>;
  cachedToken(refresh: boolean): Promise<string>;
}

export function connect(cluster: { name: string; region: string }, identity: Identity): Aws {
  const session = new Session(cluster.region, identity);
  return {
    cloud: new AwsCloud(session, cluster.name),
    catalogue: new Catalogue(session),
    caller: () => session.caller(),
    token: () => clusterToken(session, cluster.name),
    cachedToken: tokenSource(session, cluster.name),
  };
}
