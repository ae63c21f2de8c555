import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { BASE_YAML, compileJson, problemsIn, rootIn, writeFolder } from '../support/cluster.ts';

const RUNS = { seed: 2, numRuns: 60 };
const SMALL = { instanceTypes: ['m7g.large'] };
const BOTH = { a: SMALL, b: { ...SMALL, type: 'self-managed' } };

const blocks = ({ resource }) =>
  Object.fromEntries(
    Object.entries(resource).flatMap(([type, named]) =>
      Object.entries(named).map(([name, body]) => [`${type}.${name}`, body]),
    ),
  );
const asgTags = ({ resource }) =>
  Object.fromEntries(resource.aws_autoscaling_group.eksmith_b.tag.map(({ key, value }) => [key, value]));

const key = fc.oneof(
  fc.stringMatching(/^[A-Za-z0-9]([\w-]{0,61}[A-Za-z0-9])?$/, { size: 'max' }),
  fc.constantFrom('a', 'A', 'a-b', 'a_b', '1', 'owner', 'settle', 'origin_a', 'constructor', 'x'.repeat(63)),
);
const group = fc.record({
  type: fc.constantFrom('managed', 'self-managed'),
  instanceTypes: fc.constantFrom(['m7g.large'], ['g5.xlarge'], ['c7i.large', 'c6i.large']),
  image: fc.constantFrom({}, { family: 'bottlerocket' }, { family: 'al2023', id: 'ami-1' }),
  size: fc.constantFrom(0, 2, { min: 0, max: 5 }),
});
const groups = fc.uniqueArray(fc.tuple(key, group), { selector: ([name]) => name, minLength: 1, maxLength: 5 });

test('a group is the same alone as among others, in any order', () => {
  // These name every group, to come after them.
  const collective = /^terraform_data\.eksmith_(guard|settle|gate)$|^aws_eks_addon\.eksmith_coredns$/;
  const property = fc.property(groups, (entries) => {
    const all = compileJson({ nodeGroups: Object.fromEntries(entries) });
    const reversed = compileJson({ nodeGroups: Object.fromEntries(entries.toReversed()) });
    expect(JSON.stringify(reversed)).toBe(JSON.stringify(all));
    const alone = compileJson({ nodeGroups: Object.fromEntries(entries.slice(0, 1)) });
    const among = blocks(all);
    for (const [address, body] of Object.entries(blocks(alone))) {
      if (!collective.test(address)) expect(among[address], address).toEqual(body);
    }
  });
  fc.assert(property, RUNS);
});

test("names fit AWS's limits, with the provider's suffix", () => {
  const suffix = '0'.repeat(26);
  const rules = {
    aws_iam_role: /^[\w+=,.@-]{1,64}$/,
    aws_iam_instance_profile: /^[\w+=,.@-]{1,128}$/,
    aws_launch_template: /^[\w()./-]{3,125}$/,
  };
  const name = fc.oneof(fc.stringMatching(/^[A-Za-z0-9][\w-]{0,99}$/, { size: 'max' }), fc.constant('n'.repeat(100)));
  const property = fc.property(name, groups, (name, entries) => {
    const document = compileJson({ name, nodeGroups: Object.fromEntries(entries) });
    for (const [address, body] of Object.entries(blocks(document))) {
      expect(address).toMatch(/^\w+\.[a-z][\w-]*$/);
      const rule = rules[address.split('.')[0]];
      if (rule) expect(body.name_prefix + suffix).toMatch(rule);
      if (address.includes('.eksmith_origin_') && body.input) {
        expect(`${body.input.prefix}abcdef-${suffix}`).toMatch(/^[A-Za-z0-9][\w-]{0,62}$/);
      }
      for (const tag of body.tag ?? []) expect([tag.key.length <= 128, tag.value.length <= 256]).toEqual([true, true]);
    }
  });
  fc.assert(property, RUNS);
});

test.each([
  ['eu-west-1', 'aws'],
  ['cn-north-1', 'aws-cn'],
  ['us-gov-west-1', 'aws-us-gov'],
  ['us-iso-east-1', 'aws-iso'],
  ['us-isob-east-1', 'aws-iso-b'],
  ['eu-isoe-west-1', 'aws-iso-e'],
  ['us-isof-south-1', 'aws-iso-f'],
  ['eusc-de-east-1', 'aws-eusc'],
])('every ARN in %s is in %s', (region, partition) => {
  const arns = JSON.stringify(compileJson({ region, nodeGroups: BOTH })).match(/arn:aws[\w-]*:/g);
  expect(new Set(arns)).toEqual(new Set([`arn:${partition}:`]));
});

test('the API is private unless the file opens it', () => {
  const open = (fields) => compileJson(fields).resource.aws_eks_cluster.eksmith.vpc_config.endpoint_public_access;
  expect([open({}), open({ endpoint: { public: true } })]).toEqual([false, true]);
});

test("a group's tags win over the cluster's, and those over the provider's", () => {
  const document = compileJson({
    tags: { a: 'cluster', b: 'cluster' },
    nodeDefaults: { tags: { b: 'group' } },
    nodeGroups: BOTH,
  });
  const { aws_launch_template: templates, aws_eks_node_group: managed } = document.resource;
  for (const tags of [templates.eksmith_a.tags, managed.eksmith_a.tags, asgTags(document)]) {
    expect(tags).toMatchObject({ a: 'cluster', b: 'group' });
  }
  expect(document.locals.eksmith_tags).toBe(
    '${merge(data.aws_default_tags.eksmith.tags, {"a" = "cluster", "b" = "cluster"})}',
  );
  const tags = expect.stringMatching(/^\$\{merge\(local\.eksmith_tags, \{.*"b" = "group"/);
  expect(templates.eksmith_b.tag_specifications).toEqual(
    ['instance', 'volume', 'network-interface'].map((resource_type) => ({ resource_type, tags })),
  );
});

test('only a group with a range carries the tags of the autoscaler', () => {
  const hints = (size) => {
    const b = { ...BOTH.b, size, labels: { pool: 'x' }, taints: [{ key: 'gpu', effect: 'NoSchedule' }] };
    const tags = Object.entries(asgTags(compileJson({ nodeGroups: { b } })));
    return tags
      .filter(([key]) => key.startsWith('k8s.io/'))
      .map((tag) => tag.join('=').replace('k8s.io/cluster-autoscaler/', ''));
  };
  expect(hints(2)).toEqual([]);
  expect(hints({ min: 0, max: 3 })).toEqual([
    'enabled=true',
    'node-template/label/eksmith/group=b',
    'node-template/label/pool=x',
    'node-template/resources/ephemeral-storage=50Gi',
    'node-template/taint/gpu=:NoSchedule',
    'prod=owned',
  ]);
});

test('references are evaluated, text is not, and overrides come last', () => {
  const launchTemplate = {
    key_name: '${HOME}',
    monitoring: { enabled: { $ref: 'var.on' } },
    metadata_options: { http_put_response_hop_limit: 2, instance_metadata_tags: null },
  };
  const { resource } = compileJson({
    network: { vpcId: { $ref: 'module.vpc.id' }, subnetIds: { $ref: 'module.vpc.subnets' } },
    nodeGroups: { a: { ...SMALL, overrides: { launchTemplate } } },
  });
  expect(resource.aws_vpc).toBeUndefined();
  expect(resource.aws_eks_node_group.eksmith_a.subnet_ids).toBe('${module.vpc.subnets}');
  const { key_name, monitoring, metadata_options } = resource.aws_launch_template.eksmith_a;
  expect([key_name, monitoring]).toEqual(['$${HOME}', { enabled: '${var.on}' }]);
  expect(metadata_options).toEqual({
    http_endpoint: 'enabled',
    http_tokens: 'required',
    http_put_response_hop_limit: 2,
  });
});

describe('the Terraform around the file', () => {
  const OWN = `terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
  backend "local" {}
}
provider "aws" {
  profile = var.profile
}
output "cluster_name" {
  value = local.eksmith.cluster_name
}
`;

  test('alone, it has the provider and a backend that locks', () => {
    expect(compileJson({ backend: { s3: { bucket: 'state' } } })).toMatchObject({
      provider: { aws: { region: 'us-east-1' } },
      terraform: {
        required_providers: { aws: { source: 'hashicorp/aws' } },
        backend: { s3: { bucket: 'state', key: 'eksmith/us-east-1/prod.tfstate', encrypt: true, use_lockfile: true } },
      },
    });
  });

  test.each([OWN, `\uFEFF${OWN.replaceAll('\n', '\r\n')}`])('nothing is declared twice, case %#', async (text) => {
    const root = await rootIn(writeFolder({ 'main.tf': text }));
    const { provider, terraform, output, locals } = compileJson({}, root);
    expect([provider, terraform.required_providers, output.cluster_name]).toEqual([undefined, undefined, undefined]);
    expect(locals.eksmith.cluster_name).toBe('${aws_eks_cluster.eksmith.name}');
    expect(root.provider.profile).toEqual({ $ref: '"${var.profile}"' });
  });

  test('a provider with an alias is not the default one', async () => {
    const root = await rootIn(writeFolder({ 'main.tf.json': '{"provider":{"aws":{"alias":"dr"}}}' }));
    expect(compileJson({}, root).provider.aws.region).toBe('us-east-1');
  });

  test('settings in both places are refused', async () => {
    const files = { 'main.tf': OWN, 'eksmith.yaml': `${BASE_YAML}aws: { profile: a }\nbackend: { s3: { bucket: b } }` };
    expect((await problemsIn(files)).map(({ path }) => path)).toEqual(['aws', 'backend']);
  });
});
