import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test } from 'vitest';
import { explainPlan } from '../../src/impact/explain.ts';
import { ruleOf } from '../../src/impact/rules.ts';
import { providerShapes } from '../../src/spec/provider.generated.ts';
import { readPlan } from '../../src/terraform/plan-json.ts';
import { explain } from '../../src/workflows/explain.ts';
import { hasRecorded, recorded } from '../support/recorded.ts';

type Values = Record<string, unknown>;
type Options = { actions?: string[]; unknown?: Values; sensitive?: Values; was?: Values; raw?: Values };

const resource =
  (type: string, name: string, base: Values) =>
  (edit?: Values, options: Options = {}) => {
    const { actions = [edit ? 'update' : 'no-op'], unknown = {}, sensitive, was, raw } = options;
    const before = { ...base, ...was };
    const after = ['delete', 'forget'].includes(actions.join()) ? null : { ...before, ...edit };
    const change = { actions, before, after, after_unknown: unknown, after_sensitive: sensitive };
    return { address: `${type}.${name}`, mode: 'managed', type, name, change, ...raw };
  };
const version = (value?: string) => ({ launch_template: [{ id: 'lt-1', version: value }] });
const scaling = (desired_size: number) => ({ scaling_config: [{ min_size: 1, max_size: 9, desired_size }] });
const tag = [{ key: 'kubernetes.io/cluster/shop', value: 'owned' }];
const template = resource('aws_launch_template', 'lt', { id: 'lt-1', latest_version: 2, default_version: 2 });
const managed = resource('aws_eks_node_group', 'apps', { cluster_name: 'shop', ...version('2'), ...scaling(5) });
const asg = resource('aws_autoscaling_group', 'apps', {
  tag,
  ...version('2'),
  min_size: 1,
  max_size: 9,
  desired_capacity: 5,
});
const cluster = resource('aws_eks_cluster', 'main', { name: 'shop' });

const refresh = { instance_refresh: [{ triggers: ['tag'] }] };
const following = (group = managed, was = {}) =>
  group(version(), { was, unknown: { launch_template: [{ version: true }] } });
const edited = (edit: Values) => template(edit, { unknown: { latest_version: true } });
const retagged = edited({ tag_specifications: [{ tags: { a: 'b' } }] });
const described = template({ description: 'new' });
const text = (changes: unknown[]) => JSON.stringify({ format_version: '1.2', resource_changes: changes });
const report = (...changes: unknown[]) => explainPlan(readPlan(text(changes)));
const noted = (words: string) => ({ notes: expect.arrayContaining([expect.stringContaining(words)]) });
const undrained = { undrained: true };
const may = { certain: false };
const sure = { certain: true };

describe("groups that aren't eksmith's", () => {
  test.each<[string, unknown[], string, number, Values]>([
    ["a template's own tags", [edited({ tags: { a: 'b' } }), following()], 'update', 0, sure],
    [
      'the same, on a group that is behind',
      [edited({ tags: { a: 'b' } }), following(managed, version('1'))],
      'roll',
      5,
      may,
    ],
    ['a description', [described, managed()], 'roll', 5, noted('next apply')],
    ['a description, on an older version', [described, managed(undefined, { was: version('1') })], 'none', 0, {}],
    ['instance tags, managed', [retagged, following()], 'roll', 5, { ...sure, undrained: false }],
    ['instance tags, with a refresh', [retagged, following(asg, refresh)], 'roll', 5, { ...sure, ...undrained }],
    ['instance tags, without one', [retagged, following(asg)], 'update', 0, noted('new nodes')],
    [
      '$Latest',
      [retagged, asg(undefined, { was: { ...refresh, ...version('$Latest') } })],
      'update',
      0,
      noted('new nodes'),
    ],
    ['a refresh trigger', [asg({ tag: [...tag, { key: 'a' }] }, { was: refresh })], 'roll', 5, undrained],
    ['a pinned version', [retagged, managed()], 'none', 0, { pending: true }],
    [
      'a forced update',
      [managed({ version: '1.34', force_update_version: true })],
      'roll',
      5,
      { ...undrained, ...noted('budgets') },
    ],
    ['an unknown version with no template', [following()], 'roll', 5, may],
    ['an unknown attribute', [managed({ novelty: 1 })], 'roll', 5, may],
    ['an unknown size', [asg({ max_size: undefined }, { unknown: { max_size: true } })], 'roll', 5, may],
    ['scaling in', [managed(scaling(3))], 'resize', 2, { ...undrained, ...noted('budgets') }],
    ['a lower maximum', [asg({ max_size: 4 })], 'resize', 1, noted('without a drain')],
    ['scaling out', [managed(scaling(7))], 'resize', 0, { undrained: false }],
    ['a NoExecute taint', [managed({ taint: [{ key: 'a', effect: 'NO_EXECUTE' }] })], 'roll', 5, noted('NoExecute')],
    ['a NoSchedule taint', [managed({ taint: [{ key: 'a', effect: 'NO_SCHEDULE' }] })], 'update', 0, {}],
    ['a deletion', [asg({}, { actions: ['delete'] })], 'remove', 5, noted('without a drain')],
    [
      'a smaller replacement',
      [managed(scaling(2), { actions: ['create', 'delete'] })],
      'replace',
      5,
      noted('2 nodes; the old one has 5'),
    ],
    ['deleting first', [managed({}, { actions: ['delete', 'create'] })], 'replace', 5, noted('before the new one')],
    [
      'a deposed group',
      [managed({ version: '1.34' }), managed({}, { actions: ['delete'], was: scaling(3), raw: { deposed: 'a1' } })],
      'replace',
      8,
      undrained,
    ],
    ['forgetting', [managed({}, { actions: ['forget'] })], 'none', 0, noted('keep running')],
    ['a move', [managed(undefined, { raw: { previous_address: 'aws_eks_node_group.old' } })], 'none', 0, {}],
    ['a replaced cluster', [cluster({}, { actions: ['delete', 'create'] }), asg()], 'replace', 5, noted('cluster')],
    [
      "eksmith's own, destroyed",
      [managed({}, { actions: ['delete'], raw: { name: 'eksmith_apps' } })],
      'remove',
      5,
      undrained,
    ],
  ])('%s', (_, changes, action, nodes, rest) => {
    expect(report(...changes).groups.apps).toMatchObject({ action, nodes, ...rest });
  });

  test('an Auto Scaling group with no sign of EKS is no group', () => {
    expect(report(asg({}, { actions: ['delete'], was: { tag: [] } })).groups).toEqual({});
  });

  test('groups of one name go by their addresses', () => {
    expect(Object.keys(report(managed(), asg()).groups)).toEqual([
      'aws_eks_node_group.apps',
      'aws_autoscaling_group.apps',
    ]);
  });

  test('sensitive values and user data stay out', () => {
    const edit = template({ user_data: 'SECRET', key_name: 'SECRET' }, { sensitive: { key_name: true } });
    const result = report(edit, following());
    expect(result.groups.apps?.reasons).toEqual(['key_name: changed', 'user_data: changed']);
    expect(JSON.stringify(result)).not.toContain('SECRET');
  });
});

test.each(['aws_launch_template', 'aws_eks_node_group', 'aws_autoscaling_group'] as const)(
  'the rules classify every attribute of %s',
  (subject) => {
    expect(Object.keys(providerShapes[subject]).filter((name) => !ruleOf(subject, name))).toEqual([]);
  },
);

describe('input', () => {
  const folder = mkdtempSync(join(tmpdir(), 'eksmith-explain-'));
  afterAll(() => rmSync(folder, { recursive: true }));
  const given = (content: string | Buffer) => {
    writeFileSync(join(folder, 'plan'), content);
    return explain(join(folder, 'plan'));
  };

  test.each<[string, string | Buffer]>([
    ['binary plan', Buffer.from('PK\x03\x04\xff\xfe', 'latin1')],
    ['a state', '{"version":4,"lineage":"a","resources":[]}'],
    ['a state', '{"format_version":"1.0","values":{}}'],
    ['cut short', text([managed()]).slice(0, 80)],
    ['plan -json', '{"@level":"info"}\n{"@level":"info"}\n'],
    ['empty', '\n'],
    ['not JSON', 'Terraform will perform the following actions:'],
    ['damaged', text([null])],
    ['Planning failed', '{"format_version":"1.2","planned_values":{},"errored":true}'],
  ])('says "%s", with the right command', async (words, content) => {
    await expect(given(content)).rejects.toThrow(new RegExp(`${words}.*terraform show -json`));
  });

  test('a byte order mark is fine', async () => {
    expect((await given(`\uFEFF${text([managed(scaling(3))])}`)).disturbedNodes).toBe(2);
  });
});

test.skipIf(!hasRecorded).each([
  [
    'v17-remove-first-worker-group',
    6,
    { web: ['replace', 3, true], jobs: ['replace', 2, true], cache: ['remove', 1, true] },
  ],
  ['v21-add-one-tag', 10, { apps: ['roll', 5, false], system: ['roll', 3, false], batch: ['roll', 2, true] }],
  ['v21-change-instance-type', 5, { apps: ['replace', 5, true] }],
  ['v21-remove-group', 3, { system: ['remove', 3, true] }],
])('the recorded plan %s', async (name, total, expected) => {
  const { groups, disturbedNodes } = await explain(recorded('plans', `${name}.json`));
  const changed = Object.entries(groups).filter(([, { action }]) => action !== 'none');
  expect(
    Object.fromEntries(changed.map(([key, group]) => [key, [group.action, group.nodes, group.undrained]])),
  ).toEqual(expected);
  expect(changed.every(([, { certain }]) => certain)).toBe(true);
  expect(disturbedNodes).toBe(total);
});
