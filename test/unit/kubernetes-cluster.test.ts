import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { listen } from '../../sandbox/program.ts';
import { KubernetesCluster } from '../../src/kubernetes/cluster.ts';
import { podReader, readQuantity, toBudget, toNode, toVolume } from '../../src/kubernetes/objects.ts';
import { editFor } from '../../src/settle/drain/node-marks.ts';

const rawPod = (metadata = {}, spec = {}, status = {}) => ({
  metadata: { uid: 'u1', namespace: 'shop', name: 'db-0', creationTimestamp: '2026-01-01T00:00:00Z', ...metadata },
  spec: { containers: [], ...spec },
  status,
});
const ready = (status) => ({ conditions: [{ type: 'Ready', status }] });

describe('objects', () => {
  test.each([
    ['250m', 0.25],
    ['1.5Gi', 1.5 * 2 ** 30],
    ['100Ki', 102_400],
    ['2k', 2000],
    ['1e3', 1000],
    ['1E3', 1000],
    [undefined, 0],
  ])('the quantity %s is %d', (quantity, value) => expect(readQuantity(quantity)).toBe(value));

  test.each([
    ['aws:///eu-west-1a/i-0abc', ready('True'), 'i-0abc', 'ready'],
    ['aws:///eu-west-1a/1234/fargate-ip-10-0-0-1', ready('Unknown'), undefined, 'silent'],
    [undefined, undefined, undefined, 'not-ready'],
  ])('a node on %s', (providerID, status, instanceId, health) => {
    expect(toNode({ metadata: {}, spec: { providerID }, status })).toMatchObject({ instanceId, health });
  });

  test.each([
    [{ ownerReferences: [{ apiVersion: 'apps/v1', kind: 'DaemonSet', controller: true }] }, 'apps/DaemonSet'],
    [{ ownerReferences: [{ apiVersion: 'v1', kind: 'Node', controller: true }] }, 'Node'],
    [{ ownerReferences: [{ apiVersion: 'apps/v1', kind: 'ReplicaSet' }] }, undefined],
  ])('the controller of %j is %s', (metadata, kind) => expect(podReader()(rawPod(metadata)).owner?.kind).toBe(kind));

  test('a pod asks for what its containers and sidecars do, and an emptyDir in memory is no scratch', () => {
    const asks = (cpu, more = {}) => ({ resources: { requests: { cpu, memory: '1Mi' } }, ...more });
    const spec = {
      containers: [asks('100m'), {}],
      initContainers: [asks('0.2', { restartPolicy: 'Always' }), asks('50m')],
      volumes: [{ emptyDir: { medium: 'Memory' } }, { persistentVolumeClaim: { claimName: 'data' } }],
    };
    const read = podReader();
    const pod = read(rawPod({}, spec, { phase: 'Failed' }));
    expect(pod).toMatchObject({ phase: 'finished', scratch: false, claims: ['shop/data'] });
    expect(pod.demands.requests).toEqual({ cpu: 300, memory: 2 ** 21, pods: 1 });
    expect(read(rawPod({ uid: 'u2' }, spec)).demands).toBe(pod.demands);
    expect(read(rawPod({}, { volumes: [{ emptyDir: {} }] })).scratch).toBe(true);
  });

  test('an empty selector differs from none, and an edited budget is not yet counted', () => {
    const budget = (spec) => toBudget({ metadata: { generation: 2 }, spec, status: { observedGeneration: 1 } });
    expect(budget({ selector: {} })).toMatchObject({ selector: [], counted: false, allowed: 0 });
    expect(budget({}).selector).toBeUndefined();
  });

  test('a term that is empty, or names one node, fits no other node', () => {
    const zone = [{ key: 'zone', operator: 'In', values: ['a'] }];
    const nodeSelectorTerms = [
      {},
      { matchFields: [{ key: 'metadata.name', operator: 'In' }] },
      { matchExpressions: zone },
    ];
    expect(toVolume({ metadata: {}, spec: { nodeAffinity: { required: { nodeSelectorTerms } } } }).nodes).toEqual([
      zone,
    ]);
  });
});

/** A server that gives these answers in turn. One with no status drops the connection. */
async function serve(...answers) {
  const bodies = [];
  const server = createServer(async (request, response) => {
    bodies.push(JSON.parse((await text(request)) || 'null'));
    const [status, body = {}] = answers.shift();
    if (status) response.writeHead(status).end(JSON.stringify(body));
    else response.destroy();
  });
  const endpoint = `http://127.0.0.1:${await listen(server)}`;
  const cluster = new KubernetesCluster({ endpoint, ca: '', token: async () => 't', noProxy: '*', retryDelayMs: 1 });
  onTestFinished(async () => {
    await cluster.close();
    server.close().closeAllConnections();
  });
  return { cluster, bodies };
}

const because = (reason) => ({ message: reason, details: { causes: [{ reason }] } });

test.each([
  ['accepted', [[201]], undefined],
  ['gone', [[404]], undefined],
  ['in a terminating namespace', [[403, because('NamespaceTerminating')]], undefined],
  ['over budget', [[429, because('DisruptionBudget')]], 'DisruptionBudget'],
  ['replaced by one of its name', [[409], [200, rawPod({ uid: 'u2' })]], undefined],
  [
    'under two budgets',
    [
      [500, { message: 'more than one' }],
      [200, rawPod()],
    ],
    'more than one',
  ],
  ['evicted, with the answer lost', [[], [200, rawPod({ deletionTimestamp: '2026-01-01T00:01:00Z' })]], undefined],
  ['gone after a timeout', [[504], [404]], undefined],
])('evicting a pod that is %s', async (_, answers, refusal) => {
  const { cluster, bodies } = await serve(...answers);
  expect(await cluster.evict(podReader()(rawPod()))).toEqual(refusal && expect.stringContaining(refusal));
  expect(bodies).toHaveLength(answers.length);
  expect(bodies[0].deleteOptions).toEqual({ preconditions: { uid: 'u1' } });
});

test("a node edit that meets a conflict keeps the other writer's taint", async () => {
  const node = (resourceVersion, taints) => ({ metadata: { name: 'n', resourceVersion }, spec: { taints } });
  const { cluster, bodies } = await serve([409], [200, node('2', [{ key: 'theirs', effect: 'NoSchedule' }])], [200]);
  await cluster.editNode(toNode(node('1', [])), (current) => editFor('draining', current));
  expect(bodies[2].metadata.resourceVersion).toBe('2');
  expect(bodies[2].spec.taints.map(({ key }) => key)).toEqual(['theirs', 'eksmith/draining']);
});
