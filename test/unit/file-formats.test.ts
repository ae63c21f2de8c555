import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { hardwareOf } from '../../src/spec/instance-types.ts';
import { jsonSchema } from '../../src/spec/schema.ts';
import { BASE, BASE_YAML, clusterOf, loadFiles } from '../support/cluster.ts';

const CLEAN = `${BASE_YAML}tags: { équipe: Zoë }
nodeGroups:
  web:
    instanceTypes: [m7g.large]
    subnetIds: { $ref: module.vpc.private_subnets }
    bootScript: |
      echo "\${HOME}"
      echo café
`;
const FIELDS = {
  tags: { équipe: 'Zoë' },
  nodeGroups: {
    web: {
      instanceTypes: ['m7g.large'],
      subnetIds: { $ref: 'module.vpc.private_subnets' },
      bootScript: 'echo "${HOME}"\necho café\n',
    },
  },
};
const JSON_TEXT = JSON.stringify({ ...BASE, ...FIELDS }, null, '\t');
const TYPESCRIPT = `import { defineCluster, ref } from 'eksmith';
const subnets: object = ref('module.vpc.private_subnets');
export default defineCluster(${JSON_TEXT.replace(/\{\s*"\$ref"[^}]*\}/, 'subnets')});`;
const windows = (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`;

test.each([
  ['YAML', 'eksmith.yaml', CLEAN],
  ['YAML with a BOM and CRLF', 'eksmith.yaml', windows(CLEAN)],
  ['YAML between markers', 'eksmith.yml', `# A comment\n---\n${CLEAN}...\n`],
  ['YAML that ends in ---', 'eksmith.yaml', `${CLEAN}---\n`],
  [
    'YAML with decomposed accents in tags',
    'eksmith.yaml',
    CLEAN.replace('équipe: Zoë', (text) => text.normalize('NFD')),
  ],
  ['YAML from a program', 'eksmith.yaml', stringify({ ...BASE, ...FIELDS })],
  ['JSON with tabs', 'eksmith.json', JSON_TEXT],
  ['JSON with a BOM and CRLF', 'eksmith.json', windows(JSON_TEXT)],
  ['TypeScript', 'eksmith.ts', TYPESCRIPT],
  ['TypeScript with a BOM and CRLF', 'eksmith.ts', windows(TYPESCRIPT)],
])('%s gives the same cluster', async (_, name, text) => {
  expect(await loadFiles({ [name]: text })).toEqual(clusterOf(FIELDS));
});

test.each(['latin1', 'utf16le'])('%s is refused by name', async (encoding) => {
  await expect(loadFiles({ 'eksmith.yaml': Buffer.from(CLEAN, encoding) })).rejects.toThrow('Save it as UTF-8');
});

test('what looks like a number or a switch keeps its text', async () => {
  const values = '{ a: true, b: 0042, c: 1.10, d: 1e3, e: null, f: no, 007: 0x1F }';
  const texts = { a: 'true', b: '0042', c: '1.10', d: '1e3', e: 'null', f: 'no', '007': '0x1F' };
  const cluster = await loadFiles(`${BASE_YAML.replace('"1.35"', '1.30')}tags: ${values}
nodeGroups:
  01:
    instanceTypes: [m7g.large]
    labels: ${values}
    taints: [{ key: a, value: True, effect: NoSchedule }]
    settings: { count: 3, enabled: true }
    overrides: { launchTemplate: { key_name: 0042, ebs_optimized: true, metadata_options: null } }`);
  expect(cluster).toMatchObject({ version: '1.30', tags: texts });
  expect(cluster.groups[0]).toMatchObject({
    key: '01',
    labels: texts,
    taints: [{ value: 'True' }],
    settings: { count: 3, enabled: true },
    overrides: { launchTemplate: { key_name: '0042', ebs_optimized: true, metadata_options: null } },
  });
});

test('anchors and merge keys work, and own keys win', async () => {
  const { groups } =
    await loadFiles(`${BASE_YAML}x-small: &small { instanceTypes: [m7g.large], size: 1, labels: { id: 0042 } }
x-spot: &spot { capacity: spot, size: 9 }
nodeGroups:
  a: *small
  b: { size: 3, <<: *small }
  c: { <<: [*small, *spot] }`);
  expect(groups.map(({ size, capacity, labels }) => [size.max, capacity, labels.id])).toEqual([
    [1, 'on-demand', '0042'],
    [3, 'on-demand', '0042'],
    [1, 'spot', '0042'],
  ]);
});

test('maps merge through extends and nodeDefaults, and lists and references replace', async () => {
  const files = {
    'shared/root.json': JSON.stringify({ ...BASE, tags: { a: 'root', b: { $ref: 'var.b' } } }),
    'shared/base.yaml': `extends: root.json
nodeDefaults: { instanceTypes: [m7g.large, m6g.large], disk: { size: 80 }, labels: { a: base } }
nodeGroups: { web: { size: { min: 1, max: 3 } } }`,
    'dev/eksmith.yaml': `extends: ../shared/base.yaml
name: dev
tags: { b: dev }
nodeGroups:
  web: { size: { max: 9 }, instanceTypes: [c7g.large], disk: { iops: 4000 }, labels: { b: dev } }`,
  };
  expect(await loadFiles(files, 'dev')).toMatchObject({
    name: 'dev',
    tags: { a: 'root', b: 'dev' },
    groups: [
      {
        instanceTypes: ['c7g.large'],
        size: { min: 1, max: 9 },
        disk: { size: 80, iops: 4000 },
        labels: { a: 'base', b: 'dev' },
      },
    ],
  });
});

test.each([
  ['m7g.large c7gn.large im4gn.large x2gd.large a1.large hpc7g.4xlarge', 'arm64', undefined],
  ['m7i-flex.large c7a.large g4ad.xlarge u-6tb1.metal', 'x86_64', undefined],
  ['g4dn.xlarge g6e.xlarge gr6.4xlarge p5.48xlarge p6-b200.48xlarge', 'x86_64', 'nvidia'],
  ['g5g.xlarge p6e-gb200.36xlarge', 'arm64', 'nvidia'],
  ['inf2.xlarge trn1n.32xlarge', 'x86_64', 'neuron'],
])('%s are %s', (types, architecture, accelerator) => {
  for (const type of types.split(' ')) expect(hardwareOf(type), type).toEqual({ architecture, accelerator });
});

test('the JSON Schema for editors has groups and overrides, and refuses unknown keys', () => {
  expect(jsonSchema()).toMatchObject({
    additionalProperties: false,
    definitions: { NodeGroup: { properties: { instanceTypes: { type: 'array' } } }, aws_launch_template: {} },
  });
});
