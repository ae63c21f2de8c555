// The engine is started by hand, as in CI or Atlantis. The tests of one engine run in order, on one cluster.
import { realpathSync } from 'node:fs';
import { dirname } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { scalingGroupsOf, tagsOf } from '../support/account.ts';
import { Deployment } from '../support/deployment.ts';
import { deployApps, expectAllNew, expectNoMarks, nodesOf, withinBudgets } from '../support/nodes.ts';
import { createBudget, createDeployment, createStatefulSet, deleteBudget } from '../support/workloads.ts';

const APPLY = ['apply', '-auto-approve', '-no-color'];
const PATIENCE = { timeout: 300_000 };
const SECURITY_GROUP = { $ref: 'aws_security_group.batch.id' };

describe.concurrent.each(['tofu', 'terraform'])('under a plain `%s apply`', (engine) => {
  let cluster: Deployment;
  let original: Awaited<ReturnType<typeof holdings>>;
  const step = test.sequential;
  const groups = () => scalingGroupsOf(cluster.name);
  const synth = () => cluster.succeed('eksmith', 'synth');

  /** The groups with their instances, and what the nodes of `batch` need. */
  async function holdings(RoleName: string) {
    const { iam, eks, ec2 } = cluster.aws;
    const gone = () => undefined;
    const role = await iam.getRole({ RoleName }).catch(gone);
    const Filters = [{ Name: 'group-name', Values: [cluster.name] }];
    return {
      groups: (await groups()).map(({ AutoScalingGroupName, Instances }) => ({
        name: AutoScalingGroupName,
        instances: Instances.map(({ InstanceId }) => InstanceId).sort(),
      })),
      role: role?.Role.RoleName,
      policies: (await iam.listAttachedRolePolicies({ RoleName }).catch(gone))?.AttachedPolicies.length,
      entry: (await eks.listAccessEntries({ clusterName: cluster.name })).accessEntries.some((arn) =>
        arn.endsWith(RoleName),
      ),
      securityGroups: (await ec2.describeSecurityGroups({ Filters })).SecurityGroups.length,
    };
  }

  async function expectFailure(message: RegExp, program = engine, env = {}) {
    const { code, output } = await cluster.start(program, APPLY, env).done;
    expect(output.replace(/\s+/g, ' ')).toMatch(message);
    expect(code).toBe(1);
    expect(await holdings(original.role)).toEqual({ ...original, groups: expect.arrayContaining(original.groups) });
  }

  /** Kills the engine, its provider and settle, once a node of this group is cordoned. */
  async function killWhileDraining(key: string) {
    const { child, done, printed } = cluster.start(engine, APPLY);
    const reached = async () =>
      child.exitCode !== null || (await nodesOf(cluster, key)).some(({ spec }) => spec.unschedulable);
    await vi.waitUntil(reached, PATIENCE);
    expect(child.exitCode, printed.output).toBeNull();
    process.kill(-child.pid, 'SIGKILL');
    await done;
  }

  beforeAll(async () => {
    cluster = await Deployment.write('plain', {
      nodeDefaults: { instanceTypes: ['m7g.large'] },
      nodeGroups: {
        apps: { size: 3 },
        batch: {
          type: 'self-managed',
          size: 1,
          role: { policies: ['AmazonS3ReadOnlyAccess'] },
          securityGroupIds: [SECURITY_GROUP],
        },
        pool: { type: 'self-managed', size: 2 },
      },
    });
    const resource = { aws_security_group: { batch: { name: cluster.name, vpc_id: cluster.file.network.vpcId } } };
    cluster.save({ 'main.tf.json': JSON.stringify({ resource }) });
    await synth();
    await cluster.succeed(engine, 'init');
    await cluster.succeed(engine, ...APPLY);
    const outputs = JSON.parse((await cluster.succeed(engine, 'output', '-json')).stdout);
    original = await holdings(outputs.self_managed_node_groups.value.batch.iam_role_name);
    expect(original).toMatchObject({ policies: 4, entry: true, securityGroups: 1 });

    cluster.file.nodeGroups.apps.instanceTypes = ['m7g.xlarge'];
    delete cluster.file.nodeGroups.batch;
    cluster.file.nodeDefaults.rollout = { drainTimeout: '2s' };
    cluster.save({ 'main.tf.json': '{}' });
    await synth();
  });
  afterAll(() => cluster.remove());

  step('a machine without eksmith says so, and deletes no group', async () => {
    const program = realpathSync((await cluster.succeed('sh', '-c', `command -v ${engine}`)).stdout.trim());
    await expectFailure(/Output: eksmith: eksmith is not installed/, program, { PATH: dirname(program) });
    expect(await groups()).toHaveLength(3);
  });

  step('a blocking budget fails two applies and costs no old group, and the third finishes without it', async () => {
    await deployApps(cluster);
    const client = await cluster.kubernetes();
    await createDeployment(client, 'guarded', 1, { spec: { nodeSelector: { 'eksmith/group': 'apps' } } });
    // A pod that never starts uses the budget up.
    await createStatefulSet(client, 'guarded', 1, { spec: { nodeSelector: { nowhere: 'true' } }, wait: false });
    await createBudget(client, 'guarded', { maxUnavailable: 1 });
    const before = await cluster.instanceIds();

    await withinBudgets(cluster, async () => {
      await expectFailure(/default\/guarded.*Do not use -target/);
      await expectFailure(/default\/guarded.*Do not use -target/);
      await deleteBudget(client, 'guarded');
      delete cluster.file.nodeDefaults.rollout;
      await synth();
      await cluster.succeed(engine, ...APPLY);
    });
    const after = await cluster.instanceIds();
    expect(after).toEqual({ apps: expect.anything(), pool: before.pool });
    expectAllNew(before.apps, after.apps);
    expect(await holdings(original.role)).toMatchObject({ role: undefined, entry: false, securityGroups: 0 });
    await expectNoMarks(cluster);
  });

  step('kill -9 during a drain, and again during a roll, changes nothing about the end', async () => {
    const before = await cluster.instanceIds();
    cluster.file.nodeGroups.apps.capacity = 'spot';
    cluster.file.nodeGroups.pool.disk = { size: 80 };
    await synth();
    const { result } = await withinBudgets(cluster, async () => {
      await killWhileDraining('apps');
      await killWhileDraining('pool');
      return cluster.succeed(engine, ...APPLY);
    });

    // The engine may not have recorded a group that it made just before it was killed.
    const deleteOrphans = async () => {
      for (const [, nodegroupName] of result.output.matchAll(/in no state: .* --nodegroup-name (\S+)/g)) {
        const orphan = (await groups()).find((group) => tagsOf(group)['eks:nodegroup-name'] === nodegroupName);
        if (!orphan) continue;
        const nodes = (await nodesOf(cluster)).filter(
          ({ metadata }) => metadata.labels['eks.amazonaws.com/nodegroup'] === nodegroupName,
        );
        expect(nodes.map(({ spec }) => spec.unschedulable)).toEqual(orphan.Instances.map(() => true));
        await cluster.aws.eks.deleteNodegroup({ clusterName: cluster.name, nodegroupName });
      }
      await vi.waitFor(async () => expect(await groups()).toHaveLength(2), PATIENCE);
    };
    expect((await withinBudgets(cluster, deleteOrphans)).moved).toBe(0);
    const after = await cluster.instanceIds();
    for (const key of ['apps', 'pool']) expectAllNew(before[key], after[key]);
    expect((await cluster.groups()).pool).toMatchObject({ MinSize: 2, MaxSize: 2, DesiredCapacity: 2 });
    await expectNoMarks(cluster);
    await cluster.succeed(engine, 'plan', '-detailed-exitcode');
  });
});
