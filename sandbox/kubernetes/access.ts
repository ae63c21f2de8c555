import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { ignoreStatus, type KubernetesClient } from '../../src/kubernetes/client.ts';
import { type Watch, watch } from '../../src/kubernetes/watch.ts';
import { listen } from '../program.ts';
import type { Metadata } from './objects.ts';
import { type AwsAuth, type ControlPlaneOptions, ROLE_GROUPS } from './types.ts';

const RBAC = '/apis/rbac.authorization.k8s.io/v1';
const CONFIG_MAPS = '/api/v1/namespaces/kube-system/configmaps';

interface ConfigMap {
  metadata: Metadata;
  data?: AwsAuth;
}

/** Answers the API server's TokenReviews. */
export async function startTokenWebhook(
  authenticate: ControlPlaneOptions['authenticate'],
): Promise<{ url: string; stop(): void }> {
  const server = createServer(async (request, response) => {
    try {
      const { apiVersion, kind, spec } = (await json(request)) as Record<string, unknown> & { spec: { token: string } };
      const user = await authenticate(spec.token);
      response.setHeader('content-type', 'application/json');
      response.end(JSON.stringify({ apiVersion, kind, status: { authenticated: user !== undefined, user } }));
    } catch (error) {
      response.writeHead(500).end(String(error));
    }
  });
  return { url: `http://127.0.0.1:${await listen(server)}`, stop: () => server.close().closeAllConnections() };
}

export async function bindRoleGroups(client: KubernetesClient): Promise<void> {
  for (const [role, group] of Object.entries(ROLE_GROUPS)) {
    const body = {
      metadata: { name: group },
      roleRef: { kind: 'ClusterRole', name: role },
      subjects: [{ kind: 'Group', name: group }],
    };
    await client.request('POST', `${RBAC}/clusterrolebindings`, { body });
  }
}

/** `admin` is empty until a controller has gathered its rules from `edit`, and those from `view`. */
export async function rolesAggregated(client: KubernetesClient): Promise<boolean> {
  const role = await client.request<{ rules?: { resources?: string[] }[] }>('GET', `${RBAC}/clusterroles/admin`);
  return role.rules?.some(({ resources }) => resources?.includes('namespaces')) ?? false;
}

export async function readAwsAuth(client: KubernetesClient): Promise<AwsAuth | undefined> {
  const found = await client.request<ConfigMap>('GET', `${CONFIG_MAPS}/aws-auth`).catch(ignoreStatus(404));
  return found && (found.data ?? {});
}

export async function writeAwsAuth(client: KubernetesClient, data: AwsAuth): Promise<void> {
  const created = await client
    .request('POST', CONFIG_MAPS, { body: { metadata: { name: 'aws-auth' }, data } })
    .catch(ignoreStatus(409));
  if (created) return;
  const body = [{ op: 'add', path: '/data', value: data }];
  await client.request('PATCH', `${CONFIG_MAPS}/aws-auth`, { body, patchType: 'json' });
}

export function watchAwsAuth(
  client: KubernetesClient,
  signal: AbortSignal,
  onChange: () => void,
): Promise<Watch<true>> {
  const query = { fieldSelector: 'metadata.name=aws-auth' };
  return watch(client, CONFIG_MAPS, { query, signal, map: (): true => true, onChange });
}
