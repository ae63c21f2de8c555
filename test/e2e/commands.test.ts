import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { apply } from '../../src/index.ts';
import { sandbox } from '../support/account.ts';
import { writeFolder } from '../support/cluster.ts';
import { Deployment, start } from '../support/deployment.ts';

const SYSTEM = { instanceTypes: ['m7g.large'], size: 1 };
const NO_CREDENTIALS = { AWS_ACCESS_KEY_ID: undefined, AWS_SECRET_ACCESS_KEY: undefined };

const read = ({ folder }, name) => readFileSync(join(folder, name), 'utf8');

/** A folder that is never applied. */
async function draft(file = {}) {
  const cluster = await Deployment.write('draft', {
    network: { cidr: '10.0.0.0/16' },
    nodeGroups: { system: SYSTEM },
    ...file,
  });
  onTestFinished(() => cluster.remove());
  return cluster;
}

describe("one cluster's life", () => {
  // The cluster's tag waits for `pause`, so an apply stands still there until the file `go` exists.
  const MAIN = `
    resource "aws_vpc" "early" { cidr_block = "10.9.0.0/16" }
    resource "terraform_data" "pause" {
      input = aws_vpc.early.id
      provisioner "local-exec" { command = "touch paused; [ -e go ] || exec sleep 300" }
    }`;
  let cluster: Deployment;
  const exists = async () => (await cluster.aws.eks.listClusters({})).clusters.includes(cluster.name);
  const inState = () =>
    JSON.parse(read(cluster, 'terraform.tfstate')).resources.map(({ type, name }) => `${type}.${name}`);

  beforeAll(async () => {
    cluster = await Deployment.write('life', {
      endpoint: { public: true },
      tags: { after: { $ref: 'terraform_data.pause.output' } },
      nodeGroups: { system: SYSTEM },
    });
    cluster.save({ 'main.tf': MAIN });
  });
  afterAll(() => cluster.remove());

  test('apply without a terminal shows the plan, and refuses', async () => {
    const { code, stdout, stderr } = await cluster.run('eksmith', 'apply');
    expect(code).toBe(1);
    expect(stdout).toContain('system');
    expect(stderr).toContain('Pass --yes');
    expect(existsSync(join(cluster.folder, 'terraform.tfstate'))).toBe(false);
  });

  test('plan without credentials says how to get them', async () => {
    const { code, stderr } = await cluster.start('eksmith', ['plan'], NO_CREDENTIALS).done;
    expect(code).toBe(1);
    expect(stderr).toMatch(/No usable AWS credentials.*aws sso login/s);
  });

  test('one Ctrl-C lets the engine save its state and free its lock', async () => {
    const { child, done } = cluster.start('eksmith', ['apply', '--yes', '--json']);
    await expect.poll(() => existsSync(join(cluster.folder, 'paused')), { timeout: 300_000 }).toBe(true);
    process.kill(-child.pid, 'SIGINT');
    const { code, stdout } = await done;
    expect([code, JSON.parse(stdout).error.code]).toEqual([1, 'interrupted']);
    expect(inState()).toContain('aws_vpc.early');
    expect(existsSync(join(cluster.folder, '.terraform.tfstate.lock.info'))).toBe(false);
    expect(await exists()).toBe(false);
  });

  test('the next apply finishes, with the plan that it showed and not an edit made since', async () => {
    cluster.save({ go: '' });
    const ask = async () => {
      cluster.file.nodeGroups.late = SYSTEM;
      await cluster.succeed('eksmith', 'synth');
      return true;
    };
    const { applied, resources } = await apply({ config: cluster.folder, host: { ask } });
    expect(applied).toBe(true);
    expect(resources.map(({ address }) => address)).not.toContain('aws_vpc.early');
    expect(cluster.file.nodeGroups).toHaveProperty('late');
    expect(await cluster.instanceIds()).toEqual({ system: [expect.any(String)] });
    delete cluster.file.nodeGroups.late;
  });

  test('kubeconfig lets kubectl in', async () => {
    cluster.save({ kubeconfig: (await cluster.succeed('eksmith', 'kubeconfig')).stdout });
    const args = ['--kubeconfig=kubeconfig', 'get', 'nodes', '--output=jsonpath={.items[*].spec.providerID}'];
    const [id] = (await cluster.instanceIds()).system;
    await expect.poll(async () => (await cluster.run('kubectl', ...args)).output).toContain(id);
  });

  test("a plan that replaces the cluster needs the running cluster's name", async () => {
    const { name } = cluster;
    onTestFinished(() => {
      cluster.file.name = name;
    });
    cluster.file.name = `${name}-new`;
    const { code, output } = await cluster.run('eksmith', 'apply', '--yes');
    expect(code).toBe(1);
    expect(output).toContain(`pass --replace-cluster ${name}.`);
    expect(await exists()).toBe(false);
    const { resources, refusals } = await cluster.json('plan', '--replace-cluster', name);
    expect(refusals).toEqual([]);
    expect(resources).toContainEqual(
      expect.objectContaining({ address: expect.stringMatching(/^aws_eks_cluster\./), action: 'replace' }),
    );
  });

  test('destroy leaves nothing', async () => {
    expect(await exists()).toBe(true);
    await cluster.succeed('eksmith', 'destroy', '--yes');
    expect(await exists()).toBe(false);
    expect(await cluster.groups()).toEqual({});
    expect(inState()).toEqual([]);
  });
});

describe('without an engine', () => {
  test.each(['eksmith.yaml', 'eksmith.json', 'eksmith.ts'])(
    'init writes a valid %s, and never overwrites it',
    async (file) => {
      const folder = writeFolder({});
      const eksmith = (...args) => start('eksmith', [...args, '--json'], folder).done;
      expect((await eksmith('init', '-c', file, '--name', '0042')).code).toBe(0);
      expect(JSON.parse((await eksmith('validate')).stdout)).toMatchObject({ name: '0042', groups: ['system'] });
      expect(JSON.parse((await eksmith('init')).stdout).error.code).toBe('refused');
    },
  );

  test('plan says how to get one, and takes no folder for it', async () => {
    const cluster = await draft();
    const PATH = writeFolder({ 'terraform/main.tf': '' });
    const { code, stderr } = await cluster.start(
      process.execPath,
      [join(import.meta.dirname, '../../dist/cli.js'), 'plan'],
      { PATH },
    ).done;
    expect(code).toBe(1);
    expect(stderr).toContain('Neither tofu nor terraform is on PATH. Install OpenTofu');
  });

  test('synth needs credentials only while the lock lacks an entry', async () => {
    const cluster = await draft();
    const refused = await cluster.start('eksmith', ['synth'], NO_CREDENTIALS).done;
    expect(refused.code).toBe(1);
    expect(refused.stderr).toMatch(/No usable AWS credentials.*aws sso login/s);
    await cluster.succeed('eksmith', 'synth');
    cluster.file.tags = { team: 'search' };
    expect((await cluster.start('eksmith', ['synth'], NO_CREDENTIALS).done).stdout).toBe('Wrote eksmith.tf.json.\n');
  });

  test('synth --check fails on stale output, and writes nothing', async () => {
    const cluster = await draft();
    await cluster.succeed('eksmith', 'synth');
    await cluster.succeed('eksmith', 'synth', '--check');
    const before = read(cluster, 'eksmith.tf.json');
    cluster.file.tags = { team: 'search' };
    const { code, stderr } = await cluster.run('eksmith', 'synth', '--check');
    expect([code, stderr]).toEqual([1, 'eksmith: eksmith.tf.json is out of date. Run `eksmith synth`.\n']);
    expect(read(cluster, 'eksmith.tf.json')).toBe(before);
  });
});

describe('update', () => {
  // No other test uses this region, so none sees its new images.
  const region = 'eu-north-1';
  const entry = 'al2023/arm64/standard/1.35';
  const publish = (amiType = 'AL2023_ARM_64_STANDARD') =>
    sandbox.aws.publishImage({ region, amiType, kubernetesVersion: '1.35' });
  const pinned = (cluster) => JSON.parse(read(cluster, 'eksmith.lock.json')).images[entry].release;

  test('a new image changes nothing until update, and --to goes back', async () => {
    const cluster = await draft({ region });
    await cluster.succeed('eksmith', 'synth');
    const [from, before] = [pinned(cluster), read(cluster, 'eksmith.tf.json')];
    const { release } = await publish();
    expect((await cluster.json('synth')).changed).toBe(false);

    const moves = [{ entry, from, to: release, groups: ['system'] }];
    expect((await cluster.json('update', '--dry-run')).moves).toEqual(moves);
    expect([pinned(cluster), read(cluster, 'eksmith.tf.json')]).toEqual([from, before]);
    expect((await cluster.json('update')).moves).toEqual(moves);
    expect(read(cluster, 'eksmith.tf.json')).toContain(release);

    await cluster.succeed('eksmith', 'update', 'al2023', '--to', from);
    expect(read(cluster, 'eksmith.tf.json')).toBe(before);
  });

  test('a target moves alone, and --from follows another lock in place of the newest', async () => {
    const dev = await draft({ region });
    const prod = await draft({
      region,
      nodeGroups: { system: SYSTEM, rocket: { ...SYSTEM, image: { family: 'bottlerocket' } } },
    });
    await prod.succeed('eksmith', 'synth');
    const tried = await publish();
    await dev.succeed('eksmith', 'synth');
    await publish();
    const rocket = await publish('BOTTLEROCKET_ARM_64');

    expect((await prod.json('update', 'bottlerocket')).moves).toMatchObject([
      { to: rocket.release, groups: ['rocket'] },
    ]);
    expect(await prod.json('update', '--from', dev.folder)).toMatchObject({
      moves: [{ entry, to: tried.release }],
      unmatched: ['bottlerocket/arm64/standard/1.35'],
    });
  });
});
