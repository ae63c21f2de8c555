// Walks the schema, so a new group field is covered without being listed here.
import { describe, expect, test } from 'vitest';
import * as z from 'zod';
import { GATE } from '../../src/compile/addresses.ts';
import { compile } from '../../src/compile/index.ts';
import { checkLimits } from '../../src/compile/limits.ts';
import { check } from '../../src/spec/check.ts';
import { reference } from '../../src/spec/fields.ts';
import { groupSchema } from '../../src/spec/group-schema.ts';
import { IMAGE_FAMILIES } from '../../src/spec/images.ts';
import { merge } from '../../src/spec/merge.ts';
import { alternatives } from '../../src/spec/schema-walk.ts';
import { summariseRoot } from '../../src/terraform/root.ts';
import { BASE, fakeLock } from '../support/cluster.ts';

/** Each field gets the first of these that its schema takes. */
const SAMPLES = [
  ...[
    'm6i.xlarge',
    '1.34',
    '7m',
    '33%',
    'subnet-1',
    'sg-1',
    'ami-1',
    'cr-1',
    'us-east-1b',
    '/dev/sdf',
    '--v=4',
    'aws_route.nat',
    'sample',
  ],
  ...['kms:us-east-1:123456789012:key/1', 'iam::123456789012:role/a', 'iam::123456789012:instance-profile/a'].map(
    (tail) => `arn:aws:${tail}`,
  ),
  'arn:aws:elasticloadbalancing:us-east-1:123456789012:targetgroup/a/1',
  'arn:aws:resource-groups:us-east-1:123456789012:group/a',
  ...[7, 3, 77, 777, 7777],
];

/** Some values for a schema: one for each field below it, and one for each choice of a switch. */
function valuesOf(schema): { path: string; values: unknown[] }[] {
  return alternatives(schema).flatMap((each) => {
    if (each === reference || each._zod.def === reference._zod.def || each instanceof z.ZodNull) return [];
    const leaf = (values: unknown[]) => [{ path: '', values }];
    const wrap = (inner, step: string, put: (value: unknown) => unknown) =>
      valuesOf(inner).map(({ path, values }) => ({ path: step + path, values: values.map(put) }));
    if (each instanceof z.ZodBoolean) return leaf([true, false]);
    if (each instanceof z.ZodEnum) return leaf(each.options);
    if (each instanceof z.ZodLiteral) return leaf([...each.values]);
    if (each instanceof z.ZodArray) return wrap(each.element, '[]', (value) => [value]);
    if (each instanceof z.ZodRecord) {
      const key = ['sample', ...SAMPLES].find((sample) => each.keyType.safeParse(sample).success);
      return each.valueType.safeParse('sample').success
        ? leaf([{ [key]: 'sample' }])
        : wrap(each.valueType, '.*', (value) => ({ [key]: value }));
    }
    if (!(each instanceof z.ZodObject))
      return leaf(SAMPLES.filter((sample) => each.safeParse(sample).success).slice(0, 2));
    const fields = Object.entries(each.shape);
    const required = fields.filter(([, inner]) => !inner.safeParse(undefined).success);
    const rest = Object.fromEntries(required.map(([name, inner]) => [name, valuesOf(inner)[0].values[0]]));
    return fields.flatMap(([name, inner]) => wrap(inner, `.${name}`, (value) => ({ ...rest, [name]: value })));
  });
}

/** The gate's snapshot repeats the file, so it would hide a field that does nothing. */
function outcome(group: object) {
  const linux = { instanceTypes: ['m7g.large'] };
  const file = { ...BASE, nodeGroups: { linux, subject: group } };
  const { cluster, problems } = check(file, (checked, report) => checkLimits(checked, summariseRoot([]), report));
  if (problems.length > 0) return 'an error';
  const lock = fakeLock(cluster);
  for (const [key, image] of Object.entries(lock.images)) image.ids[cluster.region] = key;
  const document = compile(cluster, lock);
  document.blocks.delete(GATE);
  return JSON.stringify([[...document.blocks], document.locals, document.moves]);
}

// Overrides are merged as they are, so one attribute of each resource stands for the rest.
const OVERRIDES =
  /^\.overrides\.(?!launchTemplate\.key_name|nodeGroup\.timeouts\.create|autoScalingGroup\.default_cooldown)/;
const FIELDS = valuesOf(groupSchema).filter(({ path }) => !OVERRIDES.test(path));

test('the walk finds a value for every field', () => {
  expect(FIELDS.filter(({ values }) => values.length === 0).map(({ path }) => path)).toEqual([]);
  expect(new Set(FIELDS.map(({ path }) => path.split(/[.[]/)[1]))).toEqual(new Set(Object.keys(groupSchema.shape)));
});

const images = IMAGE_FAMILIES.flatMap((family) => [{ family }, { family, id: 'ami-0' }]);

describe.each(['managed', 'self-managed'])('on a %s group', (type) => {
  test.each(images)('with the image %j, each field changes the output or is an error', (image) => {
    const base = { type, image, instanceTypes: ['m6i.large'] };
    const unset = outcome(base);
    // A few families run only on one kind of group, or only from a custom image.
    if (unset === 'an error') return expect(image.family).not.toMatch(/^(al2023|bottlerocket)$/);
    // One value of a field may be its default, so another must differ.
    const inert = FIELDS.filter(({ values }) => values.every((value) => outcome(merge(base, value)) === unset));
    expect(inert.map(({ path }) => path)).toEqual([]);
  });
});
