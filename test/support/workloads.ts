import { expect, vi } from 'vitest';
import { isReady, type Pod } from '../../sandbox/kubernetes/objects.ts';
import type { KubernetesClient } from '../../src/kubernetes/client.ts';

// Everything is made in the namespace `default`, and its pods carry the label `app: NAME`.
const APPS = '/apis/apps/v1/namespaces/default';
const PODS = '/api/v1/namespaces/default/pods';
const BUDGETS = '/apis/policy/v1/namespaces/default/poddisruptionbudgets';

/** Unlike expect.poll, this works in hooks and in concurrent tests. */
export function eventually<Result>(check: () => Result | Promise<Result>) {
  return vi.waitFor(check, { timeout: 90_000, interval: 100 });
}

export interface PodOptions {
  /** Merged into the pod's spec: `nodeSelector`, `tolerations`, `volumes` and so on. */
  spec?: object;
  /** docs/sandbox.md lists the ones that steer a pod. */
  annotations?: Record<string, string>;
  /** False returns without waiting for the pods to be Ready. */
  wait?: boolean;
}

function template(app: string, { spec, annotations }: PodOptions) {
  return {
    metadata: { labels: { app }, annotations },
    spec: { containers: [{ name: 'main', image: 'none' }], ...spec },
  };
}

async function createController(
  client: KubernetesClient,
  kind: string,
  app: string,
  spec: object,
  options: PodOptions,
) {
  await client.request('POST', `${APPS}/${kind}`, {
    body: {
      metadata: { name: app },
      spec: { selector: { matchLabels: { app } }, template: template(app, options), ...spec },
    },
  });
}

export async function podsOf(client: KubernetesClient, app: string) {
  return (await client.list(PODS, (pod: Pod) => pod, { query: { labelSelector: `app=${app}` } })).items;
}

/** Waits until the app has exactly this many pods, and all are Ready. */
export async function waitUntilReady(client: KubernetesClient, app: string, count: number) {
  const serving = async () => (await podsOf(client, app)).map((pod) => isReady(pod) && !pod.metadata.deletionTimestamp);
  await eventually(async () => expect(await serving(), `the pods of ${app}`).toEqual(Array(count).fill(true)));
}

export async function createDeployment(
  client: KubernetesClient,
  app: string,
  replicas: number,
  options: PodOptions = {},
) {
  await createController(client, 'deployments', app, { replicas }, options);
  if (options.wait !== false) await waitUntilReady(client, app, replicas);
}

/** With `volume`, each pod gets a volume in the zone where it first runs. */
export async function createStatefulSet(
  client: KubernetesClient,
  app: string,
  replicas: number,
  options: PodOptions & { volume?: boolean } = {},
) {
  const claim = {
    metadata: { name: 'data' },
    spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
  };
  const volumeClaimTemplates = options.volume ? [claim] : [];
  await createController(client, 'statefulsets', app, { replicas, serviceName: app, volumeClaimTemplates }, options);
  if (options.wait !== false) await waitUntilReady(client, app, replicas);
}

export async function createDaemonSet(client: KubernetesClient, app: string, options: PodOptions = {}) {
  await createController(client, 'daemonsets', app, {}, options);
  if (options.wait === false) return;
  await eventually(async () => {
    const { status } = await client.request('GET', `${APPS}/daemonsets/${app}`);
    expect(status.numberReady).toBe(Math.max(1, status.desiredNumberScheduled));
  });
}

/** A pod with no controller. */
export async function createPod(client: KubernetesClient, app: string, options: PodOptions = {}) {
  const { metadata, spec } = template(app, options);
  await client.request('POST', PODS, { body: { metadata: { ...metadata, name: app }, spec } });
  if (options.wait !== false) await waitUntilReady(client, app, 1);
}

/** Returns once the disruption controller has counted the budget. */
export async function createBudget(
  client: KubernetesClient,
  app: string,
  limit: { maxUnavailable: number | string } | { minAvailable: number | string },
  name = app,
) {
  const body = { metadata: { name }, spec: { selector: { matchLabels: { app } }, ...limit } };
  await client.request('POST', BUDGETS, { body });
  await eventually(async () =>
    expect((await client.request('GET', `${BUDGETS}/${name}`)).status.observedGeneration).toBe(1),
  );
}

export async function deleteBudget(client: KubernetesClient, name: string) {
  await client.request('DELETE', `${BUDGETS}/${name}`);
}
