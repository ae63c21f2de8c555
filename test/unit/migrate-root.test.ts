import { parse } from '@cdktn/hcl2json';
import { describe, expect, it } from 'vitest';
import { PROVIDER_VERSION } from '../../src/compile/settings.ts';
import { backendText, editRoot, networkOf } from '../../src/migrate/root/index.ts';
import { findSource, Names } from '../../src/migrate/source.ts';
import type { Translation } from '../../src/migrate/types.ts';
import { readState } from '../../src/terraform/state.ts';

type Texts = Record<string, string>;

const call = (rest = '', version = '21.1.0') =>
  `module "eks" {\n  source = "terraform-aws-modules/eks/aws"\n  version = "${version}"\n${rest}}\n`;
const output = (value: string) => `output "o" {\n  value = ${value}\n}\n`;

function filesIn(texts: Texts, folder: string) {
  const own = Object.entries(texts).filter(([path]) => path.split('/').slice(0, -1).join('/') === folder);
  return Promise.all(
    own.map(async ([path, text]) => ({
      name: path.split('/').at(-1) ?? '',
      text,
      body: path.endsWith('.json') ? JSON.parse(text) : await parse(path, text),
    })),
  );
}

async function setUp(texts: Texts, module = 'module.eks', lockFile?: string) {
  const resource = (type: string, name: string, inner = '', count = 1) => ({
    module: module + inner,
    mode: 'managed',
    type,
    name,
    instances: Array.from({ length: count }, (_, index_key) => ({ index_key })),
  });
  const apps = '.module.eks_managed_node_group["Apps"]';
  const resources = [
    resource('aws_eks_cluster', 'this'),
    resource('aws_security_group', 'node'),
    resource('aws_eks_node_group', 'this', apps),
    resource('aws_iam_role', 'this', apps),
    resource('aws_autoscaling_group', 'workers', '', 2),
  ];
  const source = findSource(readState(JSON.stringify({ version: 4, resources })));
  const translation = {
    file: { nodeGroups: { apps: {}, a: {}, b: {} } },
    modelled: new Map([
      [`${module}${apps}.aws_eks_node_group.this[0]`, 'aws_eks_node_group.eksmith_apps'],
      [`${module}.aws_autoscaling_group.workers[0]`, 'aws_autoscaling_group.eksmith_b'],
      [`${module}.aws_autoscaling_group.workers[1]`, 'aws_autoscaling_group.eksmith_a'],
    ]),
  } as unknown as Translation;
  const files = { root: await filesIn(texts, ''), read: (folder: string) => filesIn(texts, folder), lockFile };
  return { files, source, translation };
}

async function edit(...args: Parameters<typeof setUp>) {
  const { files, source, translation } = await setUp(...args);
  const { edits, notes } = await editRoot(files, source, new Names(source), translation);
  for (const [path, text] of edits) await parse(path, text ?? '');
  return { edits: Object.fromEntries(edits), notes };
}

describe('the module call', () => {
  it('goes, with a file that held nothing else', async () => {
    expect((await edit({ 'eks.tf': `\n${call()}` })).edits).toEqual({ 'eks.tf': null });
  });

  it.each(['\n', '\r\n'])('leaves every other byte (%j)', async (newline) => {
    const tricky = `  a = "} \\" \${f("}")} $\${" # }\n  /* } */\n  b = <<-EOT\n    } " \${x}\n    EOT x\n  EOT\n`;
    const [before, after] = ['# é 🙂 {\n', '\nlocals { a = 1 } // end\n'];
    const { edits } = await edit({ 'a.tf': (before + call(tricky) + after).replaceAll('\n', newline) });
    expect(edits['a.tf']).toBe((before + after).replaceAll('\n', newline));
  });

  it('takes with it the blocks that point into it', async () => {
    const stays = 'moved {\n  from = module.eks.a.b\n  to = module.eks2.a.b\n}\n';
    const goes = 'moved {\n  from = a.b\n  to = module.eks.a.b[0]\n}\nimport {\n  to = module.eks.a.c\n  id = "x"\n}\n';
    expect((await edit({ 'a.tf': call() + goes + stays })).edits).toEqual({ 'a.tf': stays });
  });

  it('notes what came from variables, and keeps the network as references', async () => {
    const rest =
      '  name = local.name\n  tags = local.plain\n  vpc_id = var.vpc # ours\n  subnet_ids = a.b\n  control_plane_subnet_ids = c.d[*].id\n';
    const texts = { 'a.tf': `${call(rest)}locals {\n  name = "\${var.a}-\${terraform.workspace}"\n  plain = {}\n}\n` };
    expect((await edit(texts)).notes).toEqual([
      'name (a.tf:4) came from var.a, terraform.workspace, and is now fixed.',
    ]);
    const { files, source } = await setUp(texts);
    expect(await networkOf(files, source)).toEqual({ vpcId: { $ref: 'var.vpc' }, subnetIds: { $ref: 'c.d[*].id' } });
  });

  const child = 'module "p" {\n  source = "./p"\n}\n';
  it('is removed from a local module, which is given the outputs', async () => {
    const texts = { 'a.tf': child, 'p/a.tf': call() + output('module.eks.cluster_arn') };
    const { edits } = await edit(texts, 'module.p.module.eks');
    expect(edits['a.tf']).toBe('module "p" {\n  source = "./p"\n  eks_cluster_arn = local.eks_cluster_arn\n}\n');
    expect(edits['p/a.tf']).toBe(output('var.eks_cluster_arn'));
    expect(edits['p/eks-outputs.tf']).toContain('variable "eks_cluster_arn"');
    expect(edits['eks-outputs.tf']).toContain('eks_cluster_arn = local.eksmith.cluster_arn');
  });

  it.each<[Texts, string, RegExp]>([
    [{ 'a.tf': '' }, 'module.eks', /no file in this folder has a module "eks" block/],
    [{ 'a.tf': call('  for_each = var.a\n') }, 'module.eks["a"]', /has for_each/],
    [{ 'a.tf': call('  providers = { aws = aws.west }\n') }, 'module.eks', /aws\.west/],
    [{ 'a.tf.json': '{"module":{"eks":{}}}' }, 'module.eks', /JSON is not edited/],
    [{ 'a.tf': child.replace('./p', 'a/b/aws') }, 'module.p.module.eks', /remote module\.p/],
    [{ 'a.tf': child + child.replace('"p"', '"q"'), 'p/a.tf': call() }, 'module.p.module.eks', /more than once/],
    [
      { 'a.tf': call(), 'b.tf': output('module.eks.kubeconfig') },
      'module.eks',
      /b\.tf:2 reads module\.eks\.kubeconfig/,
    ],
    [{ 'a.tf': call() + output('module.eks.eks_managed_node_groups.a.node_group_status') }, 'module.eks', /_status/],
  ])('is refused when it must be (%#)', async (texts, module, message) => {
    await expect(edit(texts, module)).rejects.toThrow(message);
  });
});

describe('references', () => {
  it.each([
    ['module.eks.cluster_name', 'local.eksmith.cluster_name'],
    ['module.eks["cluster_name"]', 'local.eksmith.cluster_name'],
    [
      `"module.eks.a \${module.eks.cluster_arn} $\${module.eks.a}"`,
      `"module.eks.a \${local.eksmith.cluster_arn} $\${module.eks.a}"`,
    ],
    [`<<E\n# \${module.eks.cluster_arn} module.eks\nE`, `<<E\n# \${local.eksmith.cluster_arn} module.eks\nE`],
    ['[module.eks-b.a, var.module.eks] # module.eks.a', '[module.eks-b.a, var.module.eks] # module.eks.a'],
  ])('%s', async (from, to) => {
    expect((await edit({ 'a.tf': call() + output(from) })).edits).toEqual({ 'a.tf': output(to) });
  });

  it('reads through count', async () => {
    const texts = { 'a.tf': call('  count = 1\n') + output('[module.eks[0].cluster_arn, module.eks[*].cluster_arn]') };
    const { edits } = await edit(texts, 'module.eks[0]');
    expect(edits['a.tf']).toBe(output('[local.eksmith.cluster_arn, [local.eksmith.cluster_arn]]'));
  });

  it.each([
    ['21.1.0', 'node_security_group_id', '= aws_security_group.eks_node.id'],
    ['21.1.0', 'cluster_security_group_id', '= null'],
    ['~> 18.0', 'cluster_security_group_id', '= ""'],
    ['19.0.0', 'cluster_id', '= aws_eks_cluster.eksmith.cluster_id'],
    ['21.1.0', 'eks_managed_node_groups', 'lookup({"apps" = "Apps"}, key, key)'],
    ['17.24.0', 'workers_asg_names', 'for key in ["b", "a"]'],
  ])('keeps the value of version %s, %s', async (version, name, expected) => {
    const { edits } = await edit({ 'a.tf': call('', version) + output(`module.eks.${name}`) });
    expect(edits['a.tf']).toBe(output(`local.eks_${name}`));
    expect(edits['eks-outputs.tf']).toContain(expected);
  });

  it("gives the name for version 17's cluster_id", async () => {
    const { edits } = await edit({ 'a.tf': call('', '17.24.0') + output('module.eks.cluster_id') });
    expect(edits['a.tf']).toBe(output('local.eksmith.cluster_name'));
  });

  it.each(['17.24.0', '21.1.0'])('supplies the whole of %s, depends_on, and a free name', async (version) => {
    const text =
      'locals {\n  eks_module = module.eks\n}\ndata "a" "b" {\n  depends_on = [module.eks, module.eks.cluster_arn]\n}\n';
    const { edits } = await edit({ 'a.tf': call('', version) + text });
    expect(edits['a.tf']).toContain('eks_module = local.eks_module_2');
    expect(edits['a.tf']).toContain('depends_on = [local.eks_cluster_and_groups, local.eksmith]');
    expect(edits['eks-outputs.tf']).not.toMatch(/settle|gate\b(?<!fargate)|eksmith_apps/);
  });
});

describe('settings', () => {
  const required = (body: string) => `terraform {\n  required_providers {${body}}\n}\n`;
  it.each([
    required('\n    aws = { source = "hashicorp/aws", version = "3.74.1" }\n  '),
    required('\n    aws = {\n      source = "hashicorp/aws"\n    }\n  '),
    required(' aws = { source = "hashicorp/aws" } '),
    required(' aws = "3.74.1" '),
    required(' tls = { version = "4.0.0" } '),
    required(''),
    'provider "aws" {\n  version = "3.74.1"\n}\n',
  ])('sets the version in %j', async (text) => {
    const { edits } = await edit({ 'a.tf': call(), 'v.tf': text });
    expect(edits['v.tf']?.split(`"${PROVIDER_VERSION}"`)).toHaveLength(2);
    expect(edits['v.tf']).not.toContain('3.74.1');
    expect(edits['v.tf']?.includes('4.0.0')).toBe(text.includes('4.0.0'));
  });

  it('unlocks the aws provider alone', async () => {
    const entry = (name: string) => `provider "registry.terraform.io/hashicorp/${name}" {\n  version = "1"\n}\n`;
    const { edits } = await edit({ 'a.tf': call() }, 'module.eks', entry('aws') + entry('awscc'));
    expect(edits['.terraform.lock.hcl']).toBe(entry('awscc'));
  });

  it('takes the backend alone, and prefers an override', async () => {
    const backend = (name: string) => `terraform {\n  backend "${name}" {\n    a = "}"\n  }\n}\n`;
    const texts = { 'a_override.tf': backend('local'), 'b.tf': required('') + backend('s3') + call() };
    expect(backendText(await filesIn(texts, ''))).toBe(backend('local'));
    expect(backendText(await filesIn({ 'a.tf': call() }, ''))).toBeUndefined();
  });
});
