import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { tagsOf } from '../support/account.ts';
import { Deployment } from '../support/deployment.ts';

const SCRIPT = '#!/bin/bash\necho "${HOME}" \'%{ if x }\' $${y} > /etc/motd # costs 5$\n';

const MAIN = `
provider "aws" {
  region = "us-east-1"
  default_tags {
    tags = { team = "platform", source = "provider", only = "default" }
  }
}
resource "aws_vpc" "main" { cidr_block = "10.1.0.0/16" }
resource "aws_subnet" "nodes" {
  count             = 2
  vpc_id            = aws_vpc.main.id
  cidr_block        = cidrsubnet(aws_vpc.main.cidr_block, 4, count.index)
  availability_zone = ["us-east-1a", "us-east-1b"][count.index]
}
resource "aws_security_group" "extra" { vpc_id = aws_vpc.main.id }
resource "aws_iam_policy" "extra" {
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }] })
}
output "api" { value = local.eksmith.cluster_endpoint }
`;

describe.each(['tofu', 'terraform'])('a cluster beside other Terraform, on %s', (engine) => {
  let cluster: Deployment;

  beforeAll(async () => {
    cluster = await Deployment.write('beside', {
      network: { vpcId: { $ref: 'aws_vpc.main.id' }, subnetIds: { $ref: 'aws_subnet.nodes[*].id' } },
      tags: { team: 'platform', source: 'cluster', vpc: { $ref: 'aws_vpc.main.id' } },
      nodeRole: { policies: [{ $ref: 'aws_iam_policy.extra.arn' }] },
      nodeDefaults: {
        instanceTypes: ['m7g.large'],
        size: 1,
        securityGroupIds: [{ $ref: 'aws_security_group.extra.id' }],
      },
      nodeGroups: {
        first: { bootScript: SCRIPT },
        middle: { size: 0 },
        third: { type: 'self-managed', bootScript: SCRIPT, tags: { source: 'group' } },
      },
    });
    cluster.save({ 'main.tf': MAIN });
    await cluster.apply('--engine', engine);
  });
  afterAll(() => cluster.remove());

  test('applies in one run with the subnets and policies that it refers to, and then plans nothing', async () => {
    const { stdout } = await cluster.succeed(engine, 'output', '-json');
    const outputs = JSON.parse(stdout);
    expect(outputs.api.value).toBe(outputs.cluster_endpoint.value);
    const RoleName = outputs.eks_managed_node_groups.value.first.iam_role_name;
    const { AttachedPolicies } = await cluster.aws.iam.listAttachedRolePolicies({ RoleName });
    expect(AttachedPolicies.filter(({ PolicyArn }) => !PolicyArn.includes(':aws:policy/'))).toHaveLength(1);
    await cluster.expectEmptyPlan('--engine', engine);
  });

  test.each([
    ['first', 'cluster'],
    ['third', 'group'],
  ])("tags %s's Auto Scaling group, instances and volumes, with one precedence", async (key, source) => {
    const [instance] = await cluster.instances(key);
    const VolumeIds = instance.BlockDeviceMappings.map(({ Ebs }) => Ebs.VolumeId);
    const { Volumes } = await cluster.aws.ec2.describeVolumes({ VolumeIds });
    for (const resource of [(await cluster.groups())[key], instance, ...Volumes]) {
      expect(tagsOf(resource)).toMatchObject({ team: 'platform', only: 'default', source, vpc: instance.VpcId });
    }
  });

  test.each(['first', 'third'])("passes %s's boot script on byte for byte", async (key) => {
    const { LaunchTemplateId } = (await cluster.groups())[key].Instances[0].LaunchTemplate;
    const { LaunchTemplateVersions } = await cluster.aws.ec2.describeLaunchTemplateVersions({ LaunchTemplateId });
    expect(atob(LaunchTemplateVersions[0].LaunchTemplateData.UserData)).toContain(`\n\n${SCRIPT}\n--`);
  });

  test('leaves the other groups untouched when the middle one goes', async () => {
    delete cluster.file.nodeGroups.middle;
    const { resources } = await cluster.json('plan', '--engine', engine);
    const inAws = resources.filter(({ address }) => address.startsWith('aws_'));
    expect(inAws.map(({ action, address }) => `${action} ${address}`).sort()).toEqual([
      'delete aws_eks_node_group.eksmith_middle',
      'delete aws_launch_template.eksmith_middle',
    ]);
  });
});
