import { copyFileSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { sandbox } from '../support/account.ts';
import { Deployment } from '../support/deployment.ts';
import { createBudget, createDeployment, createPod } from '../support/workloads.ts';

const nodeDefaults = { instanceTypes: ['m7g.large'], size: 2 };

/** Each makes a change that no earlier round has made. Null removes the group. */
const EDITS = {
  nothing: () => ({}),
  disk: (round) => ({ disk: { size: 60 + round } }),
  script: (round) => ({ bootScript: `echo ${round}` }),
  override: (round) => ({
    overrides: { launchTemplate: { metadata_options: { http_put_response_hop_limit: 2 + round } } },
  }),
  tag: (round) => ({ tags: { round: `r${round}` } }),
  label: (round) => ({ labels: { round: `r${round}` } }),
  taint: (round) => ({ taints: [{ key: `r${round}`, effect: 'PreferNoSchedule' }] }),
  types: (round) => ({ instanceTypes: [`c${round + 6}g.large`] }),
  moreTypes: (round, { instanceTypes = nodeDefaults.instanceTypes }) => ({
    instanceTypes: [...instanceTypes, `r${round + 6}g.large`],
  }),
  capacity: (_, { capacity }) => ({ capacity: capacity === 'spot' ? 'on-demand' : 'spot' }),
  kind: (_, { type }) => ({ type: type === 'managed' ? 'self-managed' : 'managed' }),
  grow: (_, { size = 2 }) => ({ size: size + 1 }),
  shrink: (_, { size = 2 }) => ({ size: Math.max(1, size - 1) }),
  rollout: (round) => ({ rollout: { drainTimeout: `${round + 20}m` } }),
  remove: () => null,
};

async function explained(cluster: Deployment, ...flags: string[]) {
  await cluster.succeed(
    'sh',
    '-ec',
    `eksmith synth; tofu plan -out=plan.bin ${flags.join(' ')}; tofu show -json plan.bin > plan.json`,
  );
  const { code, stdout } = await cluster.run('eksmith', 'explain', 'plan.json', '--json');
  return { code, ...JSON.parse(stdout) };
}

function verdicts({ groups }) {
  return Object.fromEntries(
    Object.entries(groups).map(([key, { action, nodes, pending }]) => [key, { action, nodes, pending }]),
  );
}

test.concurrent('diff, explain, plan and apply agree on drawn edits', async ({ onTestFinished }) => {
  const keys = Array.from({ length: 10 }, (_, index) => `g${index}`);
  const nodeGroups = Object.fromEntries(
    keys.map((key, index) => [key, { type: index % 2 ? 'self-managed' : 'managed' }]),
  );
  const cluster = await Deployment.write('agree', { nodeDefaults, nodeGroups });
  onTestFinished(() => cluster.remove());
  await cluster.apply();
  mkdirSync(join(cluster.folder, 'before'));

  const draws = fc.shuffledSubarray(Object.keys(EDITS), { minLength: keys.length, maxLength: keys.length });
  const rounds = fc.sample(draws, { seed: Number(process.env.SEED ?? 4), numRuns: 3 });
  for (const [round, names] of rounds.entries()) {
    for (const name of ['eksmith.yaml', 'eksmith.lock.json'])
      copyFileSync(join(cluster.folder, name), join(cluster.folder, 'before', name));
    keys.forEach((key, index) => {
      const edit = nodeGroups[key] ? EDITS[names[index]](round, nodeGroups[key]) : { type: 'managed' };
      if (edit) nodeGroups[key] = { ...nodeGroups[key], ...edit };
      else delete nodeGroups[key];
    });
    const before = await cluster.instanceIds();
    const diff = await cluster.json('diff', '--from', 'before');
    const explain = await explained(cluster);
    const plan = await cluster.apply();
    const after = await cluster.instanceIds();

    expect(verdicts(plan), names.join()).toEqual(verdicts(diff));
    expect(verdicts(explain), names.join()).toEqual(verdicts(diff));
    for (const [key, { nodes, reasons }] of Object.entries(diff.groups)) {
      const gone = (before[key] ?? []).filter((id) => !after[key]?.includes(id));
      expect(gone, `${key} in ${names}`).toHaveLength(nodes);
      expect(plan.groups[key].reasons).toEqual(expect.arrayContaining(reasons));
      expect(explain.groups[key].reasons).toEqual(reasons);
    }
  }
  await cluster.expectEmptyPlan();
});

test.concurrent('plan adds what is live', async ({ onTestFinished }) => {
  const main = (team: string, index: number) => `
    provider "aws" {
      region = "us-east-1"
      default_tags { tags = { team = "${team}" } }
    }
    resource "aws_security_group" "extra" {
      count  = 2
      vpc_id = "${cluster.file.network.vpcId}"
    }
    locals { group = aws_security_group.extra[${index}].id }`;
  const nodeGroups = {
    auto: { size: { min: 1, max: 9 }, securityGroupIds: [{ $ref: 'local.group' }] },
    fixed: { type: 'self-managed' },
  };
  const cluster = await Deployment.write('live', { nodeDefaults, nodeGroups });
  onTestFinished(() => cluster.remove());
  cluster.save({ 'main.tf': main('a', 0) });
  await cluster.apply();
  const { auto, fixed } = await cluster.groups();
  const resize = ({ AutoScalingGroupName }, size: object) =>
    cluster.aws.autoScaling.updateAutoScalingGroup({ AutoScalingGroupName, ...size });

  // Only live nodes differ, and the engine sees nothing.
  await resize(auto, { DesiredCapacity: 4 });
  await resize(fixed, { MaxSize: 5, DesiredCapacity: 3 });
  const drift = await cluster.apply();
  expect(drift.groups).toMatchObject({
    auto: { action: 'none' },
    fixed: { action: 'resize', nodes: 1, reasons: ['live size: 3 (2 to 5) → 2'] },
  });
  expect((await cluster.instanceIds()).fixed).toHaveLength(2);

  // Changes that come from the Terraform around the file.
  const client = await cluster.kubernetes();
  const spec = { nodeSelector: { 'eksmith/group': 'auto' } };
  await Promise.all([createDeployment(client, 'web', 1, { spec }), createPod(client, 'bare', { spec })]);
  await createBudget(client, 'web', { minAvailable: 1 });
  cluster.save({ 'main.tf': `${main('b', 1)}\nresource "terraform_data" "theirs" {}` });
  const outside = await cluster.json('plan');
  expect(outside.groups).toMatchObject({ auto: { action: 'roll', nodes: 4 }, fixed: { action: 'update', nodes: 0 } });
  expect(outside.groups.auto.reasons.join()).toContain('vpc_security_group_ids');
  expect(outside.resources).toContainEqual({ address: 'terraform_data.theirs', action: 'create' });
  expect(outside.blockers).toEqual([
    expect.stringContaining('default/bare has no controller'),
    expect.stringContaining('budget default/web'),
  ]);
  cluster.save({ 'main.tf': main('a', 0) });

  await sandbox.eks.setReachable({ cluster: cluster.name, reachable: false });
  Object.assign(nodeGroups.fixed, { hold: true, disk: { size: 90 } });
  nodeGroups.auto.size.max = 3;
  const unreachable = await cluster.run('eksmith', 'plan', '--json', '--max-disturbed', '0');
  expect((await cluster.run('eksmith', 'apply', '--yes', '--max-disturbed', '0')).code).toBe(3);
  expect(unreachable.code).toBe(3);
  expect(JSON.parse(unreachable.stdout)).toMatchObject({
    groups: { auto: { action: 'resize', nodes: 1 }, fixed: { action: 'update', nodes: 0, pending: true } },
    notes: [expect.stringContaining("can't be reached")],
  });

  // A replacement fails, and is reverted.
  Object.assign(nodeGroups.auto, { size: { min: 1, max: 9 }, capacity: 'spot' });
  expect((await cluster.run('eksmith', 'apply', '--yes')).code).toBe(1);
  Object.assign(nodeGroups.auto, { capacity: 'on-demand' });
  const reverted = await cluster.json('plan');
  expect(reverted.groups.auto).toMatchObject({
    action: 'replace',
    nodes: 5,
    notes: [expect.stringContaining('third group')],
  });
  expect(reverted.groups.fixed).toMatchObject({ pending: true, nodes: 0 });

  delete nodeGroups.fixed;
  const targeted = await explained(cluster, '-target=aws_autoscaling_group.eksmith_fixed');
  expect(targeted).toMatchObject({ code: 1, refusals: [expect.stringContaining('without running settle')] });
});
