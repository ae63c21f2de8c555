import { randomUUID } from 'node:crypto';
import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EC2, paginateDescribeTags } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { SSM } from '@aws-sdk/client-ssm';
import { STS } from '@aws-sdk/client-sts';
import { beforeAll, describe, expect, inject, test } from 'vitest';
import { control } from '../../sandbox/aws/control.ts';

const env = inject('sandboxEnv');
// A region of its own, since one test publishes an image.
const region = 'ca-central-1';
const config = {
  region,
  endpoint: env.AWS_ENDPOINT_URL,
  credentials: { accessKeyId: env.AWS_ACCESS_KEY_ID, secretAccessKey: env.AWS_SECRET_ACCESS_KEY },
  maxAttempts: 1,
};
const autoScaling = new AutoScaling(config);
const ec2 = new EC2(config);
const ssm = new SSM(config);
const sandbox = control(env.AWS_ENDPOINT_URL);
const AL2023 = '/aws/service/eks/optimized-ami/1.35/amazon-linux-2023/x86_64/standard';
const subnets = [];

beforeAll(async () => {
  const { Vpc } = await ec2.createVpc({ CidrBlock: '10.0.0.0/16' });
  for (const [index, zone] of ['a', 'b'].entries()) {
    const input = { VpcId: Vpc.VpcId, CidrBlock: `10.0.${index}.0/24`, AvailabilityZone: region + zone };
    subnets.push((await ec2.createSubnet(input)).Subnet.SubnetId);
  }
});

const parameter = async (Name, client = ssm) => (await client.getParameter({ Name })).Parameter.Value;
const refusal = (call) => call.then(() => 'accepted').catch((error) => `${error.name}: ${error.message}`);
const manyTags = (count) => Array.from({ length: count }, (_, index) => ({ Key: `key-${index}`, Value: 'v' }));

async function createTemplate(data = {}) {
  const LaunchTemplateName = randomUUID();
  const LaunchTemplateData = { ImageId: 'ami-0123456789abcdef0', InstanceType: 'm5.large', ...data };
  await ec2.createLaunchTemplate({ LaunchTemplateName, LaunchTemplateData });
  return { LaunchTemplateName };
}

async function createGroup(settings = {}, data = {}) {
  const template = await createTemplate(data);
  const name = { AutoScalingGroupName: template.LaunchTemplateName };
  await autoScaling.createAutoScalingGroup({
    ...name,
    LaunchTemplate: { ...template, Version: '$Latest' },
    MinSize: 0,
    MaxSize: 6,
    VPCZoneIdentifier: subnets.join(),
    ...settings,
  });
  const read = async () => {
    const reply = await autoScaling.describeAutoScalingGroups({ AutoScalingGroupNames: [name.AutoScalingGroupName] });
    return reply.AutoScalingGroups[0];
  };
  return {
    name,
    template,
    read,
    each: async (field) => (await read()).Instances.map((instance) => instance[field]),
    update: (input) => autoScaling.updateAutoScalingGroup({ ...name, ...input }),
  };
}

const terminate = (InstanceId, ShouldDecrementDesiredCapacity) =>
  autoScaling.terminateInstanceInAutoScalingGroup({ InstanceId, ShouldDecrementDesiredCapacity });

describe('Auto Scaling', () => {
  test('refuses a desired capacity out of bounds, and moves it to fit new ones', async () => {
    const group = await createGroup({ DesiredCapacity: 2 });
    expect(await refusal(group.update({ DesiredCapacity: 7 }))).toMatch(/^ValidationError: Desired capacity:7/);
    await group.update({ MinSize: 3 });
    expect(await group.each('InstanceId')).toHaveLength(3);
    await group.update({ MinSize: 0, MaxSize: 1 });
    expect(await group.each('InstanceId')).toHaveLength(1);
  });

  test('refuses to decrement at the minimum, and otherwise replaces from the current version', async () => {
    const group = await createGroup({ MinSize: 2 });
    const [first] = await group.each('InstanceId');
    await ec2.createLaunchTemplateVersion({
      ...group.template,
      SourceVersion: '1',
      LaunchTemplateData: { KeyName: 'k' },
    });
    expect(await refusal(terminate(first, true))).toMatch(/^ValidationError: .*min size/);
    await terminate(first, false);
    expect((await group.each('LaunchTemplate')).map((template) => template.Version)).toEqual(['1', '2']);
    const { Reservations } = await ec2.describeInstances({ InstanceIds: [first] });
    expect(Reservations[0].Instances[0].State.Name).toBe('terminated');
  });

  test('rebalances zones as soon as AZRebalance resumes', async () => {
    const group = await createGroup({ DesiredCapacity: 4 });
    await autoScaling.suspendProcesses({ ...group.name, ScalingProcesses: ['AZRebalance'] });
    const inZoneA = (await group.read()).Instances.filter((instance) => instance.AvailabilityZone.endsWith('a'));
    for (const { InstanceId } of inZoneA) await terminate(InstanceId, true);
    expect(await group.each('AvailabilityZone')).toEqual([`${region}b`, `${region}b`]);
    await autoScaling.resumeProcesses(group.name);
    expect(await group.each('AvailabilityZone')).toEqual([`${region}b`, `${region}a`]);
  });

  test('spares protected instances, and launches nothing while Launch is suspended', async () => {
    const group = await createGroup({ DesiredCapacity: 2 });
    const [first] = await group.each('InstanceId');
    await autoScaling.setInstanceProtection({ ...group.name, InstanceIds: [first], ProtectedFromScaleIn: true });
    await group.update({ DesiredCapacity: 0 });
    await autoScaling.suspendProcesses({ ...group.name, ScalingProcesses: ['Launch'] });
    await group.update({ DesiredCapacity: 3 });
    expect(await group.each('InstanceId')).toEqual([first]);
    expect(await refusal(autoScaling.deleteAutoScalingGroup(group.name))).toMatch(/^ResourceInUse/);
    await autoScaling.deleteAutoScalingGroup({ ...group.name, ForceDelete: true });
    expect(await group.read()).toBeUndefined();
  });

  test('replaces instances when the purchase mix changes', async () => {
    const LaunchTemplate = { LaunchTemplateSpecification: await createTemplate() };
    const group = await createGroup({
      MinSize: 2,
      LaunchTemplate: undefined,
      MixedInstancesPolicy: { LaunchTemplate },
    });
    await group.update({
      MixedInstancesPolicy: { InstancesDistribution: { OnDemandPercentageAboveBaseCapacity: 50 } },
    });
    const { Reservations } = await ec2.describeInstances({ InstanceIds: await group.each('InstanceId') });
    expect(Reservations.map(({ Instances }) => Instances[0].InstanceLifecycle)).toEqual([undefined, 'spot']);
  });

  test('refuses a template that could not launch', async () => {
    const ImageId = await parameter(`${AL2023}/recommended/image_id`);
    expect(await refusal(createGroup({}, { ImageId, InstanceType: 'm7g.large' }))).toMatch(/architecture 'arm64'/);
    expect(await refusal(createGroup({}, { IamInstanceProfile: { Name: 'absent' } }))).toMatch(/iamInstanceProfile/);
    expect(await refusal(createGroup({}, { SecurityGroupIds: ['sg-0123456789abcdef0'] }))).toMatch(/security group/);
  });

  test('limits tags, and propagates them to new instances only', async () => {
    const group = await createGroup({ MinSize: 1 });
    const where = { ResourceId: group.name.AutoScalingGroupName, ResourceType: 'auto-scaling-group' };
    const put = (tags) =>
      autoScaling.createOrUpdateTags({ Tags: tags.map((tag) => ({ ...tag, ...where, PropagateAtLaunch: true })) });
    expect(await refusal(put(manyTags(26)))).toMatch(/limited to 25/);
    const Key = randomUUID();
    await put([{ Key, Value: 'v' }]);
    await group.update({ DesiredCapacity: 2 });
    const Filters = [{ Name: `tag:${Key}`, Values: ['v'] }];
    const { Reservations } = await ec2.describeInstances({ Filters });
    expect(Reservations.map(({ Instances }) => Instances[0].InstanceId)).toEqual(
      (await group.each('InstanceId')).slice(1),
    );
    expect((await autoScaling.describeAutoScalingGroups({ Filters })).AutoScalingGroups).toHaveLength(1);
  });
});

describe('EC2', () => {
  test('reads a template back as it was written, and limits user data', async () => {
    const data = {
      UserData: Buffer.alloc(16_384).toString('base64'),
      BlockDeviceMappings: [{ DeviceName: '/dev/xvda', Ebs: { VolumeSize: 80, Encrypted: true } }],
      NetworkInterfaces: [{ DeviceIndex: 0, Groups: ['sg-1', 'sg-2'] }],
      TagSpecifications: [{ ResourceType: 'volume', Tags: [{ Key: 'a<b', Value: '"&é' }] }],
    };
    const { LaunchTemplateVersions } = await ec2.describeLaunchTemplateVersions(await createTemplate(data));
    expect(LaunchTemplateVersions[0].LaunchTemplateData).toMatchObject(data);
    const UserData = Buffer.alloc(16_385).toString('base64');
    expect(await refusal(createTemplate({ UserData }))).toMatch(/^InvalidUserData.Malformed/);
  });

  test("puts a template's tags on instances, volumes and interfaces, and pages them", async () => {
    const Key = randomUUID();
    const types = ['instance', 'volume', 'network-interface'];
    const TagSpecifications = types.map((ResourceType) => ({ ResourceType, Tags: [{ Key, Value: 'v' }] }));
    await createGroup({ MinSize: 2 }, { TagSpecifications });
    const Filters = [{ Name: 'key', Values: [Key] }];
    const pages = [];
    for await (const page of paginateDescribeTags({ client: ec2, pageSize: 5 }, { Filters })) pages.push(page.Tags);
    expect(pages.map((page) => page.length)).toEqual([5, 1]);
    expect(pages.flat().map((tag) => tag.ResourceType)).toEqual(types.flatMap((type) => [type, type]));

    const Resources = pages.flat().map((tag) => tag.ResourceId);
    expect(await refusal(ec2.createTags({ Resources, Tags: manyTags(50) }))).toMatch(/^TagLimitExceeded/);
    await ec2.deleteTags({ Resources, Tags: [{ Key, Value: 'other' }] });
    expect((await ec2.describeTags({ Filters })).Tags).toHaveLength(6);
    await ec2.deleteTags({ Resources, Tags: [{ Key }] });
    expect((await ec2.describeTags({ Filters })).Tags).toEqual([]);
  });
});

describe('images', () => {
  test('a new release moves `recommended` and leaves the pinned path', async () => {
    const before = JSON.parse(await parameter(`${AL2023}/recommended`));
    const next = await sandbox.publishImage({ region, amiType: 'AL2023_x86_64_STANDARD', kubernetesVersion: '1.35' });
    expect(next.release).not.toBe(before.release_version);
    expect(await parameter(`${AL2023}/recommended/release_version`)).toBe(next.release);
    expect(await parameter(`${AL2023}/${before.image_name}/image_id`)).toBe(before.image_id);
  });

  test("another region's image id does not exist here", async () => {
    const foreign = await parameter(`${AL2023}/recommended/image_id`, new SSM({ ...config, region: 'us-east-1' }));
    expect(await refusal(ec2.describeImages({ ImageIds: [foreign] }))).toMatch(/^InvalidAMIID.NotFound/);
  });

  test('GetParameters names what is missing, and takes ten names', async () => {
    const al2 = (version) => `/aws/service/eks/optimized-ami/${version}/amazon-linux-2/recommended/image_id`;
    const reply = await ssm.getParameters({ Names: [al2('1.32'), al2('1.33')] });
    expect(reply).toMatchObject({ Parameters: [{ Name: al2('1.32') }], InvalidParameters: [al2('1.33')] });
    const Names = Array.from({ length: 11 }, (_, index) => al2(index));
    expect(await refusal(ssm.getParameters({ Names }))).toMatch(/^ValidationException/);
  });
});

describe('control routes', () => {
  test('throttle only the matching calls, and log each', async () => {
    const [group, other] = [await createGroup(), await createGroup()];
    const scope = { action: 'DescribeAutoScalingGroups', match: group.name.AutoScalingGroupName };
    await sandbox.throttle({ ...scope, times: 1 });
    expect(await refusal(other.read())).toBe('accepted');
    expect(await refusal(group.read())).toBe('Throttling: Rate exceeded');
    expect(await refusal(group.read())).toBe('accepted');
    expect((await sandbox.calls(scope)).map((call) => call.status)).toEqual([400, 200]);
  });

  test('fail launches, and keep instances Pending and Terminating', async () => {
    const group = await createGroup({ DesiredCapacity: 1 });
    const match = group.name.AutoScalingGroupName;
    await sandbox.failLaunches({ match, failing: true });
    await sandbox.setInstanceDelay({ match, ms: 600_000 });
    await terminate((await group.each('InstanceId'))[0], false);
    expect((await autoScaling.describeScalingActivities(group.name)).Activities[0].StatusCode).toBe('Failed');
    await sandbox.failLaunches({ match, failing: false });
    expect(await group.each('LifecycleState')).toEqual(['Terminating', 'Pending']);
  });

  test('log the role behind a session', async () => {
    const RoleName = randomUUID();
    const { Role } = await new IAM(config).createRole({ RoleName, Path: '/ci/', AssumeRolePolicyDocument: '{}' });
    const { Credentials } = await new STS(config).assumeRole({ RoleArn: Role.Arn, RoleSessionName: 'run' });
    const credentials = { accessKeyId: Credentials.AccessKeyId, secretAccessKey: Credentials.SecretAccessKey };
    await new EC2({ ...config, credentials }).describeLaunchTemplates({});
    const [{ caller }] = await sandbox.calls({ service: 'ec2', match: Credentials.AccessKeyId });
    expect(caller).toMatchObject({
      principalArn: Role.Arn,
      arn: expect.stringContaining(`assumed-role/${RoleName}/run`),
    });
  });
});
