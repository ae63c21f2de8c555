import { describe, expect, test } from 'vitest';
import { BASE, BASE_YAML, loadFiles, problemsIn } from '../support/cluster.ts';

/** A file whose line 8 starts with these fields of the group `web`. */
const web = (fields, types = 'm7g.large') =>
  `${BASE_YAML}nodeGroups:\n  web:\n    instanceTypes: [${types}]\n    ${fields.replaceAll('\n', '\n    ')}\n`;
const many = (count, entry) => Array.from({ length: count }, (_, index) => entry(index));
const tags = (count) => `tags: { ${many(count, (index) => `t${index}: v`).join(', ')} }`;
const problem = (line, path, text, file = 'eksmith.yaml') => ({ file, line, path, text: expect.stringMatching(text) });
const found = async (files, config?) =>
  (await problemsIn(files, config)).map(({ message, remedy, ...place }) => ({
    ...place,
    text: `${message}. ${remedy}`,
  }));

describe('one slip is one problem', () => {
  test.each([
    ['lables: { a: b }', 'lables', 'Did you mean labels?'],
    ['minSize: 1', 'minSize', 'Did you mean size?'],
    ['size: { min: 1, maxx: 3 }', 'size.maxx', 'Did you mean max?'],
    ['instanceTypes: [m7g.xlarge]', 'instanceTypes', 'duplicate key.*line 7'],
    ['size: { min: 5, max: 3 }', 'size.min', 'min 5 is above max 3. Lower min'],
    ['size: { min: 5 }', 'size', 'needs both min and max'],
    ['size: -1', 'size', 'whole number from 0'],
    ['size: 1.5', 'size', 'whole number'],
    ['size: many', 'size', 'is not a number, or a map'],
    ['capacity: SPOT', 'capacity', 'Did you mean spot?'],
    ['labels: { node-role.kubernetes.io/web: x }', 'labels["node-role.kubernetes.io/web"]', 'stops the kubelet.*role'],
    ['labels: { a: two words }', 'labels.a', 'at most 63 letters'],
    ['labels: { a: { $ref: var.a } }', 'labels.a', 'takes no \\$ref'],
    ['size: { $ref: var.size }', 'size', 'takes no \\$ref'],
    ['labels: { $ref: var.labels }', 'labels', 'takes no \\$ref'],
    ['capacity: { $ref: var.capacity }', 'capacity', 'takes no \\$ref'],
    ['taints: [{ key: a }]', 'taints[0].effect', 'is missing.*NoSchedule'],
    ['taints: [{ key: a, efect: NoSchedule }]', 'taints[0].efect', 'Did you mean effect?'],
    [tags(45), 'tags', 'too many tags.*Remove \\d+'],
    [`bootScript: ${'x'.repeat(16_400)}`, 'bootScript', '16 KB. Shorten'],
    ['image: { id: ami-0123 }', 'image', 'no family'],
    ['version: 1.30', 'version', "1.30 can't join a 1.35"],
    ['subnetIds: module.vpc.private_subnets', 'subnetIds', '\\$ref'],
    ['subnetIds: { $ref: "${var.a}" }', 'subnetIds.$ref', 'without \\$\\{'],
    ['subnetIds: { ref: var.a }', 'subnetIds', 'Write a list, or \\{ \\$ref'],
    ['subnetIds: [subnet-1, nope]', 'subnetIds[1]', 'such as subnet-'],
    ['overrides: { launchTemplate: { monitorin: {} } }', 'overrides.launchTemplate.monitorin', 'mean monitoring'],
    [
      'overrides: { launchTemplate: { monitoring: { enabled: 3 } } }',
      'overrides.launchTemplate.monitoring.enabled',
      'true or false',
    ],
    ['overrides: { launchTemplate: { key_name: [a] } }', 'overrides.launchTemplate.key_name', 'is not text'],
    ['overrides: { nodeGroup: { version: "1.35" } }', 'overrides.nodeGroup.version', "can't be overridden"],
    ['overrides: { autoScalingGroup: { context: a } }', 'overrides.autoScalingGroup', 'only to self-managed'],
    ['kubelet: { flags: [--v=4] }\nimage: { family: bottlerocket }', 'kubelet.flags', 'settings.kubernetes'],
    ['settings: { a: [null] }\nimage: { family: bottlerocket }', 'settings.a[0]', 'TOML'],
    ['settings: { a: .inf }', 'settings.a', 'Infinity.*quotes'],
    ['settings: { kubelet: { flags: [--v=4] } }', 'settings.kubelet.flags', 'Use kubelet.flags'],
  ])('case %#', async (fields, path, text) => {
    expect(await found(web(fields))).toEqual([problem(8, `nodeGroups.web.${path}`, text)]);
  });

  test.each([
    ['mixed architectures', web('', 'm7g.large, m7i.large'), 7, 'nodeGroups.web.instanceTypes', 'arm64.*x86_64'],
    ['mixed accelerators', web('', 'g5.xlarge, m7i.large'), 7, 'nodeGroups.web.instanceTypes', 'different images'],
    ['an empty group', `${BASE_YAML}nodeGroups:\n  web:\n`, 6, 'nodeGroups.web.instanceTypes', 'is missing'],
    ['a bad group key', `${BASE_YAML}nodeGroups:\n  a b: {}\n`, 6, 'nodeGroups["a b"]', 'not a valid key'],
    ['a misspelt required key', BASE_YAML.replace('region', 'regoin'), 2, 'regoin', 'Did you mean region?'],
    [
      'a bad version, which a group trails',
      web('version: 1.30').replace('"1.35"', 'v1.31'),
      3,
      'version',
      'minor version',
    ],
    ['too many cluster tags', BASE_YAML + tags(51), 5, 'tags', 'has 51 tags. Keep to'],
    ['half a network', BASE_YAML.replace('cidr: 10.0.0.0/16', 'vpcId: vpc-1'), 4, 'network', 'incomplete'],
    ['a range with host bits', BASE_YAML.replace('0.0/16', '0.1/16'), 4, 'network.cidr', 'first address'],
    ['a tab', `${BASE_YAML}tags:\n\ta: b\n`, 6, '', 'Indent with spaces'],
    ['two documents', `${BASE_YAML}---\n${BASE_YAML}`, 5, '', 'one cluster in a file'],
    ['an unknown alias', `${BASE_YAML}tags: *common\n`, 5, 'tags', 'Define &common'],
    ['a key that objects treat specially', `${BASE_YAML}tags: { __proto__: a }`, 5, 'tags.__proto__', 'another key'],
    ['an empty file', '', 1, '', 'eksmith init'],
  ])('%s', async (_, text, line, path, words) => {
    expect(await found(text)).toEqual([problem(line, path, words)]);
  });
});

test('every problem comes at once, in the order of the file', async () => {
  const text = `${web('lables: {}\nsize: { min: 5, max: 3 }\nlabels: { k8s.io/a: b }\nhold: true\nhold: true', 'm7g.large, m7i.large')}    bootScript: ${'x'.repeat(17_000)}\n    ${tags(45)}\n`;
  const problems = await problemsIn(text.replace('us-east-1', 'Virginia'));
  expect(problems.map(({ line }) => line)).toEqual([2, 7, 8, 9, 10, 12, 13, 14]);
});

test('the message gives file, line, path and remedy', async () => {
  await expect(loadFiles(web('lables: {}'))).rejects.toThrow(
    /eksmith\.yaml:8: nodeGroups\.web\.lables: is not a known key\n {2}Did you mean labels\?$/,
  );
});

test('groups as a list are shown as the map, which then loads', async () => {
  const [only, ...others] = await problemsIn(
    `${BASE_YAML}nodeGroups:\n  - name: web\n    instanceTypes: [m7g.large]\n`,
  );
  expect([only.line, others]).toEqual([5, []]);
  const { groups } = await loadFiles(BASE_YAML + only.remedy.slice(only.remedy.indexOf('nodeGroups:')));
  expect(groups).toMatchObject([{ key: 'web', instanceTypes: ['m7g.large'] }]);
});

test('an inherited slip is reported once, where it was written', async () => {
  const files = {
    'base.yaml': `${BASE_YAML}nodeDefaults:\n  instanceTypes: [m7g.large]\n  size: { min: 5, max: 3 }\n`,
    'eksmith.yaml': 'extends: base.yaml\nnodeGroups: { a: {}, b: {} }\n',
  };
  expect(await found(files)).toEqual([problem(7, 'nodeDefaults.size.min', 'above max', 'base.yaml')]);
});

test.each([
  ['eksmith.json', JSON.stringify({ ...BASE, tgas: {} }, null, '\t'), 8, 'tgas', 'mean tags'],
  ['eksmith.ts', `export default {\n  ...${JSON.stringify(BASE)},\n  tgas: {},\n};`, 3, 'tgas', 'mean tags'],
  ['eksmith.ts', `export default {\n  ...${JSON.stringify(BASE)},\n  version: 1.30,\n};`, 2, 'version', 'quotes'],
  ['eksmith.ts', 'const a = 1;\nthrow new Error("no account");', 2, '', 'no account'],
  ['eksmith.ts', 'export const a = 1;', 1, '', 'export default'],
  ['eksmith.yaml', 'extends: nowhere.yaml', 1, 'extends', 'no file nowhere.yaml'],
  ['eksmith.yaml', 'extends: eksmith.yaml', 1, 'extends', 'circle'],
])('%s, case %#', async (file, text, line, path, words) => {
  expect(await found({ [file]: text })).toEqual([problem(line, path, words, file)]);
});

describe('limits', () => {
  const groups = (count) =>
    `${BASE_YAML}nodeGroups:\n${many(count, (i) => `  g${i}: { instanceTypes: [m7g.large] }\n`).join('')}`;

  test('500 groups load, and 501 do not', async () => {
    expect((await loadFiles(groups(500))).groups).toHaveLength(500);
    expect(await found(groups(501))).toEqual([problem(5, 'nodeGroups', '501 groups. Keep to 500')]);
  });

  test('a file over 5 MB', async () => {
    await expect(loadFiles(`${BASE_YAML}#${'x'.repeat(5 * 2 ** 20)}`)).rejects.toThrow('limit of 5 MB');
  });

  test.each([
    [
      'aliases that multiply',
      `x-0: &a0 [a]\n${many(12, (i) => `x-${i + 1}: &a${i + 1} [${many(9, () => `*a${i}`)}]\n`).join('')}`,
    ],
    ['an alias within itself', 'tags: &a { <<: *a }'],
    ['a long text, repeated', `x-a: &a ${'x'.repeat(100_000)}\nx-b: [${many(100, () => '*a')}]`],
  ])('%s', async (_, text) => {
    await expect(loadFiles(BASE_YAML + text)).rejects.toThrow('expands to more than');
  });
});
