// The tests run in order, on one cluster.
import { existsSync, readdirSync, readFileSync, realpathSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { eject, undo } from '../../src/index.ts';
import { Deployment, start } from '../support/deployment.ts';

const SCRIPT = 'echo "$' + '{HOSTNAME}" 100%{x} > /etc/motd';
let cluster: Deployment;
let instances: Record<string, string[]>;
const path = (name: string) => join(cluster.folder, name);

async function plainTofu(...args: string[]) {
  const folders = process.env.PATH.split(delimiter);
  const tofu = realpathSync(folders.map((folder) => join(folder, 'tofu')).find(existsSync));
  const PATH = folders.filter((folder) => !existsSync(join(folder, 'eksmith'))).join(delimiter);
  const { code, output, stdout } = await start(tofu, args, cluster.folder, { PATH }).done;
  expect(code, output).toBe(0);
  return stdout;
}

/** Resolves to the AWS resources that it changed. */
async function plainApply() {
  const lines = (await plainTofu('apply', '-auto-approve', '-json')).trim().split('\n');
  const changes = lines.map((line) => JSON.parse(line)).filter(({ type }) => type === 'planned_change');
  return changes.map(({ change }) => change.resource.addr).filter((address) => address.startsWith('aws_'));
}

beforeAll(async () => {
  const instanceTypes = ['m7i.large'];
  cluster = await Deployment.write('eject', {
    access: { viewers: { principal: 'arn:aws:iam::123456789012:role/viewers', groups: ['viewers'] } },
    nodeGroups: {
      fixed: { instanceTypes, size: 1, bootScript: SCRIPT, taints: [{ key: 'a', effect: 'PreferNoSchedule' }] },
      batch: { type: 'self-managed', instanceTypes, capacity: 'spot', size: { min: 1, max: 4 } },
      held: { instanceTypes, size: { min: 1, max: 3 }, hold: true },
    },
  });
  cluster.save({ 'eks.tf': 'output "mine" {\n  value = local.eksmith.cluster_name\n}\n' });
  await cluster.apply();
  cluster.file.nodeGroups.held.disk = { size: 90 };
  cluster.save();
}, 300_000);

afterAll(() => cluster?.remove());

test('refuses while an edit is unapplied or a roll is unfinished', async () => {
  const { AutoScalingGroupName: ResourceId } = (await cluster.groups()).batch;
  const Tags = [
    { ResourceId, ResourceType: 'auto-scaling-group', Key: 'eksmith:surge', Value: '1+1', PropagateAtLaunch: false },
  ];
  await cluster.aws.autoScaling.createOrUpdateTags({ Tags });
  await expect(eject({ config: cluster.folder })).rejects.toThrow(
    /batch is in the middle of a roll.*aws_launch_template.eksmith_held has a change that is not applied/s,
  );
  expect(readdirSync(cluster.folder)).toContain('eksmith.yaml');
  await cluster.aws.autoScaling.deleteTags({ Tags });
}, 120_000);

test('writes what runs, and a plain apply then changes no AWS resource', async () => {
  await cluster.apply();
  const { AutoScalingGroupName } = (await cluster.groups()).batch;
  await cluster.aws.autoScaling.setDesiredCapacity({ AutoScalingGroupName, DesiredCapacity: 2 });

  const { files } = await eject({ config: cluster.folder });
  expect(files).toEqual(['eks-2.tf', 'eksmith.tf.json', 'eksmith.lock.json', 'eksmith.yaml']);
  instances = await cluster.instanceIds();
  expect(readdirSync(cluster.folder).filter((name) => name.startsWith('eksmith'))).toEqual([]);
  const text = readFileSync(path('eks-2.tf'), 'utf8');
  expect(text).not.toMatch(/terraform_data|local-exec|desired_capacity/);
  expect(text).toContain('version = aws_launch_template.eksmith_fixed.latest_version');
  expect(text).toMatch(/eksmith_held\.id\s+version = "1"/);
  expect(text.match(/ignore_changes += \[scaling_config\[0\]\.desired_size\]/g)).toHaveLength(1);

  expect(await plainApply()).toEqual([]);
  expect(await cluster.instanceIds()).toEqual(instances);
  expect(await plainTofu('output', '-raw', 'mine')).toBe(cluster.name);
  await expect(undo({ config: cluster.folder })).rejects.toThrow('The eject has been applied');
}, 300_000);

test('a later size edit takes effect', async () => {
  const edited = readFileSync(path('eks-2.tf'), 'utf8')
    .replace(/desired_size = 1\s+max_size += 1\n/, 'desired_size = 2\nmax_size = 2\n')
    .replace(/max_size += 4/, 'max_size = 6');
  writeFileSync(path('eks-2.tf'), edited);
  expect((await plainApply()).sort()).toEqual([
    'aws_autoscaling_group.eksmith_batch',
    'aws_eks_node_group.eksmith_fixed',
  ]);
  const { fixed, batch } = await cluster.groups();
  expect([fixed.DesiredCapacity, batch.DesiredCapacity, batch.MaxSize]).toEqual([2, 2, 6]);
  expect((await cluster.instanceIds()).held).toEqual(instances.held);
}, 120_000);
