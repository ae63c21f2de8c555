import { readFileSync } from 'node:fs';
import { describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { compile, render } from '../../src/compile/index.ts';
import { checkLimits } from '../../src/compile/limits.ts';
import { findSource, Names } from '../../src/migrate/source.ts';
import { translate } from '../../src/migrate/translate/index.ts';
import { toYaml } from '../../src/migrate/translate/yaml.ts';
import { check } from '../../src/spec/check.ts';
import { summariseRoot } from '../../src/terraform/root.ts';
import { readState } from '../../src/terraform/state.ts';
import { hasRecorded, recorded } from '../support/recorded.ts';

const IAM = 'arn:aws:iam::111122223333';
const subnets = ['subnet-a', 'subnet-b'];

function resource(address, attributes, { index = 0, module = 'module.eks', ...more } = {}) {
  const [type, name] = address.split('.');
  return { module, mode: 'managed', type, name, instances: [{ index_key: index, attributes, ...more }] };
}

const cluster = (options = {}) =>
  resource(
    'aws_eks_cluster.this',
    {
      name: 'shop',
      arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/shop',
      version: '1.30',
      role_arn: `${IAM}:role/cluster`,
      vpc_config: [{ vpc_id: 'vpc-1', subnet_ids: subnets, cluster_security_group_id: 'sg-primary' }],
    },
    options,
  );

const template = (id, userData, options = {}) =>
  resource(
    'aws_launch_template.workers',
    {
      id,
      image_id: 'ami-1',
      instance_type: 'm5.large',
      iam_instance_profile: [{ name: 'nodes' }],
      user_data: btoa(userData),
    },
    options,
  );

const workers = (id, index = 0, version = '1') =>
  resource(
    'aws_autoscaling_group.workers',
    {
      name_prefix: 'shop-web',
      min_size: 1,
      max_size: 3,
      vpc_zone_identifier: subnets,
      launch_template: [{ id, version }],
    },
    { index },
  );

const stateOf = (...resources) => JSON.stringify({ version: 4, resources });

/** Also proves that the YAML reads back, passes the rules, and compiles to every address that something moves to. */
function translated(text, imageNames = {}) {
  const source = findSource(readState(text));
  const facts = {
    authenticationMode: 'API_AND_CONFIG_MAP',
    imageNames: new Map(Object.entries(imageNames)),
    network: {},
  };
  const result = translate(source, new Names(source), facts);
  const yaml = toYaml(result.file);
  expect(parse(yaml)).toEqual(result.file);
  const { cluster: resolved, problems } = check(parse(yaml), (whole, report) =>
    checkLimits(whole, summariseRoot([]), report),
  );
  expect(problems).toEqual([]);
  const lock = structuredClone(result.lock);
  for (const image of Object.values(lock.images)) image.ids[resolved.region] ??= 'ami-0';
  const { resource: compiled } = JSON.parse(render(compile(resolved, lock)));
  for (const address of result.modelled.values()) expect(compiled).toHaveProperty(address);
  const groups = Object.fromEntries(resolved.groups.map((group) => [group.key, group]));
  return { ...result, source, compiled, groups, yaml, notes: result.notes.join('\n') };
}

const NODE_CONFIG = 'apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\nspec:\n  cluster: { name: shop }\n';
const mime = (...parts) =>
  `Content-Type: multipart/mixed; boundary="B"\n${parts.map(([type, body]) => `\n--B\nContent-Type: ${type}\n\n${body}`).join('')}\n--B--\n`;

describe('translate', () => {
  it('gives two groups with one name a key each, and leaves a shared template alone', () => {
    const { groups, modelled } = translated(
      stateOf(cluster(), template('lt-1', NODE_CONFIG), workers('lt-1'), workers('lt-1', 1)),
    );
    expect(Object.keys(groups)).toEqual(['web', 'web-2']);
    expect(groups['web-2'].adopted).toEqual({ namePrefix: 'shop-web', template: false });
    expect([...modelled.keys()].join()).not.toContain('launch_template');
  });

  it.each([
    ['its own', 'module.eks', '1', undefined],
    ['a custom', '', '1', false],
    ['the latest version of a', 'module.eks', '$Latest', false],
  ])('adopts a group on %s template', (_, module, version, expected) => {
    const { groups } = translated(
      stateOf(cluster(), template('lt-1', NODE_CONFIG, { module }), workers('lt-1', 0, version)),
    );
    expect(groups.web.adopted.template).toBe(expected);
    expect(groups.web.image).toEqual({ family: 'al2023', id: 'ami-1' });
  });

  it('leaves Fargate and aws-auth unmodelled, and installs no add-on', () => {
    const others = [resource('aws_eks_fargate_profile.this', {}), resource('kubernetes_config_map.aws_auth', {})];
    const { modelled, compiled, yaml } = translated(stateOf(cluster(), ...others));
    expect([...modelled.values()]).toEqual(['aws_eks_cluster.eksmith']);
    expect(compiled.aws_eks_addon).toBeUndefined();
    expect(yaml).toContain('version: "1.30"');
  });

  it("recovers a bootstrap script's settings, and notes the rest", () => {
    const flags =
      '--node-labels=tier=web,node-role.kubernetes.io/web=yes --register-with-taints=a=b:NoSchedule --register-with-taints=a=b:NoSchedule --max-pods=20 --v=2';
    const script = `#!/bin/bash\necho "\${HOME}"\n/etc/eks/bootstrap.sh shop --use-max-pods false --kubelet-extra-args '${flags}'\necho after\n`;
    const { groups, notes } = translated(stateOf(cluster(), template('lt-1', script), workers('lt-1')));
    expect(groups.web).toMatchObject({
      image: { family: 'al2' },
      taints: [{ key: 'a', value: 'b', effect: 'NoSchedule' }],
      kubelet: { maxPods: 20, flags: ['--v=2'] },
      bootScript: `#!/bin/bash\necho "\${HOME}"\n`,
    });
    expect(groups.web.labels).toEqual({ tier: 'web' });
    for (const text of ['node-role.kubernetes.io/web', '--use-max-pods false', 'echo after'])
      expect(notes).toContain(text);
  });

  it("reads NodeConfig, notes an unknown part, and pins one of AWS's images", () => {
    const config = `${NODE_CONFIG}  kubelet: { config: { maxPods: 30, shutdownGracePeriod: 30s }, flags: [--node-labels=a=b] }\n`;
    const userData = mime(['application/node.eks.aws', config], ['text/cloud-config', 'packages: [jq]']);
    const names = { 'ami-1': 'amazon-eks-node-al2023-x86_64-standard-1.29-v20250101' };
    const { groups, notes, lock } = translated(stateOf(cluster(), template('lt-1', userData), workers('lt-1')), names);
    expect(groups.web).toMatchObject({ version: '1.29', labels: { a: 'b' } });
    expect(groups.web.kubelet).toEqual({ maxPods: 30, config: { shutdownGracePeriod: '30s' } });
    expect(lock.images['al2023/x86_64/standard/1.29'].ids).toEqual({ 'eu-west-1': 'ami-1' });
    expect(notes).toContain('packages: [jq]');
  });

  it.each([
    [{ team: 'a' }, { ops: { principal: `${IAM}:role/ops`, policies: ['cluster-admin'] } }],
    [{}, undefined],
  ])("models an admin's entry unless it looks like the creator's: tags %j", (tags, access) => {
    const principal_arn = `${IAM}:role/ops`;
    const policy_arn = 'arn:aws:eks::aws:cluster-access-policy/AmazonEKSClusterAdminPolicy';
    const entry = resource('aws_eks_access_entry.this', { principal_arn, tags }, { index: 'ops' });
    const policy = resource('aws_eks_access_policy_association.this', {
      principal_arn,
      policy_arn,
      access_scope: [{ type: 'cluster' }],
    });
    expect(translated(stateOf(cluster(), entry, policy)).file.access).toEqual(access);
  });

  it("reads Bottlerocket's settings", () => {
    const toml =
      '[settings.kubernetes]\ncluster-name = "shop"\nnode-taints = { a = "b:NoExecute" }\n[settings.kernel]\nlockdown = "integrity"';
    const { groups } = translated(stateOf(cluster(), template('lt-1', toml), workers('lt-1')));
    expect(groups.web.taints).toEqual([{ key: 'a', value: 'b', effect: 'NoExecute' }]);
    expect(groups.web.settings).toEqual({ kernel: { lockdown: 'integrity' } });
  });
});

describe('a state that cannot be adopted', () => {
  it.each([
    ['is tainted', stateOf(cluster({ status: 'tainted' }))],
    ['has a deposed object', stateOf(cluster(), template('lt-1', '', { deposed: 'abcd' }))],
    ['No terraform-aws-eks module', stateOf()],
    ['module.eks, module.other', stateOf(cluster(), cluster({ module: 'module.other' }))],
    ['not complete JSON', stateOf(cluster()).slice(0, -9)],
  ])('is refused: %s', (message, text) => {
    expect(() => findSource(readState(text))).toThrow(message);
  });
});

describe.skipIf(!hasRecorded)('recorded deployments', () => {
  it.each([
    ['v17', ['cache', 'jobs', 'plain', 'spot', 'system', 'web', 'worker-1']],
    ['v19', ['general', 'no_template', 'workers']],
    ['v21', ['apps', 'batch', 'system']],
  ])('%s keeps what would replace a managed group', (version, keys) => {
    const { groups, source, modelled, compiled } = translated(
      readFileSync(recorded('deployments', version, 'state.json'), 'utf8'),
    );
    expect(Object.keys(groups)).toEqual(keys);
    for (const { address, attributes } of source.objects.filter(({ type }) => type === 'aws_eks_node_group')) {
      const { ami_type, capacity_type, instance_types } = attributes;
      expect(compiled.aws_eks_node_group[modelled.get(address).split('.')[1]]).toMatchObject({
        ami_type,
        capacity_type,
        instance_types,
      });
    }
  });
});
