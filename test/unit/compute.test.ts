import { describe, expect, test } from 'vitest';
import { controllerStatements } from '../../src/compile/karpenter-policy.ts';
import { policyDocument } from '../../src/compile/role.ts';
import { diffClusters } from '../../src/impact/diff.ts';
import { explainPlan } from '../../src/impact/explain.ts';
import { emptyLock } from '../../src/spec/lock.ts';
import { readPlan } from '../../src/terraform/plan-json.ts';
import { clusterOf, compileJson } from '../support/cluster.ts';

const GROUP = { nodeGroups: { system: { instanceTypes: ['m7g.large'] } } };
const VPC = { vpcId: 'vpc-1', subnetIds: ['subnet-1', { $ref: 'aws_subnet.b.id' }] };
const KARPENTER = { ...GROUP, karpenter: {} };
const selecting = (...selectors) => ({ fargate: { apps: { selectors } } });
const WEB = { ...GROUP, ...selecting({ namespace: 'web' }) };

const diff = (...sides) => diffClusters(...sides.map((fields) => ({ cluster: clusterOf(fields), lock: emptyLock() })));
const explain = (...changes) => {
  const resource_changes = changes.map(([address, actions, before = {}, after = {}]) => {
    const [type, name] = address.split('.').slice(-2);
    return { address, mode: 'managed', type, name, change: { actions, before, after } };
  });
  return explainPlan(readPlan(JSON.stringify({ format_version: '1.2', resource_changes })));
};

describe('Fargate', () => {
  const profile = (fields) => compileJson(fields).resource.aws_eks_fargate_profile.eksmith_apps;
  const coredns = (fields) => compileJson(fields).resource.aws_eks_addon.eksmith_coredns;

  test('a fixed name does not collide with its own replacement', () => {
    const edits = [
      WEB,
      { ...GROUP, ...selecting({ namespace: 'api' }) },
      { ...GROUP, ...selecting({ namespace: 'web', labels: { a: 'b' } }) },
      { ...WEB, network: VPC },
    ];
    expect(new Set(edits.map((fields) => profile(fields).fargate_profile_name)).size).toBe(edits.length);
    expect(profile(WEB).lifecycle).toEqual({ create_before_destroy: true });
  });

  test('tags and the order of selectors replace nothing', () => {
    const [a, b] = [{ namespace: 'a' }, { namespace: 'b' }];
    expect(profile({ ...GROUP, ...selecting(b, a), tags: { x: 'y' } }).fargate_profile_name).toBe(
      profile({ ...GROUP, ...selecting(a, b) }).fargate_profile_name,
    );
  });

  test('CoreDNS does not wait for nodes that do not exist', () => {
    const only = coredns(selecting({ namespace: 'kube-*', labels: { 'k8s-app': 'kube-dn?' } }));
    expect(JSON.parse(only.configuration_values)).toEqual({ computeType: 'Fargate' });
    expect(only.depends_on).toContain('aws_eks_fargate_profile.eksmith_apps');
    expect(coredns(WEB).configuration_values).toBe('{}');
  });
});

describe('Auto Mode', () => {
  const both = ['general-purpose', 'system'];
  const role = '${aws_iam_role.eksmith_auto_pools.arn}';

  test.each([
    [{}, { enabled: true, node_pools: both, node_role_arn: role }],
    [{ nodePools: [] }, { enabled: true, node_pools: [] }],
    [
      { enabled: false, nodePools: both },
      { enabled: false, node_pools: [] },
    ],
  ])('%j sets the three blocks alike, and keeps the roles', (autoMode, compute) => {
    const { resource } = compileJson({
      autoMode,
      overrides: { cluster: { kubernetes_network_config: { ip_family: 'ipv4' } } },
    });
    const cluster = resource.aws_eks_cluster.eksmith;
    const { enabled } = compute;
    expect(cluster.compute_config).toEqual(compute);
    expect(cluster.storage_config).toEqual({ block_storage: { enabled } });
    expect(cluster.kubernetes_network_config).toMatchObject({
      elastic_load_balancing: { enabled },
      ip_family: 'ipv4',
    });
    expect(cluster.depends_on).toContain('aws_iam_role_policy_attachment.eksmith_cluster_AmazonEKSComputePolicy');
    expect(resource.aws_iam_role).toHaveProperty('eksmith_auto_pools');
  });

  test('a role does not get two access entries', () => {
    const entries = Object.values(compileJson({ autoMode: {} }).resource.aws_eks_access_entry);
    expect(entries).toMatchObject([{ type: 'EC2', principal_arn: '${aws_iam_role.eksmith_auto_custom.arn}' }]);
  });

  test('it must be turned off before the field goes', () => {
    const off = { autoMode: { enabled: false } };
    expect(diff({ autoMode: {} }, {}).refusals).toEqual([expect.stringContaining('enabled: false')]);
    expect(diff({ autoMode: {} }, off)).toMatchObject({
      refusals: [],
      notes: [expect.stringContaining('Auto Mode off')],
    });
    expect(diff(off, {}).refusals).toEqual([]);
  });
});

describe('Karpenter', () => {
  test("the policy fits IAM's limit for a role with the longest names", () => {
    const [name, region] = ['n'.repeat(100), 'us-isob-east-1'];
    const arn = (service, rest) => `arn:aws-us-gov:${service}:${region}:123456789012:${rest}`;
    const policy = policyDocument(
      ...controllerStatements(clusterOf({ name, region }), {
        account: '123456789012',
        cluster: arn('eks', `cluster/${name}`),
        nodeRole: arn('iam', `role/${'r'.repeat(64)}`),
        queue: arn('sqs', 'q'.repeat(80)),
      }),
    );
    expect(policy.length).toBeLessThan(10_240);
  });

  test("the controller can end only this cluster's own nodes", () => {
    const statements = controllerStatements(clusterOf(), { account: '1', cluster: 'c', nodeRole: 'r', queue: 'q' });
    expect(statements.filter(({ Action }) => Action.includes('ec2:TerminateInstances'))).toMatchObject([
      {
        Condition: {
          StringEquals: { 'aws:ResourceTag/kubernetes.io/cluster/prod': 'owned' },
          StringLike: { 'aws:ResourceTag/karpenter.sh/nodepool': '*' },
        },
      },
    ]);
  });

  test('its nodes can give pods IPv6 addresses', () => {
    const { resource } = compileJson({ ...KARPENTER, network: { cidr: '10.0.0.0/16', ipFamily: 'ipv6' } });
    expect(resource.aws_iam_role_policy.eksmith_karpenter_nodes.policy).toContain('ec2:AssignIpv6Addresses');
  });

  test('five rules feed the queue, and its policy names each', () => {
    const { resource, locals } = compileJson(KARPENTER);
    const rules = Object.keys(resource.aws_cloudwatch_event_rule);
    expect(rules).toHaveLength(5);
    expect(Object.keys(resource.aws_cloudwatch_event_target)).toEqual(rules);
    for (const rule of rules) expect(resource.aws_sqs_queue_policy.eksmith_karpenter.policy).toContain(`${rule}.arn`);
    expect(locals.eksmith.karpenter_queue_name).toBe('${aws_sqs_queue.eksmith_karpenter.name}');
  });

  test('only private subnets of a new VPC are discovered', () => {
    const subnets = Object.entries(compileJson(KARPENTER).resource.aws_subnet);
    expect(subnets.filter(([, { tags }]) => tags['karpenter.sh/discovery'] === 'prod').map(([name]) => name)).toEqual(
      ['a', 'b', 'c'].map((zone) => `eksmith_private_us-east-1${zone}`),
    );
  });

  test.each([
    [true, ['subnet-1', '${aws_subnet.b.id}']],
    [false, []],
  ])('with tagSubnets %s, an existing VPC needs no keys that are unknown at plan time', (tagSubnets, ids) => {
    const tags = compileJson({ ...GROUP, network: VPC, karpenter: { tagSubnets } }).resource.aws_ec2_tag;
    expect(Object.values(tags).map(({ resource_id }) => resource_id)).toEqual(
      expect.arrayContaining([expect.stringContaining('cluster_security_group_id'), ...ids]),
    );
    expect(Object.keys(tags)).toHaveLength(ids.length + 1);
  });
});

test.each([
  [selecting({ namespace: 'web' }), 'selects no CoreDNS pod'],
  [selecting({ namespace: 'kube-system', labels: { app: 'x' } }), 'selects no CoreDNS pod'],
  [selecting(...Array(6).fill({ namespace: '*' })), 'fargate.apps.selectors'],
  [{ autoMode: {}, ...selecting({ namespace: 'web' }) }, 'would have no DNS'],
  [{ autoMode: {}, version: '1.28' }, 'needs Kubernetes 1.29'],
  [{ autoMode: {}, cni: 'own' }, "AWS's own pod network"],
  [{ autoMode: {}, overrides: { cluster: { compute_config: { enabled: false } } } }, 'is also set by overrides'],
  [{ karpenter: {} }, 'has no node for its controller'],
  [{ ...KARPENTER, ...selecting({ namespace: 'kube-system' }) }, "Pod Identity doesn't work"],
  [{ ...KARPENTER, tags: { 'karpenter.sh/discovery': 'prod' } }, 'where it belongs'],
  [{ ...KARPENTER, network: VPC }, 'may already name another cluster'],
  [{ ...GROUP, karpenter: { tagSubnets: true }, network: { ...VPC, subnetIds: { $ref: 'var.ids' } } }, 'one by one'],
])('%j is refused', (fields, reason) => {
  expect(() => clusterOf(fields)).toThrow(reason);
});

describe('reports', () => {
  test('diff says which nodes it does not count', () => {
    const all = { ...WEB, karpenter: {}, autoMode: {} };
    expect(diff(all, all).notes).toEqual([expect.stringMatching(/^Nodes of Fargate, Auto Mode and Karpenter are not/)]);
    expect(diff(GROUP, GROUP).notes).toEqual([]);
  });

  test.each([
    [WEB, { ...GROUP, ...selecting({ namespace: 'api' }) }, 'replaces aws_eks_fargate_profile.eksmith_apps'],
    [WEB, GROUP, 'deletes aws_eks_fargate_profile.eksmith_apps'],
    [KARPENTER, GROUP, 'lose their access'],
    [{ autoMode: {} }, { autoMode: { nodePools: ['system'] } }, 'node pool general-purpose'],
  ])('diff warns of lost pods: %j to %j', (before, after, note) => {
    expect(diff(before, after).notes).toContainEqual(expect.stringContaining(note));
  });

  const [on, off] = [true, false].map((enabled) => ({ compute_config: [{ enabled }] }));

  test.each([
    [['module.a.aws_eks_fargate_profile.this', ['no-op']], ['Nodes of Fargate']],
    [
      ['module.a.aws_eks_fargate_profile.this', ['delete', 'create']],
      ['Nodes of Fargate', 'without a drain'],
    ],
    [['module.karpenter.aws_sqs_queue.this', ['create']], ['Nodes of Karpenter']],
    [
      ['aws_eks_cluster.this', ['update'], on, off],
      ['Nodes of Auto Mode', 'turns Auto Mode off'],
    ],
    [
      ['aws_eks_cluster.this', ['delete', 'create'], on, on],
      ['Nodes of Auto Mode', 'all its Auto Mode nodes'],
    ],
  ])('explain notes %j', (change, notes) => {
    expect(explain(change).notes).toEqual(expect.arrayContaining(notes.map((note) => expect.stringContaining(note))));
  });

  test("explain refuses a plan that deletes Auto Mode's role under it", () => {
    const refusals = (state) =>
      explain(['aws_iam_role.eksmith_auto_pools', ['delete']], ['aws_eks_cluster.eksmith', ['no-op'], state, state])
        .refusals;
    expect(refusals(on)).toEqual([expect.stringContaining('leaves it on')]);
    expect(refusals(off)).toEqual([]);
  });
});
