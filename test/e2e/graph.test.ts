// The order in which the engines walk our graph. docs/architecture.md states these findings.
import { describe, expect, onTestFinished, test } from 'vitest';
import { readStepInput } from '../../src/settle/input.ts';
import { BASE, type Compiled, compileJson } from '../support/cluster.ts';
import { groupsIn, StandIns } from '../support/stand-ins.ts';

const SELF = { type: 'self-managed' };
const LARGER = { instanceTypes: ['m7g.xlarge'] };
const START = { a: {}, b: SELF };
/** Replaces a and removes b. */
const EDITED = { a: LARGER };
const SETTLE = 'terraform_data.eksmith_settle';
const HELD_BACK = { code: 1, early: [], late: [] };

/** The groups after each edit of START, and those that it deletes. */
const EDITS = [
  ['a replacement', { a: LARGER, b: { ...SELF, capacity: 'spot' } }, ['a', 'b']],
  ['a removal', { a: {} }, ['b']],
  ['a switch of type', { a: SELF, b: {} }, ['a', 'b']],
  ['a new role', { a: { role: {} }, b: SELF }, ['a']],
  ['a rename with a replacement', { c: { ...LARGER, renamedFrom: 'a' }, b: SELF }, ['c']],
  ['the removal of every group', {}, ['a', 'b']],
] as const;

test('nothing refers to the gate, and only the gate to settle', () => {
  const document = compileJson({ nodeDefaults: LARGER, nodeGroups: START });
  const { eksmith_gate } = document.resource.terraform_data;
  expect(eksmith_gate).toEqual({ input: { settle: `\${${SETTLE}.id}`, groups: expect.anything() } });
  delete eksmith_gate.input.settle;
  expect(JSON.stringify(document)).not.toMatch(/terraform_data\.eksmith_(settle|gate)/);
});

describe.each(['tofu', 'terraform'])('%s', (engine) => {
  function open(alter?: (resources: Compiled) => void) {
    const root = new StandIns(engine, alter);
    onTestFinished(() => root.remove());
    return root;
  }

  async function applied(alter?: (resources: Compiled) => void) {
    const root = open(alter);
    expect((await root.write(START).apply()).code).toBe(0);
    return root;
  }

  async function afterFailedDrain(alter?: (resources: Compiled) => void) {
    const root = await applied(alter);
    expect(await root.write(EDITED).apply({ fail: 'settle' })).toEqual(HELD_BACK);
    return root;
  }

  async function expectHeldBack(root: StandIns, fail = 'settle') {
    expect(await root.apply({ fail })).toEqual(HELD_BACK);
  }

  async function expectFinish(root: StandIns, deleted: readonly string[]) {
    const { code, early, late } = await root.apply();
    expect({ code, early, late: groupsIn(late) }).toEqual({ code: 0, early: [], late: deleted });
    return late;
  }

  describe('deletes nothing until settle has succeeded, after', () => {
    test.each(EDITS)('%s that fails twice', async (_, groups, deleted) => {
      const root = (await applied()).write(groups);
      await expectHeldBack(root);
      await expectHeldBack(root);
      await expectFinish(root, deleted);
    });

    test('a failure and another edit', async () => {
      const root = await afterFailedDrain();
      await expectHeldBack(root.write({ c: {} }));
      await expectHeldBack(root);
      await expectFinish(root, ['a', 'a', 'b']);
    });

    test('a failure and a revert, which retires a group that no settle has accepted', async () => {
      const root = await applied();
      await expectHeldBack(root.write({ a: {}, c: SELF }));
      await expectHeldBack(root.write(START));
      await expectHeldBack(root);
      await expectFinish(root, ['c']);
    });

    test('a failure and a refresh-only apply', async () => {
      const root = await afterFailedDrain();
      expect(await root.apply({ flags: ['-refresh-only'] })).toEqual({ ...HELD_BACK, code: 0 });
      await expectHeldBack(root);
      await expectFinish(root, ['a', 'b']);
    });

    test('a failure and -refresh=false', async () => {
      const root = await afterFailedDrain();
      expect(await root.apply({ fail: 'settle', flags: ['-refresh=false'] })).toEqual(HELD_BACK);
      await expectFinish(root, ['a', 'b']);
    });

    test('a failure and a saved plan', async () => {
      const root = await afterFailedDrain();
      for (const _ of [1, 2]) {
        await root.run(['plan', '-out=plan']);
        expect(await root.apply({ fail: 'settle', flags: ['plan'] })).toEqual(HELD_BACK);
      }
      await expectFinish(root, ['a', 'b']);
    });

    test('a failure of the guard', async () => {
      const root = (await applied()).write(EDITED);
      await expectHeldBack(root, 'guard');
      await expectHeldBack(root);
      await expectHeldBack(root);
      await expectFinish(root, ['a', 'b']);
    });

    test('kill -9 in the step', async () => {
      const root = (await applied()).write(EDITED);
      expect(await root.apply({ kill: 'settle' })).toEqual({ ...HELD_BACK, code: null });
      await expectHeldBack(root);
      await expectFinish(root, ['a', 'b']);
    });

    test('-replace of a group', async () => {
      const root = await applied();
      const flags = ['-replace=terraform_data.aws_eks_node_group-eksmith_a'];
      expect(await root.apply({ fail: 'settle', flags })).toEqual(HELD_BACK);
      await expectFinish(root, ['a']);
    });

    test('a revert of a failed replacement, which makes a third group', async () => {
      const root = await applied();
      await expectHeldBack(root.write({ ...START, a: LARGER }));
      await expectHeldBack(root.write(START));
      expect(root.groups()).toHaveLength(4);
      await expectFinish(root, ['a', 'a']);
    });
  });

  test('keeps what a retiring group needs until the drain is over', async () => {
    const root = open();
    const zones = (...letters: string[]) => ({ ...BASE.network, zones: letters.map((letter) => BASE.region + letter) });
    await root.write({ a: {}, b: { ...SELF, role: {} } }, { network: zones('a', 'b', 'c') }).apply();
    root.write({ a: {} }, { network: zones('a', 'b') });
    await expectHeldBack(root);
    await expectHeldBack(root);
    const types = (await expectFinish(root, ['a', 'b'])).map((name) => name.split('-')[0]);
    const needs = [
      'iam_role',
      'iam_role_policy_attachment',
      'iam_instance_profile',
      'eks_access_entry',
      'route',
      'route_table_association',
      'nat_gateway',
    ];
    expect(types).toEqual(expect.arrayContaining(needs.map((type) => `aws_${type}`)));
  });

  test.each([{}, SELF, { role: {} }, { ...SELF, role: {} }])(
    'renames the group %j without replacing it',
    async (group) => {
      const root = open();
      await root.write({ a: group }).apply();
      const before = root.groups();
      expect(await expectFinish(root.write({ b: { ...group, renamedFrom: 'a' } }), [])).toEqual([]);
      await expectFinish(root.write({ b: group }), []);
      expect(root.groups()).toEqual(before);
    },
  );

  test('passes create_before_destroy on to the cluster and its access entries', async () => {
    const root = await applied();
    const names = ['aws_eks_access_entry-eksmith_nodes_managed', 'aws_eks_cluster-eksmith'];
    await root.run(['plan', '-out=plan', ...names.map((name) => `-replace=terraform_data.${name}`)]);
    const { resource_changes } = JSON.parse((await root.run(['show', '-json', 'plan'])).stdout);
    for (const name of names)
      expect(resource_changes.find((each) => each.name === name).change.actions).toEqual(['create', 'delete']);
  });

  describe('after a failed first apply', () => {
    test.each(EDITS)('lets the guard hold back %s, twice', async (_, groups) => {
      const root = open();
      await expectHeldBack(root.write(START));
      const before = root.groups();
      await expectHeldBack(root.write(groups), 'guard');
      await expectHeldBack(root, 'guard');
      expect(root.groups()).toEqual(before);
    });

    test('goes on once the refused edit is reverted', async () => {
      const root = open();
      await expectHeldBack(root.write(START));
      await expectHeldBack(root.write(EDITED), 'guard');
      await expectFinish(root.write(START), []);
    });

    test('would delete too early if the guard let an edit through', async () => {
      const root = open();
      await expectHeldBack(root.write(START));
      await expectHeldBack(root.write(EDITED));
      expect(groupsIn((await root.apply({ fail: 'settle' })).early)).toContain('b');
    });
  });

  test('makes no cluster or group while the guard fails', async () => {
    const root = open();
    await expectHeldBack(root.write(START), 'guard');
    expect((await root.run(['state', 'list'])).stdout).not.toMatch(/aws_eks_|aws_autoscaling_/);
  });

  describe('would delete too early', () => {
    test('without the gate', async () => {
      const root = await afterFailedDrain((resources) => delete resources.eksmith_gate);
      expect(groupsIn((await root.apply({ fail: 'settle' })).early)).toContain('b');
    });

    test('with create_before_destroy on settle in place of the gate', async () => {
      const root = await afterFailedDrain((resources) => {
        resources.eksmith_settle.lifecycle = { create_before_destroy: true };
        delete resources.eksmith_gate;
      });
      expect(groupsIn((await root.apply({ fail: 'settle' })).early)).toContain('b');
    });

    test('what a group does not depend on', async () => {
      const root = await applied((resources) => {
        for (const [name, body] of Object.entries(resources))
          if (name.includes('_group-eksmith_')) delete body.depends_on;
      });
      const { early } = await root.write(EDITED).apply({ fail: 'settle' });
      expect(early).toContain('aws_eks_access_entry-eksmith_nodes_self-managed');
    });
  });

  describe('goes round the gate', () => {
    test('with -target of a group', async () => {
      const root = (await applied()).write(EDITED);
      const { early } = await root.apply({
        fail: 'settle',
        flags: ['-target=terraform_data.aws_eks_node_group-eksmith_a'],
      });
      expect(groupsIn(early)).toEqual(['a']);
    });

    if (engine === 'tofu')
      test('with -exclude of settle', async () => {
        const root = (await applied()).write(EDITED);
        expect(groupsIn((await root.apply({ fail: 'settle', flags: [`-exclude=${SETTLE}`] })).early)).toEqual([
          'a',
          'b',
        ]);
      });

    test('with untaint of a failed settle', async () => {
      const root = await afterFailedDrain();
      await root.run(['untaint', SETTLE]);
      expect(groupsIn((await root.apply({ fail: 'settle' })).early)).toEqual(['a', 'b']);
    });

    test('with -refresh=false throughout, for a group that no settle has accepted', async () => {
      const root = await applied();
      const options = { fail: 'settle', flags: ['-refresh=false'] };
      expect(await root.write({ a: {}, c: SELF }).apply(options)).toEqual(HELD_BACK);
      expect(await root.write(START).apply(options)).toEqual(HELD_BACK);
      expect(groupsIn((await root.apply(options)).early)).toEqual(['c']);
    });

    test('with destroy', async () => {
      const root = await applied();
      expect(await root.apply({ fail: 'settle', flags: ['-destroy'] })).toMatchObject({ code: 0 });
      expect(root.groups()).toEqual([]);
    });
  });
});

test.each(['tofu', 'terraform'])('%s passes the input of 500 groups to both steps', async (engine) => {
  const root = new StandIns(engine);
  onTestFinished(() => root.remove());
  const keys = Array.from({ length: 500 }, (_, index) => `group-${index}`).sort();
  const nodeDefaults = { ...SELF, ...LARGER, size: { min: 0, max: 9 }, labels: { team: 'platform' } };
  const nodeGroups = Object.fromEntries(keys.map((key) => [key, {}]));
  const { eksmith_guard, eksmith_settle } = compileJson({ nodeDefaults, nodeGroups }).resource.terraform_data;
  // The steps run alone, with a name of the greatest length for each reference.
  for (const step of [eksmith_guard, eksmith_settle]) {
    step.triggers_replace = JSON.parse(JSON.stringify(step.triggers_replace), (_, value) =>
      typeof value === 'string' && value.startsWith('${') ? 'x'.repeat(63) : value,
    );
  }
  root.writeDocument({ resource: { terraform_data: { eksmith_guard, eksmith_settle } } });
  expect((await root.apply()).code).toBe(0);
  expect(JSON.stringify(root.environment('settle')).length).toBeGreaterThan(128 * 1024);
  for (const step of ['guard', 'settle'])
    expect(readStepInput(root.environment(step)).input.groups.map(({ key }) => key)).toEqual(keys);
});
