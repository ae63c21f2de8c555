import type { StartControlPlane } from '../../kubernetes/types.ts';
import type { Context, Region } from '../context.ts';
import { type AwsRequest, type AwsResponse, type Caller, jsonResponse } from '../protocol.ts';
import { check, found } from './errors.ts';
import { arnOf, type Cluster, type Clusters } from './state.ts';

export interface Call {
  context: Context;
  region: Region;
  caller: Caller;
  clusters: Clusters;
  startControlPlane: StartControlPlane;
}

/** `route` is the API model's method and URI. The input holds the body, the query and the URI's parameters. */
export interface Operation {
  route: string;
  run(input: never, call: Call): unknown;
}

export type Operations = Record<string, Operation>;

export function findCluster(clusters: Clusters, region: string, name: string): Cluster {
  return found(clusters.get(arnOf(region, `cluster/${name}`)), `No cluster found for name: ${name}.`);
}

/** An operation under `/clusters/{name}`. A repeated client request token gets the first answer again. */
export function onCluster<Input>(
  method: string,
  path: string,
  run: (cluster: Cluster, input: Input) => unknown,
): Operation {
  return {
    route: `${method} /clusters/{clusterName}${path}`,
    async run(input: Input & { clusterName: string; clientRequestToken?: string }, call: Call): Promise<unknown> {
      const cluster = findCluster(call.clusters, call.region.name, input.clusterName);
      if (!input.clientRequestToken) return run(cluster, input);
      const key = `${path} ${input.clientRequestToken}`;
      if (!cluster.replies.has(key)) cluster.replies.set(key, structuredClone(await run(cluster, input)));
      return cluster.replies.get(key);
    },
  };
}

/** The URI's parameters, if the request is for this route. */
export function match(route: string, request: AwsRequest): Record<string, string> | undefined {
  const pattern = new RegExp(`^${route.replace(/\{(\w+)\}/g, '(?<$1>[^/]+)')}$`);
  const result = pattern.exec(`${request.method} ${request.url.pathname}`);
  if (!result) return undefined;
  return Object.fromEntries(Object.entries(result.groups ?? {}).map(([key, text]) => [key, decodeURIComponent(text)]));
}

const QUERY_LISTS = new Set(['tagKeys', 'clusterVersions', 'types', 'publishers', 'owners', 'include']);
const QUERY_SCALARS = new Set(['maxResults', 'preserve', 'defaultOnly', 'includeAll']);

export function inputOf(route: string, request: AwsRequest): never {
  const query = request.url.searchParams;
  const fields = [...query].map(([key, text]) => {
    if (QUERY_LISTS.has(key)) return [key, query.getAll(key)];
    return [key, QUERY_SCALARS.has(key) ? JSON.parse(text.toLowerCase()) : text];
  });
  return { ...JSON.parse(request.body || '{}'), ...Object.fromEntries(fields), ...match(route, request) } as never;
}

/** REST JSON writes a time as seconds since the epoch. */
export function reply(output: unknown): AwsResponse {
  function seconds(this: Record<string, unknown>, key: string, value: unknown): unknown {
    const original = this[key];
    return original instanceof Date ? original.getTime() / 1000 : value;
  }
  return { ...jsonResponse({}), body: JSON.stringify(output ?? {}, seconds) };
}

export interface Paging {
  maxResults?: number;
  nextToken?: string;
}

export function page(field: string, items: Iterable<unknown>, { maxResults = 100, nextToken }: Paging): object {
  check(maxResults >= 1 && maxResults <= 100, 'maxResults must be between 1 and 100.');
  const start = nextToken ? Number(Buffer.from(nextToken, 'base64url').toString()) : 0;
  check(Number.isInteger(start) && start >= 0, 'The nextToken is not valid.');
  const all = [...items];
  const end = start + maxResults;
  return {
    [field]: all.slice(start, end),
    nextToken: end < all.length ? Buffer.from(String(end)).toString('base64url') : undefined,
  };
}
