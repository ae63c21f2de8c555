import { AutoScalingClient } from '@aws-sdk/client-auto-scaling';
import { expect, test } from 'vitest';
import { renewWarmPool } from '../../src/aws/warm-pool.ts';
import { GATE } from '../../src/compile/addresses.ts';
import { compile } from '../../src/compile/index.ts';
import { ownImpact } from '../../src/impact/own.ts';
import { snapshotsIn } from '../../src/impact/own-plan.ts';
import { BASE, clusterOf, compileJson, fakeLock } from '../support/cluster.ts';

const SELF = { type: 'self-managed' };
const ZONE = { zones: ['us-east-1a'] };
const WINDOWS = { image: { family: 'windows-2022-core' } };
const BLOCK = { ...ZONE, capacity: 'capacity-block', reservation: { id: 'cr-1' } };
const network = (fields) => ({ network: { ...BASE.network, ...fields } });

const file = (group, top = {}) => ({
  ...top,
  nodeGroups: { linux: { instanceTypes: ['m7g.large'] }, a: { instanceTypes: ['m6i.large'], ...group } },
});
function built(group, top = {}) {
  const { resource } = compileJson(file(group, top));
  const own = resource.aws_autoscaling_group?.eksmith_a ?? resource.aws_eks_node_group.eksmith_a;
  return { template: resource.aws_launch_template.eksmith_a, group: own };
}
function actionOf(...files) {
  const [before, after] = files
    .map(clusterOf)
    .map((each) => snapshotsIn(compile(each, fakeLock(each)).blocks.get(GATE).input).a);
  return ownImpact({ before, after }).action;
}

test("a capacity block's type is in the template alone", () => {
  const [managed, self] = [built(BLOCK), built({ ...BLOCK, ...SELF })];
  expect(managed.template.instance_type).toBe('m6i.large');
  expect(managed.group.capacity_type).toBe('CAPACITY_BLOCK');
  expect(managed.group.instance_types).toBeUndefined();
  expect(self.group.mixed_instances_policy).toBeUndefined();
  expect(self.group.lifecycle.ignore_changes).toContain('launch_template[0].version');
});

test('EFA puts the security groups on each interface, and its rules outlive the drain', () => {
  const { template, group } = built({ ...ZONE, efa: { interfaces: 2 }, dependsOn: ['module.vpc'] });
  expect(template.network_interfaces.map((card) => [card.interface_type, card.security_groups.length])).toEqual([
    ['efa', 2],
    ['efa-only', 2],
  ]);
  expect(group.depends_on).toEqual(
    expect.arrayContaining(['aws_vpc_security_group_egress_rule.eksmith_efa', 'module.vpc']),
  );
});

test('disk size lands on the right disk, and more volumes take its key', () => {
  const kms_key_id = 'arn:aws:kms:us-east-1:123456789012:key/1';
  const { template } = built({ ...WINDOWS, disk: { size: 80, kmsKeyArn: kms_key_id }, volumes: { xvdf: { size: 9 } } });
  expect(template.block_device_mappings).toMatchObject([
    { device_name: '/dev/sda1', ebs: { volume_size: 80 } },
    { device_name: 'xvdf', ebs: { volume_size: 9, kms_key_id } },
  ]);
});

test('labels, taints and a boot script reach a self-managed Windows node', () => {
  const { template } = built({
    ...SELF,
    ...WINDOWS,
    taints: [{ key: 'os', effect: 'NoSchedule' }],
    bootScript: 'exit',
  });
  expect(template.user_data).toContain("'--node-labels=eksmith/group=a --register-with-taints=os=:NoSchedule'");
  expect(template.user_data).toContain(Buffer.from('\uFEFFexit').toString('base64'));
});

test("fips takes Bottlerocket's FIPS variant", () => {
  expect(built({ image: { family: 'bottlerocket', fips: true } }).group.ami_type).toBe('BOTTLEROCKET_x86_64_FIPS');
});

test('only outdated instances that are still warm leave the pool', async () => {
  const template = { LaunchTemplateId: 'lt-1', Version: '2' };
  const Instances = [
    ['old', 'Warmed:Stopped', '1'],
    ['new', 'Warmed:Stopped', '2'],
    ['leaving', 'Pending', '1'],
  ].map(([InstanceId, LifecycleState, Version]) => ({
    InstanceId,
    LifecycleState,
    InstanceType: 'a.b',
    LaunchTemplate: { ...template, Version },
  }));
  const autoScaling = Object.assign(Object.create(AutoScalingClient.prototype), { send: async () => ({ Instances }) });
  const ended = [];
  await renewWarmPool(
    { autoScaling, ec2: { send: async ({ input }) => ended.push(...input.InstanceIds) } },
    'a',
    template,
    ['a.b'],
  );
  expect(ended).toEqual(['old']);
});

test.each([
  [{ ...SELF, capacity: { onDemandBase: 1 } }, { ...SELF, capacity: { onDemandBase: 2 } }, 'replace'],
  [{ ...SELF, capacity: 'spot' }, { ...SELF, capacity: { onDemandPercent: 0 } }, 'none'],
  [SELF, { ...SELF, warmPool: { size: 1 } }, 'replace'],
  [{ ...SELF, warmPool: { size: 3 } }, { ...SELF, warmPool: { size: 4 } }, 'update'],
  [{ ...ZONE, efa: { interfaces: 1 } }, ZONE, 'replace'],
  [BLOCK, { ...BLOCK, reservation: { id: 'cr-2' } }, 'replace'],
  [{}, ZONE, 'replace'],
  [{}, { volumes: { xvdf: { size: 9 } } }, 'roll'],
])('from %j to %j is %s', (before, after, action) => {
  expect(actionOf(file(before), file(after))).toBe(action);
});

test("writing down the network's defaults moves no cluster", () => {
  expect(actionOf(file({}), file({}, network({ ipFamily: 'ipv4', serviceCidr: '172.20.0.0/16' })))).toBe('none');
  expect(actionOf(file({}), file({}, network({ serviceCidr: '172.21.0.0/16' })))).toBe('replace');
});

test.each([
  [{ capacity: { onDemandBase: 1 } }, 'mixes on-demand and spot'],
  [{ capacity: 'capacity-block' }, 'names no capacity block'],
  [{ ...BLOCK, capacity: 'spot' }, "can't hold spot"],
  [{ efa: { interfaces: 1 } }, 'one Availability Zone'],
  [{ ...SELF, capacity: 'spot', warmPool: { size: 1 } }, 'only on-demand'],
  [{ image: { fips: true } }, 'no FIPS image'],
  [{ ...WINDOWS, instanceTypes: ['m7g.large'] }, "can't be a Windows node"],
  [WINDOWS, 'IPv6 cluster', network({ ipFamily: 'ipv6' })],
  [{ image: { family: 'bottlerocket' }, volumes: { '/dev/sdb': { size: 1 } } }, 'another volume'],
  [{ clusterSecurityGroup: false }, 'no way to reach'],
  [{ zones: ['us-east-1f'] }, 'no subnet in us-east-1f'],
])('%j is refused: %s', (group, message, top = {}) => {
  expect(() => built(group, top)).toThrow(message);
});
