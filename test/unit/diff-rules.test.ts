import { describe, expect, test } from 'vitest';
import { diffClusters } from '../../src/impact/diff.ts';
import { emptyLock } from '../../src/spec/lock.ts';
import { merge } from '../../src/spec/merge.ts';
import { clusterOf, fakeLock } from '../support/cluster.ts';

const described = (file: object) => ({ cluster: clusterOf(file), lock: emptyLock() });

function diff(start: object, edit: object, top: object = {}) {
  const file = { nodeDefaults: { instanceTypes: ['m7g.large'] }, nodeGroups: { apps: { size: 3, ...start } } };
  return diffClusters(described(file), described(merge(merge(file, { nodeGroups: { apps: edit } }), top)));
}

const range = { size: { min: 1, max: 10 } };

describe.each(['managed', 'self-managed'])('a %s group', (type) => {
  const either = (managed: unknown, other: unknown) => (type === 'managed' ? managed : other);

  test.each([
    [{}, {}, 'none', 0, []],
    [{ disk: { size: 80 } }, { disk: { size: 120 } }, 'roll', 3, ['disk.size: 80 → 120']],
    [range, { disk: { size: 120 } }, 'roll', null, ['disk.size: 50 → 120']],
    [{}, { bootScript: 'export TOKEN=secret' }, 'roll', 3, ['bootScript: added']],
    [{}, { tags: { team: 'a' } }, 'update', 0, ['tags.team: none → a']],
    [{}, { labels: { pool: 'a' } }, either('update', 'roll'), either(0, 3), ['labels.pool: none → a']],
    [{}, { taints: [{ key: 'a', effect: 'NoExecute' }] }, 'roll', 3, ['taints: none → a:NoExecute']],
    [{}, { instanceTypes: ['c7g.large'] }, either('replace', 'roll'), 3, ['instanceTypes: m7g.large → c7g.large']],
    [
      {},
      { instanceTypes: ['m7g.large', 'c7g.large'] },
      either('replace', 'update'),
      either(3, 0),
      ['instanceTypes: m7g.large → m7g.large, c7g.large'],
    ],
    [{}, { capacity: 'spot' }, 'replace', 3, ['capacity: on-demand → spot']],
    [{}, { version: '1.34' }, 'roll', 3, ['version: 1.35 → 1.34']],
    [{}, { size: 1 }, 'resize', 2, ['size: 3 → 1']],
    [{}, { size: 5 }, 'resize', 0, ['size: 3 → 5']],
    [range, { size: { max: 20 } }, 'update', 0, ['size.max: 10 → 20']],
    [range, { size: { max: 5 } }, 'resize', null, ['size.max: 10 → 5']],
    [range, { size: { initial: 5 } }, 'none', 0, []],
    [{ subnetIds: ['subnet-a', 'subnet-b'] }, { subnetIds: ['subnet-b', 'subnet-a'] }, 'none', 0, []],
    [
      { subnetIds: ['subnet-a', 'subnet-b'] },
      { subnetIds: ['subnet-a'] },
      'replace',
      3,
      ['subnetIds: subnet-a, subnet-b → subnet-a'],
    ],
    [
      {},
      { overrides: { launchTemplate: { monitoring: { enabled: true } } } },
      'roll',
      3,
      ['overrides.launchTemplate.monitoring.enabled: none → true'],
    ],
  ])('with %j, edited to %j: %s', (start, edit, action, nodes, reasons) => {
    expect(diff({ type, ...start }, edit).groups.apps).toMatchObject({ action, nodes, reasons, pending: false });
  });

  test('gives the reason for an edit that arrives through nodeDefaults', () => {
    expect(diff({ type }, {}, { nodeDefaults: { disk: { size: 70 } } }).groups.apps.reasons).toEqual([
      'disk.size: 50 → 70',
    ]);
  });

  test('waits under a hold, may roll when that is lifted, and is not replaced', () => {
    expect(diff({ type, hold: true }, { disk: { size: 70 } }, { version: '1.36' })).toMatchObject({
      groups: { apps: { action: 'update', nodes: 0, pending: true } },
      disturbedNodes: 0,
    });
    expect(diff({ type, hold: true }, { hold: false }).groups.apps).toMatchObject({
      action: 'roll',
      nodes: 3,
      certain: false,
    });
    expect(diff({ type, hold: true }, { capacity: 'spot' }).refusals).toEqual([
      expect.stringContaining('apps is held'),
    ]);
  });

  test.each([{}, { role: { policies: ['ReadOnlyAccess'] } }, { image: { family: 'bottlerocket' } }])(
    'keeps its nodes through a rename, with %j',
    (more) => {
      const group = { type, instanceTypes: ['m7g.large'], ...more };
      const { groups } = diffClusters(
        described({ nodeGroups: { a: group } }),
        described({ nodeGroups: { b: { ...group, renamedFrom: 'a' } } }),
      );
      expect(groups).toEqual({
        b: expect.objectContaining({ action: 'update', nodes: 0, reasons: ['renamed from a'] }),
      });
    },
  );

  test('rolls for a release that moves in the lock, and not for one that the lock gains', () => {
    const unlocked = described({ nodeGroups: { apps: { type, instanceTypes: ['m7g.large'] } } });
    const [locked, moved] = [0, 1].map(() => ({ ...unlocked, lock: fakeLock(unlocked.cluster) }));
    for (const image of Object.values(moved.lock.images)) image.release = '1.35.9-20270101';
    expect(diffClusters(unlocked, locked).groups.apps.action).toBe('none');
    expect(diffClusters(locked, moved).groups.apps).toMatchObject({
      action: 'roll',
      reasons: [expect.stringMatching(/^image release: .* → 1.35.9-/)],
    });
  });
});

test("an unknown count counts as the group's maximum", () => {
  expect(diff(range, { disk: { size: 70 } }).disturbedNodes).toBe(10);
});

test('a new name replaces the cluster, and a skipped version is refused', () => {
  expect(diff({}, {}, { name: 'other' })).toMatchObject({
    groups: { apps: { action: 'replace', undrained: true } },
    notes: [expect.stringContaining('cluster')],
  });
  expect(diff({}, {}, { version: '1.37' }).refusals).toEqual([expect.stringContaining('one minor version at a time')]);
});
