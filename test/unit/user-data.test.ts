import { parse } from 'smol-toml';
import { describe, expect, test } from 'vitest';
import { userData } from '../../src/compile/user-data/index.ts';
import { clusterOf } from '../support/cluster.ts';

const JOIN = { name: 'prod', endpoint: 'https://api.example', certificate: 'Q0E=', serviceCidr: '172.20.0.0/16' };
const FULL = {
  labels: { pool: 'web', 'example.com/tier': '1' },
  taints: [
    { key: 'web', value: 'true', effect: 'NoSchedule' },
    { key: 'web', effect: 'NoExecute' },
  ],
  kubelet: {
    maxPods: 58,
    imageGCHighThresholdPercent: 90,
    clusterDNS: ['169.254.20.10'],
    evictionHard: { 'memory.available': '5%' },
  },
  bootScript: 'echo "${HOME}" %{ $\n',
};

const dataOf = (fields, join = JOIN) =>
  userData(clusterOf({ nodeGroups: { web: { instanceTypes: ['m7g.large'], ...fields } } }).groups[0], join);
const reversed = (value) =>
  value?.constructor === Object
    ? Object.fromEntries(
        Object.entries(value)
          .reverse()
          .map(([key, item]) => [key, reversed(item)]),
      )
    : value;

describe.each(['al2023', 'bottlerocket'])('%s', (family) => {
  const image = { family };

  test('a plain managed group leaves it all to EKS', () => {
    expect(dataOf({ image })).toBeUndefined();
  });

  test.each(['managed', 'self-managed'])('%s', async (type) => {
    await expect(dataOf({ ...FULL, type, image })).toMatchFileSnapshot(`../golden/user-data-${family}-${type}.txt`);
  });

  test.each(['managed', 'self-managed'])('a custom image in a %s group joins by itself', (type) => {
    expect(dataOf({ ...FULL, type, image: { family, id: 'ami-1' } })).toBe(
      dataOf({ ...FULL, type: 'self-managed', image }),
    );
  });

  test('the order of the file and its line ends change no byte', () => {
    const group = { ...FULL, type: 'self-managed', image };
    const other = {
      ...reversed(group),
      taints: FULL.taints.toReversed(),
      bootScript: FULL.bootScript.replace('\n', '\r\n'),
    };
    expect(dataOf(other)).toBe(dataOf(group));
  });

  test('the engine fills in what is unknown until apply', () => {
    const { $ref } = dataOf({ type: 'self-managed', image }, { ...JOIN, endpoint: { $ref: 'local.endpoint' } });
    expect($ref).toMatch(/"apiServerEndpoint" = local\.endpoint|api-server = \$\{jsonencode\(local\.endpoint\)\}/);
  });
});

test.each(['echo café ✓', 'echo e\u0301', 'cat <<END\n--eksmith-part\nEND'])(
  'a script that plain MIME would alter is encoded: %j',
  (bootScript) => {
    const [, encoded] = /base64\n\n([^-]*)/.exec(dataOf({ bootScript }));
    expect(Buffer.from(encoded, 'base64').toString()).toBe(`#!/bin/bash\n${bootScript}`);
  },
);

test("Bottlerocket's settings merge with ours into one document", () => {
  const { settings } = parse(
    dataOf({ ...FULL, image: { family: 'bottlerocket' }, settings: { kubernetes: { 'log-level': 4 } } }),
  );
  expect(settings.kubernetes).toMatchObject({ 'log-level': 4, 'max-pods': 58 });
  expect(atob(settings['bootstrap-containers'].eksmith['user-data'])).toBe(`#!/bin/bash\n${FULL.bootScript}`);
});
