import { parse } from '@cdktn/hcl2json';
import { expect, test } from 'vitest';
import { describeChanges } from '../../src/migrate/eject.ts';
import { liveGroup } from '../../src/migrate/eject-group.ts';
import { keptFiles } from '../../src/migrate/kept.ts';
import { findSource, Names } from '../../src/migrate/source.ts';
import { hclBlock } from '../../src/terraform/hcl-write.ts';
import { readProviderSchema } from '../../src/terraform/provider-schema.ts';
import { readState } from '../../src/terraform/state.ts';

const FLAGS = { '!': { required: true }, '?': { optional: true }, '~': { optional: true, computed: true } };

/** `name!` is required, `name?` is optional, and `name~` is filled in by the provider if left out. */
function block(names: string, blocks = {}) {
  const attributes = `id~ region~ tags_all~ ${names}`.split(' ').map((name) => [name.slice(0, -1), FLAGS[name.at(-1)]]);
  return { block: { attributes: Object.fromEntries(attributes), block_types: blocks } };
}

const resource_schemas = {
  aws_iam_role: block('name~ name_prefix~ assume_role_policy! managed_policy_arns~ permissions_boundary? tags?'),
  aws_iam_policy: block('name~ policy!'),
  aws_iam_instance_profile: block('name~ role?'),
  aws_iam_role_policy_attachment: block('role! policy_arn!'),
  aws_iam_openid_connect_provider: block('url!'),
  aws_kms_key: block('is_enabled? enable_key_rotation?'),
  aws_security_group: block('name~ name_prefix~ ingress~'),
  aws_security_group_rule: block('from_port! security_group_id! self? source_security_group_id~'),
  aws_eks_access_entry: block('cluster_name! type? user_name~ kubernetes_groups~'),
  aws_launch_configuration: block('user_data?', { root_block_device: block('volume_size~ iops~') }),
};
const schema = readProviderSchema(
  JSON.stringify({ provider_schemas: { 'registry.opentofu.org/hashicorp/aws': { resource_schemas } } }),
);

function keep(...objects: [address: string, attributes: object, module?: string][]) {
  const resources = [['aws_eks_cluster.this', {}] as const, ...objects].map(([address, attributes, module]) => {
    const [type, name] = address.split('.');
    return { module: module ?? 'module.eks', mode: 'managed', type, name, instances: [{ index_key: 0, attributes }] };
  });
  const source = findSource(readState(JSON.stringify({ version: 4, resources })));
  const modelled = new Map([[source.cluster.address, 'aws_eks_cluster.eksmith']]);
  const { edits, notes } = keptFiles(source, new Names(source), { modelled } as never, schema);
  const [kept, moved] = ['eks-kept.tf', 'eks-moved.tf'].map((name) => edits.get(name).replace(/\s+/g, ' '));
  return { kept, moved, notes };
}

test('writes the settings, and nothing that the provider or another resource fills in', () => {
  const { kept } = keep(
    ['aws_security_group.node', { id: 'sg-1', region: 'r', name: 'n-123', name_prefix: 'n-', ingress: [{}] }],
    [
      'aws_security_group_rule.all',
      { from_port: 0, security_group_id: 'sg-1', self: true, source_security_group_id: 'sg-1' },
    ],
    ['aws_kms_key.this', { is_enabled: false, enable_key_rotation: false }],
    ['aws_iam_openid_connect_provider.this', { url: 'oidc.example/id/1' }],
    ['aws_eks_access_entry.node', { cluster_name: 'c', type: 'EC2_LINUX', user_name: 'u', kubernetes_groups: ['g'] }],
    ['aws_launch_configuration.web', { user_data: 'hash', root_block_device: [{ volume_size: 100, iops: 0 }] }],
  );
  expect(kept).toContain('"eks_node" { name_prefix = "n-" }');
  expect(kept).toContain('{ from_port = 0 security_group_id = aws_security_group.eks_node.id self = true }');
  expect(kept).toContain('{ is_enabled = false }');
  expect(kept).toContain('url = "https://oidc.example/id/1"');
  expect(kept).toContain('{ cluster_name = aws_eks_cluster.eksmith.name type = "EC2_LINUX" }');
  expect(kept).toContain('"eks_web" { root_block_device { volume_size = 100 } lifecycle { ignore_changes = all } }');
});

test('nodes need the policies of their own role, even where a profile has its name', () => {
  const { kept } = keep(
    ['aws_iam_role.node', { name: 'nodes', tags: { Name: 'nodes' } }],
    ['aws_iam_instance_profile.node', { name: 'nodes', role: 'nodes' }],
    ['aws_iam_role_policy_attachment.node', { role: 'nodes' }],
    ['aws_iam_role_policy_attachment.cluster', { role: 'cluster' }],
  );
  expect(kept).toContain('depends_on = [aws_iam_instance_profile.eks_node, aws_iam_role_policy_attachment.eks_node]');
  expect(kept.match(/role = aws_iam_role\.eks_node\.name/g)).toHaveLength(2);
  expect(kept).toContain('{ name = "nodes" tags = { Name = "nodes" } }');
});

test('references make no cycle', () => {
  const { kept } = keep(
    ['aws_iam_role.a', { arn: 'arn:a', assume_role_policy: '{"AWS":"arn:a"}', permissions_boundary: 'arn:p' }],
    ['aws_iam_role.b', { arn: 'arn:b' }],
    ['aws_iam_role.mine', { arn: 'arn:mine' }, ''],
    ['aws_iam_policy.p', { arn: 'arn:p', policy: '{"Resource":["arn:a","arn:b","arn:mine"]}' }],
  );
  expect(kept).toContain('jsonencode({ AWS = "arn:a" }) permissions_boundary = aws_iam_policy.eks_p.arn');
  expect(kept).toContain('Resource = ["arn:a", aws_iam_role.eks_b.arn, "arn:mine"]');
});

test('moves each instance, and forgets each helper once, without keys', () => {
  const { moved, notes } = keep(
    ['kubernetes_config_map.aws_auth', {}],
    ['null_resource.check', {}, 'module.eks.module.group["a]"]'],
    ['null_resource.check', {}, 'module.eks.module.group["b"]'],
  );
  expect(moved).toContain('from = module.eks.aws_eks_cluster.this[0] to = aws_eks_cluster.eksmith');
  expect([...moved.matchAll(/removed \{ from = (\S+) lifecycle \{ destroy = false/g)].map(([, from]) => from)).toEqual([
    'module.eks.kubernetes_config_map.aws_auth',
    'module.eks.module.group.null_resource.check',
  ]);
  expect(notes.join()).toContain('aws_auth');
});

test('refuses a type that the provider lacks', () => {
  expect(() => keep(['aws_gone.this', {}])).toThrow("module.eks.aws_gone.this[0] can't be kept");
});

test('keys and text stay text', async () => {
  const tags = { for: 'a "b"\n\\', 'kubernetes.io/x': '', null: 'é' };
  expect(await parse('a.tf', hclBlock(['locals'], { tags }))).toEqual({ locals: [{ tags }] });
  expect(hclBlock(['locals'], { a: '%{x}', long: 1 })).toBe('locals {\n  a    = "\\u0025{x}"\n  long = 1\n}');
});

test('an adopted group ejects on its launch configuration', () => {
  const ignore_changes = ['launch_configuration', 'mixed_instances_policy', 'desired_capacity'];
  const body = liveGroup(
    { type: 'self-managed', size: { autoscaled: false } } as never,
    { mixed_instances_policy: {}, desired_capacity: 3, lifecycle: { ignore_changes } },
    { type: 'aws_autoscaling_group', before: { launch_configuration: 'web-1', desired_capacity: 0 } } as never,
    block('launch_configuration? desired_capacity~').block,
    [{ address: 'aws_launch_configuration.web', type: 'aws_launch_configuration', before: { id: 'web-1' } }] as never,
  );
  expect(body).toEqual({
    launch_configuration: { $ref: 'aws_launch_configuration.web.name' },
    desired_capacity: 0,
    lifecycle: {},
  });
});

test("a failed eject's message names the resource and attribute", () => {
  const change = { address: 'aws_a.b', action: 'update', before: { x: 1, y: 1 }, after: { x: 1, y: 2 }, unknown: {} };
  expect(describeChanges([change, { action: 'none' }] as never)).toEqual(['aws_a.b: update (y)']);
});
