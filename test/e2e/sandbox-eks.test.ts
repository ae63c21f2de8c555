import { randomBytes } from 'node:crypto';
import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EC2 } from '@aws-sdk/client-ec2';
import { type Cluster, EKS, paginateListUpdates } from '@aws-sdk/client-eks';
import { IAM } from '@aws-sdk/client-iam';
import { STS } from '@aws-sdk/client-sts';
import { Hash } from '@smithy/hash-node';
import { SignatureV4 } from '@smithy/signature-v4';
import { Agent, fetch } from 'undici';
import { afterAll, beforeAll, describe, expect, inject, test } from 'vitest';
import { eksControl } from '../../sandbox/aws/eks/control.ts';
import { parseUserData } from '../../sandbox/aws/eks/user-data.ts';

const env = inject('sandboxEnv');
const credentials = { accessKeyId: env.AWS_ACCESS_KEY_ID, secretAccessKey: env.AWS_SECRET_ACCESS_KEY };
const config = { region: 'eu-west-1', endpoint: env.AWS_ENDPOINT_URL, credentials };
const [eks, ec2, iam, scaling] = [new EKS(config), new EC2(config), new IAM(config), new AutoScaling(config)];
const sandbox = eksControl(env.AWS_ENDPOINT_URL);
const SLOW = { timeout: 60_000, interval: 200 };

const unique = (stem) => `${stem}-${randomBytes(4).toString('hex')}`;
const refusal = (name, message = '') => ({ name, message: expect.stringContaining(message) });
const invalid = (message) => refusal('InvalidParameterException', message);
const sizes = (minSize, desiredSize, maxSize) => ({ minSize, desiredSize, maxSize });

let subnets: string[];
let clusterRole: string;
let nodeRole: string;

async function makeRole(Service) {
  const Statement = [{ Effect: 'Allow', Action: 'sts:AssumeRole', Principal: { Service } }];
  const AssumeRolePolicyDocument = JSON.stringify({ Version: '2012-10-17', Statement });
  return (await iam.createRole({ RoleName: unique('role'), AssumeRolePolicyDocument })).Role.Arn;
}

async function makeCluster(more = {}) {
  const request = { name: unique('eks'), version: '1.35', roleArn: clusterRole };
  return (await eks.createCluster({ ...request, resourcesVpcConfig: { subnetIds: subnets }, ...more })).cluster;
}

async function makeGroup(clusterName, more = {}) {
  const id = { clusterName, nodegroupName: unique('group') };
  await eks.createNodegroup({ ...id, nodeRole, subnets, scalingConfig: sizes(1, 2, 3), ...more });
  return id;
}

async function makeTemplate(LaunchTemplateData) {
  const { LaunchTemplate } = await ec2.createLaunchTemplate({ LaunchTemplateName: unique('lt'), LaunchTemplateData });
  return LaunchTemplate.LaunchTemplateId;
}

const describeGroup = async (id) => (await eks.describeNodegroup(id)).nodegroup;

async function finished({ clusterName: name, nodegroupName }, { update }) {
  const read = async () => (await eks.describeUpdate({ name, nodegroupName, updateId: update.id })).update;
  await expect.poll(async () => (await read()).status, SLOW).not.toBe('InProgress');
  return read();
}

beforeAll(async () => {
  const { VpcId } = (await ec2.createVpc({ CidrBlock: '10.0.0.0/16' })).Vpc;
  const subnet = (zone, at) =>
    ec2.createSubnet({ VpcId, CidrBlock: `10.0.${at}.0/24`, AvailabilityZone: config.region + zone });
  subnets = (await Promise.all(['a', 'b'].map(subnet))).map(({ Subnet }) => Subnet.SubnetId);
  [clusterRole, nodeRole] = await Promise.all(['eks.amazonaws.com', 'ec2.amazonaws.com'].map(makeRole));
}, 60_000);

describe('clusters', () => {
  test('refuses one zone, a skipped version, and deletion while protected or with groups', async () => {
    await expect(makeCluster({ resourcesVpcConfig: { subnetIds: [subnets[0]] } })).rejects.toMatchObject(
      invalid('two different AZs'),
    );
    const { name } = await makeCluster({ deletionProtection: true });
    await expect(eks.updateClusterVersion({ name, version: '1.37' })).rejects.toMatchObject(invalid('1.35 to 1.37'));
    await expect(eks.deleteCluster({ name })).rejects.toMatchObject(refusal('InvalidRequestException', 'protection'));
    await eks.updateClusterConfig({ name, deletionProtection: false });
    const group = await makeGroup(name);
    await expect(eks.deleteCluster({ name })).rejects.toMatchObject(refusal('ResourceInUseException'));
    await eks.deleteNodegroup(group);
    await eks.deleteCluster({ name });
    await expect(eks.describeCluster({ name })).rejects.toMatchObject(refusal('ResourceNotFoundException'));
  });

  test('pages updates, and limits tags', async () => {
    const { name, arn: resourceArn } = await makeCluster({ tags: { a: 'b' } });
    for (const deletionProtection of [true, false, true]) await eks.updateClusterConfig({ name, deletionProtection });
    const pages = [];
    for await (const each of paginateListUpdates({ client: eks, pageSize: 2 }, { name })) pages.push(each.updateIds);
    expect(pages.map((ids) => ids.length)).toEqual([2, 1]);
    const tags = Object.fromEntries(Array.from({ length: 50 }, (_, at) => [`key${at}`, '']));
    await expect(eks.tagResource({ resourceArn, tags })).rejects.toMatchObject(refusal('BadRequestException', '50'));
    expect((await eks.listTagsForResource({ resourceArn })).tags).toEqual({ a: 'b' });
  });

  test('takes one access entry for a principal, and none for a session', async () => {
    const { name: clusterName } = await makeCluster({ accessConfig: { authenticationMode: 'API' } });
    await makeGroup(clusterName);
    const entry = { clusterName, principalArn: nodeRole };
    await expect(eks.createAccessEntry(entry)).rejects.toMatchObject(refusal('ResourceInUseException'));
    const policyArn = 'arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy';
    await expect(
      eks.associateAccessPolicy({ ...entry, policyArn, accessScope: { type: 'cluster' } }),
    ).rejects.toMatchObject(invalid('STANDARD'));
    const principalArn = 'arn:aws:sts::123456789012:assumed-role/admin/me';
    await expect(eks.createAccessEntry({ clusterName, principalArn })).rejects.toMatchObject(invalid('principalArn'));
  });

  test('nodes wait for the CNI, and CoreDNS for nodes', async () => {
    const { name: clusterName } = await makeCluster({ bootstrapSelfManagedAddons: false });
    const coredns = { clusterName, addonName: 'coredns' };
    await eks.createAddon(coredns);
    const group = await makeGroup(clusterName);
    expect((await describeGroup(group)).status).toBe('CREATING');
    expect((await eks.describeAddon(coredns)).addon.status).toBe('DEGRADED');
    await eks.createAddon({ clusterName, addonName: 'vpc-cni' });
    await expect.poll(async () => (await describeGroup(group)).status, SLOW).toBe('ACTIVE');
    expect((await eks.describeAddon(coredns)).addon.status).toBe('ACTIVE');
  });
});

describe('managed groups', () => {
  test('refuses what CreateNodegroup forbids', async () => {
    const { name } = await makeCluster();
    const custom = { id: await makeTemplate({ ImageId: 'ami-0123456789abcdef0', InstanceType: 'm5.large' }) };
    const spot = { id: await makeTemplate({ InstanceMarketOptions: { MarketType: 'spot' } }) };
    for (const [request, message] of [
      [{ version: '1.34' }, 'equal to Cluster'],
      [{ releaseVersion: '1.34.5-20261101' }, 'release version'],
      [{ instanceTypes: ['m7g.large'] }, 'not a valid instance type'],
      [{ labels: { empty: '' } }, 'label'],
      [{ launchTemplate: custom, version: '1.35' }, 'image ID'],
      [{ launchTemplate: custom, instanceTypes: ['m5.large'] }, 'both'],
      [{ launchTemplate: spot }, 'Spot'],
    ]) {
      await expect(makeGroup(name, request)).rejects.toMatchObject(invalid(message));
    }
  });

  test('follows its Auto Scaling group, and keeps its tags from it', async () => {
    const group = await makeGroup((await makeCluster()).name, { tags: { team: 'a' } });
    const AutoScalingGroupName = (await describeGroup(group)).resources.autoScalingGroups[0].name;
    await scaling.setDesiredCapacity({ AutoScalingGroupName, DesiredCapacity: 1 });
    expect((await describeGroup(group)).scalingConfig).toEqual(sizes(1, 1, 3));
    await expect(eks.updateNodegroupConfig({ ...group, scalingConfig: { minSize: 2 } })).rejects.toMatchObject(
      invalid("can't be greater than desired size 1"),
    );
    const described = await scaling.describeAutoScalingGroups({ AutoScalingGroupNames: [AutoScalingGroupName] });
    const keys = described.AutoScalingGroups[0].Tags.map(({ Key }) => Key);
    expect(keys).toContain('eks:nodegroup-name');
    expect(keys).not.toContain('team');
  });

  test('a change of template alone also moves the release and the Kubernetes version', async () => {
    const { name } = await makeCluster();
    const id = await makeTemplate({ Monitoring: { Enabled: true } });
    const launchTemplate = { id, version: '$Latest' };
    const group = await makeGroup(name, { launchTemplate, releaseVersion: '1.35.3-20261004' });
    await ec2.createLaunchTemplateVersion({ LaunchTemplateId: id, LaunchTemplateData: { EbsOptimized: true } });
    expect((await describeGroup(group)).launchTemplate.version).toBe('1');
    await eks.updateClusterVersion({ name, version: '1.36' });
    await finished(group, await eks.updateNodegroupVersion({ ...group, launchTemplate }));
    expect(await describeGroup(group)).toMatchObject({
      version: '1.36',
      releaseVersion: expect.stringMatching(/^1\.36\./),
      launchTemplate: { version: '2' },
      scalingConfig: sizes(1, 2, 3),
    });
  });

  test('an update whose nodes never join blocks others, then fails and keeps the old nodes', async () => {
    const { name: cluster } = await makeCluster();
    const group = await makeGroup(cluster, { releaseVersion: '1.35.3-20261004' });
    const before = await sandbox.listNodes({ cluster });
    await sandbox.setNewNodes({ cluster, state: 'not-ready' });
    const started = await eks.updateNodegroupVersion(group);
    await expect(eks.updateNodegroupVersion(group)).rejects.toMatchObject(refusal('ResourceInUseException'));
    await sandbox.setTimeouts({ cluster, joinMs: 0 });
    expect((await finished(group, started)).errors[0].errorCode).toBe('NodeCreationFailure');
    expect(await sandbox.listNodes({ cluster })).toEqual(before);
    expect(await describeGroup(group)).toMatchObject({
      releaseVersion: '1.35.3-20261004',
      scalingConfig: sizes(1, 2, 3),
    });
  });
});

describe('self-managed nodes', () => {
  test('join by their user data and aws-auth, which they lose with the last managed group on their role', async () => {
    const cluster = await makeCluster();
    const InstanceProfileName = unique('profile');
    await iam.createInstanceProfile({ InstanceProfileName });
    await iam.addRoleToInstanceProfile({ InstanceProfileName, RoleName: nodeRole.split('/').at(-1) });
    for (const name of [cluster.name, 'another']) {
      const LaunchTemplateId = await makeTemplate({
        ImageId: 'ami-0123456789abcdef0',
        InstanceType: 'm5.large',
        IamInstanceProfile: { Name: InstanceProfileName },
        UserData: btoa(`#!/bin/bash\n/etc/eks/bootstrap.sh ${name}`),
      });
      const group = { AutoScalingGroupName: unique('asg'), MinSize: 1, MaxSize: 1, VPCZoneIdentifier: subnets[0] };
      await scaling.createAutoScalingGroup({ ...group, LaunchTemplate: { LaunchTemplateId } });
    }
    const nodes = async () => (await sandbox.listNodes({ cluster: cluster.name })).filter((node) => !node.nodegroup);
    expect(await nodes()).toMatchObject([{ registered: false }]);
    const managed = await makeGroup(cluster.name);
    expect(await nodes()).toMatchObject([{ registered: true, ready: true }]);
    await eks.deleteNodegroup(managed);
    expect(await nodes()).toMatchObject([{ registered: true, ready: false }]);
  });

  const flags = '--node-labels=a=b --register-with-taints=c=d:NoSchedule';
  const spec = { cluster: { name: 'prod' }, kubelet: { flags: flags.split(' ') } };
  const nodeConfig = JSON.stringify({ apiVersion: 'node.eks.aws/v1alpha1', kind: 'NodeConfig', spec });
  test.each([
    ['al2023', nodeConfig],
    [
      'al2023',
      `Content-Type: multipart/mixed; boundary="x"\n\n--x\nContent-Type: application/node.eks.aws\n\n${nodeConfig}\n--x--\n`,
    ],
    ['al2', `#!/bin/bash\nNAME=prod\n/etc/eks/bootstrap.sh --kubelet-extra-args '${flags}' \\\n  $NAME`],
    [
      'bottlerocket',
      '[settings.kubernetes]\ncluster-name = "prod"\nnode-labels.a = "b"\nnode-taints.c = ["d:NoSchedule"]',
    ],
    [
      'windows',
      `<powershell>\n$File = "Start-EKSBootstrap.ps1"\n& $File -EKSClusterName prod -KubeletExtraArgs "${flags}"\n</powershell>`,
    ],
  ])('reads %s user data', (family, text) => {
    const taints = [{ key: 'c', value: 'd', effect: 'NoSchedule' }];
    expect(parseUserData(text)).toMatchObject({ family, clusterName: 'prod', labels: { a: 'b' }, taints });
  });
});

describe('with Kubernetes running', { timeout: 180_000 }, () => {
  let cluster: Cluster;
  let admin: { token: string };
  let dispatcher: Agent;

  async function tokenFor(clusterName, { as = credentials, minutesAgo = 0 } = {}) {
    const signer = new SignatureV4({ ...config, credentials: as, service: 'sts', sha256: Hash.bind(null, 'sha256') });
    const hostname = `sts.${config.region}.amazonaws.com`;
    const query = { Action: 'GetCallerIdentity', Version: '2011-06-15' };
    const request = {
      method: 'GET',
      hostname,
      path: '/',
      query,
      headers: { host: hostname, 'x-k8s-aws-id': clusterName },
    };
    const signed = await signer.presign(request, {
      expiresIn: 60,
      signingDate: new Date(Date.now() - minutesAgo * 60_000),
    });
    return `k8s-aws-v1.${Buffer.from(`https://${hostname}/?${new URLSearchParams(signed.query)}`).toString('base64url')}`;
  }

  function call(path, { token = admin.token, body } = {}) {
    const headers = { authorization: `Bearer ${token}`, 'content-type': 'application/json' };
    return fetch(cluster.endpoint + path, {
      method: body ? 'POST' : 'GET',
      headers,
      body: JSON.stringify(body),
      dispatcher,
    });
  }

  const list = async (path) => (await (await call(path)).json()).items;

  beforeAll(async () => {
    cluster = await makeCluster({ accessConfig: { authenticationMode: 'API' } });
    admin = await sandbox.adminAccess({ cluster: cluster.name });
    dispatcher = new Agent({ connect: { ca: atob(cluster.certificateAuthority.data), timeout: 120_000 } });
  });

  afterAll(async () => {
    await dispatcher.close();
    const { nodegroups } = await eks.listNodegroups({ clusterName: cluster.name });
    for (const nodegroupName of nodegroups) await eks.deleteNodegroup({ clusterName: cluster.name, nodegroupName });
    await eks.deleteCluster({ name: cluster.name });
  }, 60_000);

  test('a token needs the right cluster, its 15 minutes and an access entry', async () => {
    const status = async (...args) => (await call('/api/v1/pods', { token: await tokenFor(...args) })).status;
    expect(await status(cluster.name, { minutesAgo: 14 })).toBe(200);
    expect(await status(cluster.name, { minutesAgo: 16 })).toBe(401);
    expect(await status('another')).toBe(401);

    const principalArn = await makeRole('ec2.amazonaws.com');
    const { Credentials } = await new STS(config).assumeRole({ RoleArn: principalArn, RoleSessionName: 'me' });
    const as = { accessKeyId: Credentials.AccessKeyId, secretAccessKey: Credentials.SecretAccessKey };
    expect(await status(cluster.name, { as })).toBe(401);
    const entry = { clusterName: cluster.name, principalArn };
    await eks.createAccessEntry(entry);
    await expect.poll(() => status(cluster.name, { as }), SLOW).toBe(403);
    const policyArn = 'arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy';
    await eks.associateAccessPolicy({ ...entry, policyArn, accessScope: { type: 'cluster' } });
    await expect.poll(() => status(cluster.name, { as }), SLOW).toBe(200);
  });

  test('a budget fails an update, but stops neither a forced one nor a deletion', async () => {
    const group = await makeGroup(cluster.name, { releaseVersion: '1.35.3-20261004', scalingConfig: sizes(1, 1, 1) });
    await eks.updateNodegroupConfig({ ...group, labels: { addOrUpdateLabels: { tier: 'web' } } });
    const [old] = await list('/api/v1/nodes');
    expect(old.metadata.labels).toMatchObject({ tier: 'web', 'eks.amazonaws.com/nodegroup': group.nodegroupName });

    const metadata = { name: 'web', labels: { app: 'web' } };
    const selector = { matchLabels: metadata.labels };
    const template = { metadata, spec: { containers: [{ name: 'web', image: 'web' }] } };
    await call('/apis/apps/v1/namespaces/default/deployments', { body: { metadata, spec: { selector, template } } });
    const budget = { metadata, spec: { selector, minAvailable: 1 } };
    await call('/apis/policy/v1/namespaces/default/poddisruptionbudgets', { body: budget });
    const running = async () =>
      (await list('/api/v1/namespaces/default/pods'))
        .filter((pod) => pod.status.phase === 'Running' && !pod.metadata.deletionTimestamp)
        .map((pod) => pod.spec.nodeName);
    await expect.poll(running, SLOW).toEqual([old.metadata.name]);

    await sandbox.setTimeouts({ cluster: cluster.name, drainMs: 500 });
    expect(await finished(group, await eks.updateNodegroupVersion(group))).toMatchObject({
      status: 'Failed',
      errors: [{ errorCode: 'PodEvictionFailure', resourceIds: [old.metadata.name] }],
    });
    expect(await running()).toEqual([old.metadata.name]);
    expect((await describeGroup(group)).scalingConfig).toEqual(sizes(1, 1, 1));

    const forced = await finished(group, await eks.updateNodegroupVersion({ ...group, force: true }));
    expect(forced.status).toBe('Successful');
    const [fresh] = await sandbox.listNodes({ cluster: cluster.name });
    expect(fresh.name).not.toBe(old.metadata.name);
    await expect.poll(running, SLOW).toEqual([fresh.name]);

    await eks.deleteNodegroup(group);
    await expect.poll(running, SLOW).toEqual([]);
  });
});
