// Follows the manual's task pages.
import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { sandbox } from '../support/account.ts';
import { Deployment } from '../support/deployment.ts';
import { stepsOf } from '../support/manual.ts';
import { deployApps, expectAllNew, expectNoMarks, nodesOf, withinBudgets } from '../support/nodes.ts';
import { createBudget, createDeployment, eventually } from '../support/workloads.ts';

const nodeDefaults = { instanceTypes: ['m7g.large'], size: 3 };

test.concurrent('upgrading moves the control plane, then each group in its order', async ({ onTestFinished }) => {
  const nodeGroups = { apps: {}, canary: { type: 'self-managed', size: 1, rollout: { order: -1 } } };
  const cluster = await Deployment.write('upgrade', { nodeDefaults, nodeGroups });
  onTestFinished(() => cluster.remove());
  await cluster.apply();
  await deployApps(cluster);
  const before = await cluster.instanceIds();
  const [raiseControlPlane, applyControlPlane, raiseNodes, applyNodes, addons] = stepsOf('docs/upgrade.md');

  await raiseControlPlane(cluster);
  await applyControlPlane(cluster);
  expect((await cluster.aws.eks.describeCluster({ name: cluster.name })).cluster.version).toBe('1.36');
  expect(await cluster.instanceIds()).toEqual(before);

  await raiseNodes(cluster);
  // AWS's throttling only slows a roll down.
  await sandbox.aws.throttle({ action: 'TerminateInstanceInAutoScalingGroup', match: before.canary[0], times: 3 });
  const { result: output } = await withinBudgets(cluster, () => applyNodes(cluster), true);
  expect(output).toMatch(/canary: replaced 1 node.*apps: EKS is rolling 3 nodes/s);
  const after = await cluster.instanceIds();
  for (const key of ['apps', 'canary']) expectAllNew(before[key], after[key]);
  for (const { status } of await nodesOf(cluster)) expect(status.nodeInfo.kubeletVersion).toMatch(/^v1\.36\./);

  await addons(cluster);
  const { addon } = await cluster.aws.eks.describeAddon({ clusterName: cluster.name, addonName: 'kube-proxy' });
  expect(addon.addonVersion).toMatch(/^v1\.36\./);
});

test.concurrent('patching takes the release that staging runs, and the old lock goes back', async ({
  onTestFinished,
}) => {
  const file = { nodeDefaults: { ...nodeDefaults, size: 1 }, nodeGroups: { apps: {} } };
  const staging = await Deployment.write('staging', { ...file, region: 'eu-west-2' });
  const prod = await Deployment.write('prod', {
    ...file,
    region: 'eu-west-3',
    nodeGroups: { apps: { type: 'self-managed' } },
  });
  onTestFinished(() => Promise.all([staging.remove(), prod.remove()]));
  await Promise.all([staging.apply(), prod.apply()]);
  await prod.succeed('sh', '-ec', 'git init -q && git add eksmith.lock.json');
  const running = async (cluster: Deployment) => (await cluster.json('status')).groups.apps.release.running;
  const publish = ({ file }: Deployment) =>
    sandbox.aws.publishImage({ region: file.region, amiType: 'AL2023_ARM_64_STANDARD', kubernetesVersion: '1.35' });
  const original = await running(prod);
  const [first, next, back] = stepsOf('docs/patch-images.md');

  const [{ release }] = await Promise.all([publish(staging), publish(prod)]);
  expect(await first(staging)).toContain(`(newest ${release})`);
  expect(await running(staging)).toEqual([release]);

  await publish(prod);
  const beside = join(prod.folder, '../staging');
  mkdirSync(beside);
  for (const name of ['eksmith.yaml', 'eksmith.lock.json']) cpSync(join(staging.folder, name), join(beside, name));
  await next(prod);
  expect(await running(prod)).toEqual([release]);

  await back(prod);
  expect(await running(prod)).toEqual(original);
});

test.concurrent('a stuck drain can be paused, reverted, resumed or forced', async ({ onTestFinished }) => {
  const nodeGroups = { old: { size: 2, rollout: { drainTimeout: '1h' } }, spare: { type: 'self-managed', size: 0 } };
  const cluster = await Deployment.write('stuck', { nodeDefaults, nodeGroups });
  onTestFinished(() => cluster.remove());
  await cluster.apply();
  const client = await cluster.kubernetes();
  await createDeployment(client, 'web', 2);
  // One pod that never turns Ready uses up the budget.
  const sick = { metadata: { name: 'sick', labels: { app: 'web' }, annotations: { 'sandbox/ready': 'false' } } };
  await client.request('POST', '/api/v1/namespaces/default/pods', {
    body: { ...sick, spec: { nodeSelector: { no: 'where' }, containers: [{ name: 'main', image: 'none' }] } },
  });
  await createBudget(client, 'web', { minAvailable: 2 });
  const [theirs] = (await nodesOf(cluster)).map(({ metadata }) => metadata.name);
  await client.request('PATCH', `/api/v1/nodes/${theirs}`, { body: { spec: { unschedulable: true } } });
  const before = await cluster.instanceIds();
  const [pause, resume, goOn, allowLoss] = stepsOf('docs/stuck-drain.md');

  const { old } = nodeGroups;
  cluster.file.nodeGroups = { spare: { type: 'self-managed', size: 2 } };
  const running = cluster.start('eksmith', ['apply', '--yes']);
  await eventually(() => expect(running.printed.output).toContain('old: draining 2 nodes'));
  await pause(cluster);
  expect(await running.done).toMatchObject({ code: 1, stderr: expect.stringContaining('paused') });

  cluster.file.nodeRole = { policies: ['AmazonSSMManagedInstanceCore'] };
  expect(await cluster.run('eksmith', 'apply', '--yes')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/SSMManagedInstanceCore: Creation complete.*paused/s),
  });
  expect(await resume(cluster)).toMatch(/old-\d+\w+ is retiring, with 2 nodes/);

  cluster.file.nodeGroups.old = { ...old, rollout: { drainTimeout: '2s' } };
  await goOn(cluster);
  const cordoned = (await nodesOf(cluster))
    .filter(({ spec }) => spec.unschedulable)
    .map(({ metadata }) => metadata.name);
  expect(cordoned).toEqual([theirs]);
  await client.request('PATCH', `/api/v1/nodes/${theirs}`, { body: { spec: { unschedulable: false } } });
  await eventually(() => expectNoMarks(cluster));
  expect((await cluster.instanceIds()).old).toEqual(before.old);

  delete cluster.file.nodeGroups.old;
  const timedOut = await cluster.run('eksmith', 'apply', '--yes');
  expect(timedOut.stderr).toMatch(/timed out after 2s.*\n.*Pod default\/web-.* is held by the budget default\/web/);
  expect((await cluster.instanceIds()).old).toEqual(before.old);

  await allowLoss(cluster);
  await goOn(cluster);
  expect(Object.keys(await cluster.groups())).toEqual(['spare']);
});
