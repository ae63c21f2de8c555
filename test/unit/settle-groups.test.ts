import { describe, expect, test } from 'vitest';
import { runGuard } from '../../src/settle/guard.ts';
import { ENVIRONMENT, readStepInput } from '../../src/settle/input.ts';
import { MARKS } from '../../src/settle/marks.ts';
import { BROKEN_IMAGE } from '../support/world/fleet.ts';
import { World } from '../support/world/world.ts';

const WEB = { name: 'web', replicas: 4, budgets: [1] };
const TYPES = ['self-managed', 'managed'];
const zonesOf = (world, name) => [...world.group(name).instances.values()].map(({ zone }) => zone).sort();

describe('rolling', () => {
  const group = { key: 'a', size: 4 };

  test.each([
    [{}, 5],
    [{ maxSurge: 3 }, 7],
    [{ maxSurge: 0 }, 4],
    [{ maxSurge: 1, maxUnavailable: 1 }, 5],
  ])('with %j it peaks at %i nodes, and ends with all of them Ready', async (rollout, peak) => {
    const world = await World.with([group], [WEB]);
    await world.apply([{ ...group, image: 'new', rollout }]);
    expect(world.images('a-1')).toEqual(Array(4).fill('new'));
    expect(world.ids('a-1').map((id) => world.cluster.hosts.get(id)?.node.health)).toEqual(Array(4).fill('ready'));
    expect(world.fleet.peak).toBe(peak);
    expect(zonesOf(world, 'a-1')).toEqual(['a', 'a', 'b', 'b']);
    expect([world.app('web').lowest, world.cluster.lost, world.marks()]).toEqual([3, [], []]);
  });

  test('a node in each of two zones is still a node in each', async () => {
    const world = await World.with([{ key: 'a', size: 2 }], [WEB]);
    await world.apply([{ key: 'a', size: 2, image: 'new' }]);
    expect([zonesOf(world, 'a-1'), world.fleet.peak, world.cluster.lost]).toEqual([['a', 'b'], 3, []]);
  });

  test('groups roll one at a time, in their order', async () => {
    const groups = ['a', 'b', 'c'].map((key) => ({ key, size: 1, rollout: { order: key === 'c' ? -1 : 0 } }));
    const world = await World.with(groups);
    await world.apply(groups.map((each) => ({ ...each, image: 'new' })));
    expect(world.calls('terminate').map(({ target }) => target)).toEqual(['i-3', 'i-1', 'i-2']);
    expect(world.fleet.peak).toBe(4);
  });

  test('it adds nodes until one is in the zone of a volume', async () => {
    const one = { key: 'a', size: 1 };
    const world = await World.with([one], [{ name: 'db', kind: 'apps/StatefulSet', volumeZones: ['a'] }]);
    await world.apply([{ ...one, image: 'new' }]);
    expect([zonesOf(world, 'a-1'), world.images('a-1'), world.app('db').serving]).toEqual([['a'], ['new'], 1]);
  });

  test.each(['editNode', 'evict', 'terminate'])(
    'a node that an autoscaler adds at the last %s stays',
    async (method) => {
      const scaled = { key: 'a', size: [2, 9] };
      const [rehearsal, world] = [await World.with([scaled], [WEB]), await World.with([scaled], [WEB])];
      await rehearsal.apply([{ ...scaled, image: 'new' }]);
      const moment = rehearsal.calls(method).findLast(({ at }) => at < rehearsal.clock.now()).at + 1;
      world.clock.after(moment - world.clock.now(), () => {
        const { size } = world.group('a-1');
        world.cloud.resize({ name: 'a-1' }, { ...size, desired: size.desired + 1 });
      });
      await world.apply([{ ...scaled, image: 'new' }]);
      await world.pass(60_000);
      expect([world.images('a-1'), world.cluster.lost]).toEqual([['new', 'new', 'new'], []]);
    },
  );

  test('a node that an autoscaler adds after a batch is not taken for surge', async () => {
    const scaled = { key: 'a', size: [1, 9] };
    const [rehearsal, world] = [await World.with([scaled]), await World.with([scaled])];
    const edit = [{ ...scaled, image: 'new' }];
    await rehearsal.apply(edit);
    const write = rehearsal.writes.findIndex(({ args }) => args[1]?.remove?.includes(MARKS.surge));
    await world.apply(edit, { write, lands: false });
    await world.cloud.resize({ name: 'a-1' }, { min: 1, max: 9, desired: 2 });
    await world.pass(60_000);
    await world.apply(edit);
    expect(world.images('a-1')).toEqual(['new', 'new']);
  });

  test('a pause stops it, later applies fail at once, and it resumes', async () => {
    const world = await World.with([group], [WEB]);
    const edit = [{ ...group, image: 'new' }];
    const pause = (change) => world.cloud.tagGroup(world.group('a-1'), change);
    world.onWrite = ({ method }) => method === 'evict' && pause({ set: { [MARKS.paused]: 'true' } });
    await expect(world.apply(edit)).rejects.toMatchObject({ code: 'paused' });
    expect(world.calls('terminate')).toEqual([]);
    Object.assign(world, { writes: [], onWrite: () => {} });
    await expect(world.apply(edit)).rejects.toMatchObject({ code: 'paused' });
    expect(world.writes).toEqual([]);
    await pause({ remove: [MARKS.paused] });
    await world.apply(edit);
    expect([world.images('a-1'), world.fleet.peak]).toEqual([Array(4).fill('new'), 5]);
  });
});

describe('new nodes that never work', () => {
  const group = { key: 'a', size: 2, rollout: { readyTimeout: '2m' } };

  test.each([
    ['a roll', { image: BROKEN_IMAGE }],
    ['a replacement', { image: BROKEN_IMAGE, generation: 2 }],
  ])('cost no old node in %s, however often it is tried, and a revert removes them', async (_, edit) => {
    const world = await World.with([group], [WEB]);
    for (let tries = 0; tries < 2; tries++)
      await expect(world.apply([{ ...group, ...edit }])).rejects.toThrow(/not Ready after 2m.*\n.*has not joined/);
    expect(world.fleet.peak).toBe(edit.generation ? 4 : 3);
    await world.apply([group]);
    expect([[...world.fleet.machines.keys()], world.calls('evict'), world.marks()]).toEqual([['i-1', 'i-2'], [], []]);
    expect(world.group('a-1').size).toEqual({ min: 2, max: 2, desired: 2 });
  });

  test('a mended image goes on from there', async () => {
    const world = await World.with([group], [WEB]);
    await expect(world.apply([{ ...group, image: BROKEN_IMAGE }])).rejects.toThrow('not Ready');
    await world.apply([{ ...group, image: 'new' }]);
    expect([world.images('a-1'), world.fleet.peak, world.marks()]).toEqual([['new', 'new'], 3, []]);
  });

  test.each([1, 3])('cost one old node of %i with maxSurge 0, and fail the apply', async (size) => {
    const tight = { key: 'a', size, rollout: { maxSurge: 0, readyTimeout: '2m' } };
    const world = await World.with([tight]);
    await expect(world.apply([{ ...tight, image: BROKEN_IMAGE }])).rejects.toThrow('not Ready');
    expect(world.calls('terminate')).toHaveLength(1);
    await world.apply([tight]);
    expect([world.images('a-1'), world.marks()]).toEqual([Array(size).fill('old'), []]);
  });

  test('a failed launch is quoted', async () => {
    const world = await World.with([group]);
    world.group('a-1').shortage = 'InsufficientInstanceCapacity';
    await expect(world.apply([{ ...group, image: 'new' }])).rejects.toThrow('InsufficientInstanceCapacity');
    await world.apply([group]);
    expect([world.ids('a-1'), world.group('a-1').size.desired, world.marks()]).toEqual([['i-1', 'i-2'], 2, []]);
  });
});

describe.each(TYPES)('a %s group', (type) => {
  const group = { key: 'a', type, size: 2 };

  test('shrinks by draining, and keeps its zones balanced', async () => {
    const world = await World.with([{ ...group, size: 5 }], [WEB]);
    await world.apply([group]);
    await world.pass(60_000);
    expect([zonesOf(world, 'a-1'), world.cluster.lost, world.fleet.launched]).toEqual([['a', 'b'], [], 5]);
  });

  test('is replaced at its live size', async () => {
    const scaled = { ...group, size: [1, 9] };
    const world = await World.with([scaled], [WEB]);
    await world.cloud.resize({ name: 'a-1' }, { min: 1, max: 9, desired: 4 });
    await world.pass(60_000);
    await world.apply([{ ...scaled, generation: 2 }]);
    expect([world.ids('a-2').length, world.cluster.lost, world.marks()]).toEqual([4, [], []]);
  });

  test('is made, grown and retagged without Kubernetes, and no node is replaced', async () => {
    const world = await World.with([{ ...group, tags: { team: 'x', gone: 'soon' } }]);
    await world.cloud.tagResources(['i-1'], { set: { theirs: 'kept' } });
    await world.apply([{ ...group, size: 3, tags: { team: 'y' } }]);
    await world.pass(60_000);
    expect(world.fleet.machines.get('i-1').tags.get('i-1')).toEqual({ team: 'y', theirs: 'kept' });
    expect([world.ids('a-1'), world.connections]).toEqual([['i-1', 'i-2', 'i-3'], 0]);
  });

  test('stays as it is under a hold, refuses a replacement, and rolls when the hold is lifted', async () => {
    const world = await World.with([group]);
    await world.apply([{ ...group, size: 3, image: 'new', hold: true }]);
    await world.pass(60_000);
    expect(world.images('a-1')).toEqual(['old', 'old', 'old']);
    await expect(world.apply([{ ...group, profile: 'other', hold: true }])).rejects.toThrow(/uses node.*lift the hold/);
    await world.apply([{ ...group, image: 'new' }]);
    expect(world.images('a-1')).toEqual(['new', 'new']);
    await expect(world.apply([{ ...group, generation: 2, hold: true }])).rejects.toThrow('a is held');
  });

  test('runs a pinned version, if there is one', async () => {
    const world = await World.with([group]);
    await world.apply([{ ...group, image: 'new' }]);
    await world.apply([{ ...group, image: 'new', pinnedVersion: 1 }]);
    expect(world.images('a-1')).toEqual(['old', 'old']);
    await expect(world.apply([{ ...group, image: 'new', pinnedVersion: 7 }])).rejects.toThrow(
      'no launch template version 7',
    );
  });
});

test('after EKS has failed, the budget is named, and a revert replaces the nodes that it launched', async () => {
  const group = { key: 'a', type: 'managed', size: 2 };
  const world = await World.with([group], [{ name: 'app', replicas: 2, budgets: [1], nodeName: 'i-2' }]);
  Object.assign(world.app('app').spec, { crashing: true, nodeName: undefined });
  await expect(world.apply([{ ...group, image: 'new' }])).rejects.toThrow(/PodEvictionFailure\n.*budget default\/app/);
  expect(world.images('a-1')).toEqual(['old', 'new']);
  world.app('app').spec.crashing = false;
  await world.pass(60_000);
  await world.apply([group]);
  expect([world.images('a-1'), world.cluster.lost, world.marks()]).toEqual([['old', 'old'], [], []]);
});

test('a NoExecute taint evicts only the pods that it would throw off', async () => {
  const group = { key: 'a', type: 'managed', size: 1 };
  const world = await World.with([group], [WEB, { name: 'gpu', tolerates: ['gpu'] }]);
  const spare = { key: 'b', size: 1 };
  await world.apply([group, spare]);
  await world.pass(60_000);
  await world.apply([{ ...group, taints: [{ key: 'gpu', effect: 'NoExecute' }] }, spare]);
  expect([world.app('gpu').evictions, world.app('web').lowest, world.cluster.lost]).toEqual([[0], 3, []]);
});

test('the emptied nodes of a retiring group are no room for the pods of one that shrinks', async () => {
  const app = { name: 'big', replicas: 2, cpu: 5000 };
  const world = await World.with([{ key: 'a', size: 2 }], [app]);
  await world.apply([
    { key: 'a', size: 2 },
    { key: 'b', size: 1 },
  ]);
  await world.pass(60_000);
  await expect(world.apply([{ key: 'a', size: 1 }])).rejects.toThrow('lack room');
  expect(world.app('big').lowest).toBe(2);
});

describe('what is not ours', () => {
  test("another configuration's groups are never touched", async () => {
    const world = await World.with([{ key: 'a', size: 1 }], [WEB]);
    world.declare([{ key: 'theirs', size: 1 }], 'other');
    await world.pass(60_000);
    await world.apply([]);
    expect(world.writes.filter(({ target }) => ['theirs-1', 'i-2'].includes(target))).toEqual([]);
    expect([[...world.fleet.groups.keys()], world.app('web').serving]).toEqual([['theirs-1'], 4]);
  });

  test('another cluster of the same name is refused', async () => {
    const world = await World.with([{ key: 'a', size: 1 }]);
    const wanted = world.declare([]);
    world.cloud.live.arn = 'arn:aws:eks:eu-west-1:444455556666:cluster/test';
    await expect(world.settle(wanted)).rejects.toThrow(/111122223333.*sees.*444455556666/);
    expect(world.writes).toEqual([]);
  });

  test('the last managed group on a role stays while aws-auth lets other nodes in by it', async () => {
    const own = { key: 'own', size: 1 };
    const world = await World.with([own, { key: 'eks', type: 'managed', size: 1 }]);
    world.cloud.live.authenticationMode = 'API_AND_CONFIG_MAP';
    world.cloud.profiles = ['node'];
    await expect(world.apply([own])).rejects.toThrow('out of aws-auth, which would cut off own');
    world.cloud.profiles = [];
    expect(await world.apply([own])).toBe('done');
  });
});

test.each([
  ['1.32', '1.35', undefined],
  ['1.31', '1.35', 'version skew'],
  ['1.34', '1.36', 'one minor version at a time'],
  ['1.34', '1.33', 'newer than 1.33'],
])('with nodes on %s, the guard answers a move from 1.34 to %s with: %s', async (version, to, refusal) => {
  const world = await World.with([{ key: 'a', type: 'managed', size: 1, version }]);
  const { cluster, ...wanted } = world.declare([]);
  const guard = runGuard({ ...wanted, cluster: { ...cluster, version: to } }, world.cloud);
  await (refusal ? expect(guard).rejects.toThrow(refusal) : expect(guard).resolves.toBeUndefined());
});

test('500 groups arrive and settle, and one that is lost on the way is an error', async () => {
  const world = new World();
  const { groups, ...header } = world.declare(Array.from({ length: 500 }, (_, n) => ({ key: `g${n}`, size: 0 })));
  const env = {
    [ENVIRONMENT.step]: 'settle',
    [ENVIRONMENT.input]: JSON.stringify({ ...header, groupCount: 500 }),
    ...Object.fromEntries(groups.map((group, n) => [`${ENVIRONMENT.group}${n}`, JSON.stringify(group)])),
  };
  await world.settle(readStepInput(env).input);
  expect([...world.fleet.groups.values()].filter(({ tags }) => MARKS.settled in tags)).toHaveLength(500);
  expect(() => readStepInput({ ...env, EKSMITH_GROUP_499: undefined })).toThrow('did not reach settle');
});
