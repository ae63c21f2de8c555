import fc from 'fast-check';
import { expect, test } from 'vitest';
import { MARKS } from '../../src/settle/marks.ts';
import { World } from '../support/world/world.ts';

const NO_EXECUTE = [{ key: 'dedicated', effect: 'NoExecute' }];

/** Each edit, and the most nodes that it may add to the `size` that the group has. */
const EDITS = {
  roll: { type: 'self-managed', edit: () => ({ image: 'new' }), adds: (_, surge) => surge },
  'managed update': { type: 'managed', edit: () => ({ image: 'new' }), adds: () => 1 },
  recycle: { edit: () => ({}), adds: (_, surge) => surge },
  replace: { edit: () => ({ generation: 2 }), adds: (size) => size },
  remove: { edit: () => undefined, adds: () => 0 },
  shrink: { edit: () => ({ size: 1 }), adds: () => 0 },
  grow: { edit: (size) => ({ size: size + 1 }), adds: () => 1 },
  NoExecute: { type: 'managed', edit: () => ({ taints: NO_EXECUTE }), adds: () => 0 },
  'roll and shrink': { edit: (size) => ({ image: 'new', size: size - 1 }), adds: (_, surge) => surge },
  'roll and grow': { edit: (size) => ({ image: 'new', size: size + 1 }), adds: (_, surge) => surge + 1 },
};

const draws = fc.record({
  type: fc.constantFrom('managed', 'self-managed'),
  size: fc.integer({ min: 2, max: 3 }),
  autoscaled: fc.boolean(),
  maxSurge: fc.integer({ min: 1, max: 2 }),
  podLagMs: fc.constantFrom(0, 200, 1500),
});

async function scene(name, draw) {
  const { type = draw.type, edit } = EDITS[name];
  const { size, autoscaled, maxSurge } = draw;
  const main = { key: 'main', type, size: autoscaled ? [size, size + 2] : size, rollout: { maxSurge } };
  const spare = { key: 'spare', size: 2 };
  const world = await World.with(
    [main, spare],
    [
      { name: 'web', replicas: 3, budgets: [1] },
      { name: 'db', kind: 'apps/StatefulSet', replicas: 2, volumeZones: ['a', 'b'] },
    ],
  );
  world.cluster.store.lagMs.pod = draw.podLagMs;
  // Marks that others made.
  for (const id of world.ids('main-1')) world.cluster.editNode(id, { annotations: { theirs: '' } });
  world.group('main-1').suspended.push('AlarmNotification');
  if (name === 'recycle') await world.cloud.tagResources(world.ids('main-1'), { set: { [MARKS.recycle]: 'true' } });
  const change = edit(size);
  return { world, before: [main, spare], after: change ? [{ ...main, ...change }, spare] : [spare] };
}

/** What must be the same however the work was interrupted. */
async function outcome(world, originals) {
  await world.pass(60_000);
  const theirs = originals.filter((id) => world.fleet.machines.has(id)).map((id) => `${id} theirs`);
  if (world.group('main-1')) theirs.push('main-1 AlarmNotification');
  const marks = world.marks();
  const zonesOf = (name) => new Set([...world.group(name).instances.values()].map(({ zone }) => zone)).size;
  return {
    harm: {
      lost: world.cluster.lost,
      breached: [...world.cluster.apps.values()].filter((app) => app.lowest < app.replicas - 1).map(({ spec }) => spec),
      down: [...world.cluster.apps.values()].filter((app) => app.serving < app.replicas).map(({ spec }) => spec),
      left: marks.filter((mark) => !theirs.includes(mark) && !mark.endsWith('dedicated')),
      removed: theirs.filter((mark) => !marks.includes(mark)),
    },
    groups: [...world.fleet.groups.values()].map(({ name, size, managed }) => [
      ...[name, size.min, size.max, managed?.taints],
      { desired: size.desired, images: world.images(name), zones: zonesOf(name) },
    ]),
  };
}

const HARMLESS = { lost: [], breached: [], down: [], left: [], removed: [] };
// For a wider search: SEED=100 DRAWS=8 npx vitest run settle-interrupted
const SEED = Number(process.env.SEED ?? 1);
const scenarios = Object.keys(EDITS).flatMap((name, index) =>
  fc.sample(draws, { seed: SEED + index, numRuns: Number(process.env.DRAWS ?? 1) }).map((draw) => [name, draw]),
);

test.each(scenarios)('%s ends the same, rerun or reverted after a kill at any write: %j', async (name, draw) => {
  const whole = await scene(name, draw);
  const originals = whole.world.ids('main-1');
  const start = await outcome(whole.world, originals);
  await whole.world.apply(whole.after);
  const { length } = whole.world.writes;
  const end = await outcome(whole.world, originals);
  expect(end.harm).toEqual(HARMLESS);
  expect(length).toBeGreaterThan(0);
  const most = draw.size + 2 + EDITS[name].adds(draw.size, draw.maxSurge);

  for (let write = 0; write < length; write++) {
    for (const next of ['rerun', 'rerun after a lost answer', 'revert']) {
      const { world, before, after } = await scene(name, draw);
      const where = `${next}, at write ${write} (${whole.world.writes[write].method})`;
      expect(await world.apply(after, { write, lands: next !== 'rerun' }), where).toBe('killed');
      await world.pass([0, 3000, 45_000][(write + next.length) % 3]);
      await world.apply(next === 'revert' ? before : after).catch((error) => expect.fail(`${where}: ${error.message}`));
      const result = await outcome(world, originals);
      if (next !== 'revert') {
        expect(result, where).toEqual(end);
        expect(world.fleet.peak, where).toBeLessThanOrEqual(most);
      } else if (draw.autoscaled && name.includes('grow')) expect(result.harm, where).toEqual(HARMLESS);
      else expect(result, where).toEqual(start);
    }
  }
});
