import { expect, test } from 'vitest';
import { scalingGroupsOf, tagsOf } from '../support/account.ts';
import { Deployment } from '../support/deployment.ts';
import { expectAllNew } from '../support/nodes.ts';

const groups = () => ({ apps: { type: 'self-managed', instanceTypes: ['m7g.large'], size: 1 } });

async function refusal(cluster: Deployment, program: string, ...args: string[]) {
  const { code, output } = await cluster.run(program, ...args);
  expect(code, output).toBe(1);
  return output.replace(/\s+/g, ' ');
}

test.concurrent('two configurations share a cluster and a key, and each leaves the other alone', async ({
  onTestFinished,
}) => {
  const first = await Deployment.write('shared', { deletionProtection: true, nodeGroups: groups() });
  const { name, region, version } = first.file;
  const second = new Deployment({ name, region, version, existing: true, tags: { team: 'b' }, nodeGroups: groups() });
  onTestFinished(async () => {
    await first.aws.eks.updateClusterConfig({ name, deletionProtection: false });
    await first.remove();
    await second.remove();
  });
  const nodes = async (team?: string) =>
    (await scalingGroupsOf(name))
      .filter((group) => tagsOf(group).team === team)
      .flatMap(({ Instances }) => Instances.map(({ InstanceId }) => InstanceId));

  await first.apply();
  const theirs = await nodes();
  await second.apply();
  const ours = await nodes('b');
  expect([theirs.length, ours.length]).toEqual([1, 1]);

  await second.succeed('eksmith', 'pause');
  expect([(await first.json('status')).paused, (await second.json('status')).paused]).toEqual([false, true]);
  await second.succeed('eksmith', 'resume');
  await second.succeed('eksmith', 'roll', 'apps', '--yes');
  const rolled = await nodes('b');
  expectAllNew(ours, rolled);
  expect(await nodes()).toEqual(theirs);

  expect(await refusal(first, 'eksmith', 'destroy', '--yes')).toContain('has deletion protection');
  first.file.nodeGroups = {};
  await first.apply();
  expect([await nodes(), await nodes('b')]).toEqual([[], rolled]);

  await second.succeed('eksmith', 'destroy', '--yes');
  expect(await nodes('b')).toEqual([]);
  expect((await first.aws.eks.describeCluster({ name })).cluster.status).toBe('ACTIVE');
});

test.concurrent('edits that EKS refuses, or that would lose the cluster, stop at the plan', async ({
  onTestFinished,
}) => {
  const cluster = await Deployment.write('kept', { version: '1.33', nodeGroups: groups() });
  onTestFinished(() => cluster.remove());
  await cluster.apply();

  Object.assign(cluster.file, { version: '1.35', authenticationMode: 'API_AND_CONFIG_MAP' });
  const planned = await refusal(cluster, 'eksmith', 'plan');
  expect(planned).toContain('one minor version at a time');
  expect(planned).toContain('moves it only forwards');
  expect(await refusal(cluster, 'tofu', 'apply', '-auto-approve', '-no-color')).toContain(
    'one minor version at a time',
  );

  Object.assign(cluster.file, { existing: true, network: undefined, authenticationMode: undefined });
  await cluster.succeed('eksmith', 'synth');
  const applied = await refusal(cluster, 'tofu', 'apply', '-auto-approve', '-no-color');
  expect(applied).toContain('This state was not made for this existing cluster');
  expect((await cluster.aws.eks.describeCluster({ name: cluster.name })).cluster.version).toBe('1.33');
});

test.concurrent("under aws-auth, a managed group stays while another's nodes need its role", async ({
  onTestFinished,
}) => {
  const overrides = { cluster: { access_config: { authentication_mode: 'CONFIG_MAP' } } };
  const first = await Deployment.write('auth', { overrides });
  const { name, region, version } = first.file;
  const second = new Deployment({ name, region, version, existing: true, nodeGroups: groups() });
  onTestFinished(async () => {
    await first.remove();
    await second.remove();
  });
  const Statement = [{ Effect: 'Allow', Principal: { Service: 'ec2.amazonaws.com' }, Action: 'sts:AssumeRole' }];
  const AssumeRolePolicyDocument = JSON.stringify({ Version: '2012-10-17', Statement });
  const { Role } = await first.aws.iam.createRole({ RoleName: name, AssumeRolePolicyDocument });
  for (const policy of ['AmazonEKSWorkerNodePolicy', 'AmazonEC2ContainerRegistryPullOnly', 'AmazonEKS_CNI_Policy'])
    await first.aws.iam.attachRolePolicy({ RoleName: name, PolicyArn: `arn:aws:iam::aws:policy/${policy}` });
  const role = { arn: Role.Arn, accessEntry: false };
  first.file.nodeGroups = { system: { instanceTypes: ['m7g.large'], size: 1, role } };
  await first.apply();

  expect(await refusal(second, 'eksmith', 'plan')).toContain('uses only aws-auth');
  second.file.nodeGroups.apps.role = role;
  await second.apply();
  const before = await first.instanceIds();

  first.file.nodeGroups = {};
  expect(await refusal(first, 'eksmith', 'apply', '--yes')).toContain('out of aws-auth, which would cut off apps');
  expect(await first.instanceIds()).toEqual(before);
});
