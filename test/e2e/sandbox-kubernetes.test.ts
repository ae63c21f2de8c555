import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { startControlPlane } from '../../sandbox/kubernetes/control-plane.ts';
import { connect, NODES, podPath, podsOn, readiness } from '../../sandbox/kubernetes/objects.ts';
import { observe } from '../../sandbox/kubernetes/observer.ts';
import { type ControlPlane, ROLE_GROUPS } from '../../sandbox/kubernetes/types.ts';
import type { KubernetesClient } from '../../src/kubernetes/client.ts';
import {
  createBudget,
  createDaemonSet,
  createDeployment,
  createPod,
  createStatefulSet,
  podsOf,
  waitUntilReady,
} from '../support/workloads.ts';

let cluster: ControlPlane;
let client: KubernetesClient;

/** Each test has its own pool of nodes, named by what comes before the dash. */
function addNode(name: string, zone = 'us-east-1a') {
  const labels = { pool: name.split('-')[0], 'topology.kubernetes.io/zone': zone };
  return cluster.addNode({
    name,
    providerId: `aws:///${zone}/${name}`,
    labels,
    taints: [],
    kubeletVersion: 'v1.34.3',
    ready: true,
  });
}

const on = (pool: string) => ({ spec: { nodeSelector: { pool } } });
const nodesOf = async (app: string) => (await podsOf(client, app)).map((pod) => pod.spec.nodeName);

function connectAs(token: string) {
  const user = connect({ endpoint: cluster.endpoint, ca: cluster.ca, token });
  onTestFinished(() => user.close());
  return user;
}

beforeAll(async () => {
  cluster = await startControlPlane({
    name: 'test',
    authenticate: async (token) => (token === 'viewer' ? { username: 'ann', groups: [ROLE_GROUPS.view] } : undefined),
  });
  client = connect(cluster.admin);
});

afterAll(async () => {
  await client.close();
  await cluster.stop();
});

test('the first connection finds what was done before it', async () => {
  await addNode('early-1');
  await addNode('early-2');
  await cluster.removeNode('early-2');
  await cluster.updateNode('early-1', { labels: { team: 'a' }, addTaints: [{ key: 'gpu', effect: 'NoSchedule' }] });
  await cluster.writeAwsAuth({ mapRoles: '[]' });

  const { items } = await client.list(NODES, (node) => node);
  expect(items).toMatchObject([
    { metadata: { name: 'early-1', labels: { team: 'a' } }, spec: { taints: [{ key: 'gpu' }] } },
  ]);
  expect(await cluster.readAwsAuth()).toEqual({ mapRoles: '[]' });
});

test('a token gets the access of its groups, and a change to aws-auth is reported', async () => {
  const path = '/api/v1/namespaces/kube-system/configmaps/aws-auth';
  const body = { data: { mapRoles: '- rolearn: x' } };
  const changes = [];
  cluster.onAwsAuthChange((data) => changes.push(data));
  await cluster.writeAwsAuth({ mapUsers: '[]' });

  await expect(connectAs('stranger').request('GET', path)).rejects.toMatchObject({ status: 401 });
  await expect(connectAs('viewer').request('GET', path)).resolves.toMatchObject({ data: { mapUsers: '[]' } });
  await expect(connectAs('viewer').request('PATCH', path, { body })).rejects.toMatchObject({ status: 403 });
  await client.request('PATCH', path, { body });
  await expect.poll(() => changes.at(-1)).toEqual({ mapUsers: '[]', ...body.data });
});

test('an unreachable cluster still answers its administrator', async () => {
  const get = (from: KubernetesClient) => from.request('GET', '/version', { retry: false });
  const viewer = connectAs('viewer');
  await get(viewer);
  cluster.setReachable(false);
  await expect(get(viewer)).rejects.toMatchObject({ status: undefined, transient: true });
  await expect(get(client)).resolves.toMatchObject({ minor: '34' });
  cluster.setReachable(true);
  await expect(get(viewer)).resolves.toMatchObject({ minor: '34' });
});

test('a drain keeps to the budget and leaves DaemonSet pods', async () => {
  await addNode('web-1');
  await createDeployment(client, 'web', 4, on('web'));
  await createDaemonSet(client, 'agent', on('web'));
  await createBudget(client, 'web', { maxUnavailable: 1 });
  await addNode('web-2');
  const observer = await observe(client);

  expect(await cluster.drain('web-1', { timeoutMs: 60_000 })).toEqual({ remaining: [] });
  await waitUntilReady(client, 'web', 4);
  expect((await observer.stop()).web).toEqual({ ready: 4, lowest: 3, created: 4, deleted: 4 });
  expect((await podsOn(client, 'web-1')).map((pod) => pod.metadata.labels.app)).toEqual(['agent']);
});

test('a budget blocks a drain but not a termination, and the observer catches the breach', async () => {
  await addNode('api-1');
  await createDeployment(client, 'api', 3, on('api'));
  await createBudget(client, 'api', { minAvailable: 3 });
  const observer = await observe(client);

  expect((await cluster.drain('api-1', { timeoutMs: 500 })).remaining).toHaveLength(3);
  expect(observer.report().api.lowest).toBe(3);
  await cluster.removeNode('api-1');
  await addNode('api-2');
  await waitUntilReady(client, 'api', 3);
  expect((await observer.stop()).api).toMatchObject({ ready: 3, lowest: 0 });
});

test('a volume holds its pod to a zone, and is attached where the pod runs', async () => {
  const attachments = async () =>
    (await client.list('/apis/storage.k8s.io/v1/volumeattachments', (raw) => raw.spec.nodeName)).items;
  await addNode('db-1', 'us-east-1a');
  await createStatefulSet(client, 'db', 1, { ...on('db'), volume: true });
  expect(await attachments()).toEqual(['db-1']);

  await addNode('db-2', 'us-east-1b');
  await cluster.drain('db-1', { timeoutMs: 60_000 });
  await expect.poll(attachments).toEqual([]);
  expect(await nodesOf('db')).toEqual([undefined]);
  await addNode('db-3', 'us-east-1a');
  await waitUntilReady(client, 'db', 1);
  expect(await attachments()).toEqual(['db-3']);
});

test('a Job finishes, and a NoExecute taint throws pods off', async () => {
  await addNode('batch-1');
  const jobs = '/apis/batch/v1/namespaces/default/jobs';
  const template = {
    metadata: { annotations: { 'sandbox/run-ms': '10' } },
    spec: { ...on('batch').spec, restartPolicy: 'Never', containers: [{ name: 'main', image: 'none' }] },
  };
  await client.request('POST', jobs, { body: { metadata: { name: 'once' }, spec: { template } } });
  await expect.poll(() => client.request('GET', `${jobs}/once`)).toMatchObject({ status: { succeeded: 1 } });

  await createPod(client, 'bare', on('batch'));
  await cluster.updateNode('batch-1', { addTaints: [{ key: 'go', effect: 'NoExecute' }] });
  await expect.poll(() => nodesOf('bare')).toEqual([]);
});

test('a dead kubelet turns Unknown, and confirms no deletion until it is back', async () => {
  await addNode('dead-1');
  await createPod(client, 'stuck', on('dead'));
  await cluster.killNode('dead-1');
  await client.request('DELETE', podPath((await podsOf(client, 'stuck'))[0]));

  await expect.poll(async () => readiness(await client.request('GET', `${NODES}/dead-1`))).toBe('Unknown');
  expect(await nodesOf('stuck')).toEqual(['dead-1']);
  await cluster.setReady('dead-1', true);
  await expect.poll(() => nodesOf('stuck')).toEqual([]);
});
