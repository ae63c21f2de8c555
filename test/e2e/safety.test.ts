import { expect, test } from 'vitest';
import { sandbox, scalingGroupsOf } from '../support/account.ts';
import { Deployment } from '../support/deployment.ts';
import { deployApps, expectAllNew, expectNoMarks, withinBudgets } from '../support/nodes.ts';
import { createBudget, createPod } from '../support/workloads.ts';

const nodeDefaults = { instanceTypes: ['m7g.large'], size: 3 };

test.concurrent('new nodes that never turn Ready cost no old node', async ({ onTestFinished }) => {
  const apps = { type: 'self-managed', rollout: { readyTimeout: '3s' } };
  const cluster = await Deployment.write('broken', { nodeDefaults, nodeGroups: { apps: { ...apps } } });
  onTestFinished(() => cluster.remove());
  await cluster.apply();
  await deployApps(cluster);
  const before = await cluster.instanceIds();
  await sandbox.eks.setNewNodes({ cluster: cluster.name, state: 'not-ready' });

  const { moved } = await withinBudgets(cluster, async () => {
    for (const edit of [{ bootScript: 'exit 1' }, { capacity: 'spot' }]) {
      cluster.file.nodeGroups.apps = { ...apps, ...edit };
      const failed = await cluster.run('eksmith', 'apply', '--yes');
      expect(failed).toMatchObject({
        code: 1,
        stderr: expect.stringMatching(/not Ready after 3s.*\n +i-\w+ is not Ready/),
      });
      const running = (await scalingGroupsOf(cluster.name)).flatMap(({ Instances }) =>
        Instances.map(({ InstanceId }) => InstanceId),
      );
      expect(running).toEqual(expect.arrayContaining(before.apps));
    }
  });
  expect(moved).toBe(0);

  // A change of type, from where the failures left it.
  await sandbox.eks.setNewNodes({ cluster: cluster.name, state: 'ready' });
  cluster.file.nodeGroups.apps = {};
  await withinBudgets(cluster, () => cluster.apply());
  expectAllNew(before.apps, (await cluster.instanceIds()).apps);
  await expectNoMarks(cluster);
});

test.concurrent('a drain is refused before any change, and leaves groups that are not ours alone', async ({
  onTestFinished,
}) => {
  const cluster = await Deployment.write('checks', { nodeDefaults, nodeGroups: { apps: { size: 4 } } });
  onTestFinished(() => cluster.remove());
  await cluster.apply();
  const client = await cluster.kubernetes();
  await deployApps(cluster);
  await createPod(client, 'bare');
  await createBudget(client, 'unbudgeted', { minAvailable: '100%' });
  const { eks } = cluster.aws;
  const [nodegroupName] = (await eks.listNodegroups({ clusterName: cluster.name })).nodegroups;
  const { nodeRole, subnets } = (await eks.describeNodegroup({ clusterName: cluster.name, nodegroupName })).nodegroup;
  await eks.createNodegroup({
    clusterName: cluster.name,
    nodegroupName: 'theirs',
    nodeRole,
    subnets,
    taints: [{ key: 'theirs', effect: 'NO_SCHEDULE' }],
    tags: { 'eksmith:owner': 'another-configuration', 'eksmith:group': 'apps' },
  });
  const theirs = async () =>
    (await scalingGroupsOf(cluster.name)).find(({ AutoScalingGroupName }) => AutoScalingGroupName.includes('theirs'));
  const [untouched, before] = [await theirs(), (await cluster.instanceIds()).apps];

  cluster.file.nodeGroups.apps.subnetIds = subnets.toReversed();
  cluster.file.nodeGroups.apps.size = 0;
  await cluster.succeed('eksmith', 'synth');
  const refused = await cluster.run('tofu', 'apply', '-auto-approve', '-no-color');
  expect(refused.code).toBe(1);
  const message = refused.stderr.replace(/\s+/g, ' ');
  expect(message).toMatch(/default\/bare has no controller.*rollout\.evictUnmanagedPods/);
  expect(message).toMatch(/budget default\/unbudgeted, which can never allow an eviction/);
  expect(message).toMatch(/default\/web-\S+ \(and 3 like it\) has nowhere to go: it doesn't tolerate/);
  await expectNoMarks(cluster);

  await sandbox.eks.setReachable({ cluster: cluster.name, reachable: false });
  expect((await cluster.run('eksmith', 'apply', '--yes')).stderr).toContain("The Kubernetes API can't be reached");
  await sandbox.eks.setReachable({ cluster: cluster.name, reachable: true });
  expect((await cluster.instanceIds()).apps).toEqual(before);

  // A fixed size is lowered, to one node in each zone.
  await client.request('DELETE', '/apis/policy/v1/namespaces/default/poddisruptionbudgets/unbudgeted');
  cluster.file.nodeGroups.apps = { size: 3, rollout: { evictUnmanagedPods: true } };
  await withinBudgets(cluster, () => cluster.apply());
  expect(new Set((await cluster.groups()).apps.Instances.map(({ AvailabilityZone }) => AvailabilityZone)).size).toBe(3);

  // New subnets need a new group.
  await client.request('DELETE', '/apis/apps/v1/namespaces/default/statefulsets/db');
  cluster.file.nodeGroups.apps.subnetIds = subnets.slice(0, 2);
  await cluster.apply();
  expectAllNew(before, (await cluster.instanceIds()).apps, 3);
  expect(await theirs()).toEqual(untouched);
});
