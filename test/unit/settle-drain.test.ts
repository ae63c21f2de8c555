import { describe, expect, test } from 'vitest';
import { World } from '../support/world/world.ts';

const MINUTE = 60_000;
const STATEFUL = 'apps/StatefulSet';
const EXCLUDE = 'node.kubernetes.io/exclude-from-external-load-balancers';

/** The apps run on the group `old`, whose nodes are i-1 and i-2. `remove` takes it away, which leaves the group `new`. */
async function scene(apps, rollout = {}, next = {}) {
  const both = [
    { key: 'old', size: 2, rollout },
    { key: 'new', size: 2, ...next },
  ];
  const world = await World.with([both[0]], apps);
  await world.apply(both);
  await world.pass(MINUTE);
  world.writes = [];
  return { world, remove: () => world.apply([both[1]]), revert: () => world.apply(both) };
}

const evicted = (world) => world.calls('evict').map(({ target }) => target);
const podsOf = (world, app) => [...world.app(app).pods].map((uid) => world.cluster.pods.get(uid));

describe('which pods move', () => {
  test('DaemonSet, mirror and finished pods stay, and one with an emptyDir goes', async () => {
    const { world, remove } = await scene([
      { name: 'agent', kind: 'apps/DaemonSet', tolerates: [''] },
      { name: 'static', kind: 'bare', pod: { mirror: true } },
      { name: 'done', kind: 'bare', pod: { phase: 'finished' } },
      { name: 'cache', pod: { scratch: true } },
    ]);
    await remove();
    expect(evicted(world)).toEqual(['cache-0']);
    expect(world.cluster.lost).toEqual([]);
  });

  test.each([
    [{ kind: 'bare' }, {}, /Pod default\/app-0 has no controller.*rollout.evictUnmanagedPods/],
    [{ pod: { scratch: true } }, { keepEmptyDir: true }, /default\/app-0 would lose its emptyDir.*keepEmptyDir/],
    [{ replicas: 2, budgets: [1, 1] }, {}, /budgets default\/app and default\/app-1.*deleteAfterTimeout/],
    [{ replicas: 2, budgets: [0] }, {}, /\(and 1 like it\) is under the budget default\/app, which can never/],
    [{ selector: { group: 'old' } }, {}, /no remaining node has the labels.*rollout.ignorePlacement/],
  ])('%j with %j is refused before any change', async (app, rollout, message) => {
    const { world, remove } = await scene([{ name: 'app', ...app }], rollout);
    await expect(remove()).rejects.toMatchObject({ code: 'blocked', message: expect.stringMatching(message) });
    expect(world.writes).toEqual([]);
  });

  test.each([
    [{ kind: 'bare' }, { evictUnmanagedPods: true }],
    [{ selector: { group: 'old' } }, { ignorePlacement: true }],
  ])('%j is evicted with %j', async (app, rollout) => {
    const { world, remove } = await scene([{ name: 'app', ...app }], rollout);
    await remove();
    expect(evicted(world)).toEqual(['app-0']);
  });

  test('a pod whose DaemonSet has gone has no controller', async () => {
    const { world, remove } = await scene([{ name: 'agent', kind: 'apps/DaemonSet' }]);
    world.cluster.store.put('controller', 'agent');
    await expect(remove()).rejects.toThrow(/default\/agent-0 .*has no controller/);
  });

  test('missing rights are named', async () => {
    const { world, remove } = await scene([]);
    world.kubernetes.missing = ['evict pods'];
    await expect(remove()).rejects.toThrow('may not evict pods');
    expect(world.writes).toEqual([]);
  });
});

describe('placement', () => {
  test.each([
    [{}, { taints: [{ key: 'gpu', effect: 'NoSchedule' }] }, "doesn't tolerate"],
    [{ replicas: 2, kind: STATEFUL, volumeZones: ['a', 'b'] }, { zones: ['a'] }, /app-1 .*where its volume is/],
    [{ replicas: 2, cpu: 5000 }, { size: 1 }, 'lack room'],
  ])('%j has no place on %j', async (app, next, message) => {
    const { world, remove } = await scene([{ name: 'app', ...app }], {}, next);
    await expect(remove()).rejects.toThrow(message);
    expect([evicted(world), world.marks().filter((mark) => !mark.endsWith('gpu'))]).toEqual([[], []]);
  });

  test('a group that an autoscaler can grow counts as room', async () => {
    const { world, remove } = await scene([{ name: 'app', replicas: 2, cpu: 5000 }], {}, { size: [1, 2] });
    world.clock.after(MINUTE, () => world.cloud.resize({ name: 'new-1' }, { min: 1, max: 2, desired: 2 }));
    await remove();
    expect(world.app('app')).toMatchObject({ serving: 2, lowest: 1 });
  });
});

describe('allowances', () => {
  test.each([
    [{ replicas: 8, budgets: [3] }, {}, 5],
    [{ replicas: 4, budgets: [1], kind: STATEFUL }, {}, 3],
    [{ replicas: 8 }, {}, 6],
    [{ replicas: 8 }, { unbudgetedLimit: 3 }, 5],
    [{ replicas: 2 }, { unbudgetedLimit: 5 }, 1],
    [{ replicas: 4, kind: 'example.com/Pool' }, {}, 3],
    [{ replicas: 4 }, { unbudgetedLimit: '100%' }, 0],
  ])('%j with %j goes down to %i, and each pod moves once', async (app, rollout, lowest) => {
    const { world, remove } = await scene([{ name: 'app', ...app }], rollout);
    world.cluster.store.lagMs.pod = 1500;
    await remove();
    await world.pass(MINUTE);
    expect(world.app('app')).toMatchObject({ lowest, serving: app.replicas, evictions: Array(app.replicas).fill(1) });
    expect(world.cluster.lost).toEqual([]);
  });

  test('an unready pod goes first, though its budget allows none', async () => {
    const { world, remove } = await scene([{ name: 'app', replicas: 3, budgets: [1] }]);
    world.cluster.editPod(podsOf(world, 'app')[2], { ready: false });
    await world.pass(1000);
    await remove();
    expect(evicted(world)[0]).toBe('app-2');
    expect(world.app('app').lowest).toBe(2);
  });

  test('a pod that was long unready adds nothing to the limit once it is mended', async () => {
    const { world, remove } = await scene([{ name: 'app', replicas: 8 }], { unbudgetedLimit: 1 });
    world.cluster.editPod(podsOf(world, 'app')[0], { ready: false });
    await world.pass(10 * MINUTE);
    const serving = [];
    world.onWrite = ({ method }) => method === 'evict' && serving.push(world.app('app').serving);
    await remove();
    expect(serving).toEqual([7, 7, 8, 8, 8, 8, 8, 8]);
  });

  test.each(['stalled', 'crashing'])('a %s workload with no budget loses one pod, and no more', async (fault) => {
    const { world, remove } = await scene([{ name: 'app', replicas: 3 }]);
    world.app('app').spec[fault] = true;
    await expect(remove()).rejects.toThrow(/timed out after 15m.*\n.*has no budget.*rollout.unbudgetedLimit/);
    expect(world.app('app').lowest).toBe(2);
  });

  test('nodes are kept while the only replica is not Ready elsewhere', async () => {
    const { world, remove } = await scene([{ name: 'app' }]);
    world.app('app').spec.crashing = true;
    await expect(remove()).rejects.toThrow(/not Ready elsewhere.*\n.*default\/app-0 is not Ready on i-/);
  });

  test("a webhook's refusal is tried again, and is quoted at the timeout", async () => {
    const { world, remove } = await scene([{ name: 'app', replicas: 3 }]);
    world.kubernetes.refuse = ({ name }) => (name === 'app-0' ? 'it is the leader' : undefined);
    await expect(remove()).rejects.toThrow('default/app-0 was refused: it is the leader');
    expect(world.app('app').evictions).toEqual([0, 1, 1]);
  });
});

describe('at the timeout', () => {
  async function blocked(rollout) {
    const result = await scene([{ name: 'app', replicas: 4, budgets: [1] }], rollout);
    result.world.app('app').spec.crashing = true;
    return result;
  }

  test('it names the budget and keeps the nodes, and the next apply resumes', async () => {
    const { world, remove } = await blocked({ drainTimeout: '2m' });
    const message = expect.stringMatching(/after 2m.*\n.*budget default\/app: 3 of 4 pods are healthy, and it needs 3/);
    await expect(remove()).rejects.toMatchObject({ code: 'timeout', message });
    expect(world.ids('old-1')).toEqual(['i-1', 'i-2']);
    expect(world.calls('deletePod')).toEqual([]);
    world.app('app').spec.crashing = false;
    for (const resident of podsOf(world, 'app')) world.cluster.editPod(resident, { ready: true });
    await remove();
    expect(world.app('app')).toMatchObject({ lowest: 3, evictions: [1, 1, 1, 1] });
  });

  test('deleteAfterTimeout deletes, but not before', async () => {
    const { world, remove } = await blocked({ drainTimeout: '2m', deleteAfterTimeout: true });
    const start = world.clock.now();
    await remove();
    expect(world.calls('deletePod').map(({ at }) => at - start >= 2 * MINUTE)).toEqual([true, true, true]);
    expect(world.cluster.lost).toEqual([]);
  });

  test('a pod that never stops is named, even with deleteAfterTimeout', async () => {
    const { remove } = await scene([{ name: 'app', stopMs: 600 * MINUTE }], { deleteAfterTimeout: true });
    await expect(remove()).rejects.toThrow('default/app-0 is still terminating on i-1');
  });

  test("a revert undoes our marks, and leaves others'", async () => {
    const { world, remove, revert } = await blocked({ drainTimeout: '1m' });
    world.cluster.editNode('i-1', { unschedulable: true, taints: [{ key: 'theirs', effect: 'NoSchedule' }] });
    world.group('old-1').suspended.push('Launch');
    const theirs = world.marks();
    await expect(remove()).rejects.toThrow('timed out');
    expect(world.marks()).toContain('i-2 cordon');
    await revert();
    expect(world.marks()).toEqual(theirs);
    expect(world.group('old-1').suspended).toContain('AZRebalance');
  });
});

describe('nodes', () => {
  test('the group is frozen and every node is cordoned before the first eviction', async () => {
    const { world, remove } = await scene([{ name: 'app', replicas: 4 }]);
    let marks: string[];
    world.onWrite = ({ method }) => {
      if (method === 'evict') marks ??= world.marks();
    };
    await remove();
    expect(marks).toEqual(expect.arrayContaining(['old-1 Launch', 'i-1 cordon', 'i-2 cordon']));
  });

  test.each([[[]], [[{ name: 'operator', tolerates: [''] }]]])(
    'a dead node is terminated to free its pods, beside %j',
    async (others) => {
      const { world, remove } = await scene([...others, { name: 'db', kind: STATEFUL, replicas: 3, budgets: [2] }]);
      world.cluster.silence('i-1');
      await world.pass(1000);
      await remove();
      expect(world.calls('terminate')[0].target).toBe('i-1');
      expect(world.calls('deletePod')).toEqual([]);
      await world.pass(MINUTE);
      expect(world.app('db').serving).toBe(3);
    },
  );

  test('a node that joins during the drain is drained too', async () => {
    const { world, remove } = await scene([{ name: 'slow', replicas: 4, budgets: [1], startMs: MINUTE }]);
    await world.cloud.resize({ name: 'old-1' }, { min: 2, max: 3, desired: 3 });
    await world.pass(3000);
    world.clock.after(20_000, () => world.cluster.deploy({ name: 'late', nodeName: 'i-5' }));
    world.clock.after(21_000, () => delete world.app('late').spec.nodeName);
    await remove();
    expect(world.app('late')).toMatchObject({ serving: 1, evictions: [1] });
    expect(world.cluster.lost).toEqual([]);
  });

  test('a pod that the watch has not yet shown is found before the nodes go', async () => {
    const { world, remove } = await scene([]);
    world.cluster.store.lagMs.pod = 3000;
    world.onWrite = ({ method }) => {
      if (method !== 'editNode' || world.app('late')) return;
      delete world.cluster.deploy({ name: 'late', nodeName: 'i-1' }).spec.nodeName;
    };
    await remove();
    expect([evicted(world), world.cluster.lost]).toEqual([['late-0'], []]);
  });

  test.each([false, true])('pods that name their node stop the drain (deleteAfterTimeout: %s)', async (force) => {
    const { world, remove } = await scene([{ name: 'app', nodeName: 'i-1' }], { deleteAfterTimeout: force });
    await expect(remove()).rejects.toThrow(/keep arriving.*\n.*default\/app-0/);
    expect(world.calls('evict').length).toBeLessThanOrEqual(10);
  });

  test('pods that tolerate everything move within their budget', async () => {
    const app = { name: 'app', replicas: 2, budgets: [1], tolerates: [''] };
    const world = await World.with([{ key: 'a', size: 2 }], [app]);
    await world.apply([{ key: 'a', size: 2, image: 'new' }]);
    expect(world.images('a-1')).toEqual(['new', 'new']);
    expect(world.app('app')).toMatchObject({ lowest: 1, serving: 2 });
  });

  test('a node is kept if more such pods come back to it than their budget can spare', async () => {
    const { world, remove } = await scene([{ name: 'app', replicas: 3, budgets: [1], tolerates: [''] }]);
    await expect(remove()).rejects.toThrow('tolerates every taint and keeps coming back');
    expect(world.app('app').lowest).toBe(2);
  });

  test.each([
    [true, [], 30_000],
    [true, [{ name: 'operator', tolerates: [''] }], 30_000],
    [false, [], 0],
  ])('with node ports %s and %j, a node leaves load balancers %i ms before it ends', async (ports, apps, delay) => {
    const world = await World.with([{ key: 'a', size: 1 }], [{ name: 'web' }, ...apps]);
    world.kubernetes.nodePorts = ports;
    const excluded = () => EXCLUDE in (world.cluster.hosts.get('i-1')?.node.labels ?? {});
    let since: number;
    const stop = world.cluster.store.watch(() => {
      if (!excluded() || since) return;
      since = world.clock.now();
      expect(world.app('web').serving).toBe(1);
    });
    await world.apply([{ key: 'a', size: 1, image: 'new' }]);
    await world.pass(1000);
    stop();
    expect(Math.abs(world.calls('terminate')[0].at - since - delay)).toBeLessThan(5000);
  });

  test.each([
    [MINUTE, MINUTE],
    [60 * MINUTE, 2 * MINUTE],
  ])('a volume that detaches after %i ms is waited for, for %i', async (detachMs, wait) => {
    const { world, remove } = await scene([{ name: 'db', kind: STATEFUL, volumeZones: ['a'] }]);
    world.cluster.detachMs = detachMs;
    await remove();
    const waited = world.clock.now() - world.calls('evict')[0].at;
    expect(waited).toBeGreaterThan(wait);
    expect(waited).toBeLessThan(wait + 15_000);
  });
});
