// Reads and arranges the sandbox's account through the SDK, so that tests don't judge eksmith by its own readers.
import { AutoScaling } from '@aws-sdk/client-auto-scaling';
import { EC2 } from '@aws-sdk/client-ec2';
import { EKS } from '@aws-sdk/client-eks';
import { IAM } from '@aws-sdk/client-iam';
import { inject } from 'vitest';
import { control } from '../../sandbox/aws/control.ts';
import { eksControl } from '../../sandbox/aws/eks/control.ts';

export const env = inject('sandboxEnv');
// Library calls made by a test read the same variables as the CLI.
Object.assign(process.env, env, { AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED: 'true', GOGC: '400' });

export const sandbox = { aws: control(env.AWS_ENDPOINT_URL), eks: eksControl(env.AWS_ENDPOINT_URL) };

export function clients(region = 'us-east-1') {
  const config = { region, endpoint: env.AWS_ENDPOINT_URL };
  return { ec2: new EC2(config), eks: new EKS(config), autoScaling: new AutoScaling(config), iam: new IAM(config) };
}

export function tagsOf(resource: { Tags?: { Key?: string; Value?: string }[] }): Record<string, string> {
  return Object.fromEntries((resource.Tags ?? []).map(({ Key, Value }) => [Key, Value]));
}

/** A VPC with a subnet in each of three zones, as the `network` of a file. */
export async function createNetwork(region = 'us-east-1') {
  const { ec2 } = clients(region);
  const vpcId = (await ec2.createVpc({ CidrBlock: '10.0.0.0/16' })).Vpc.VpcId;
  const subnetIds: string[] = [];
  for (const [index, letter] of ['a', 'b', 'c'].entries()) {
    const input = { VpcId: vpcId, CidrBlock: `10.0.${index * 16}.0/20`, AvailabilityZone: region + letter };
    subnetIds.push((await ec2.createSubnet(input)).Subnet.SubnetId);
  }
  return { vpcId, subnetIds };
}

/** A cluster's Auto Scaling groups, those behind managed groups too. */
export async function scalingGroupsOf(cluster: string, region?: string) {
  const Filters = [{ Name: 'tag-key', Values: [`kubernetes.io/cluster/${cluster}`] }];
  return (await clients(region).autoScaling.describeAutoScalingGroups({ Filters, MaxRecords: 100 })).AutoScalingGroups;
}

/** Frees a cluster's processes, in far less time than a destroy. */
export async function removeCluster(name: string, region?: string) {
  const { eks, autoScaling } = clients(region);
  if (!(await eks.describeCluster({ name }).catch(() => undefined))) return;
  for (const nodegroupName of (await eks.listNodegroups({ clusterName: name })).nodegroups) {
    await eks.deleteNodegroup({ clusterName: name, nodegroupName });
    await eks.describeNodegroup({ clusterName: name, nodegroupName }).catch(() => undefined);
  }
  for (const { AutoScalingGroupName } of await scalingGroupsOf(name, region)) {
    await autoScaling.deleteAutoScalingGroup({ AutoScalingGroupName, ForceDelete: true }).catch(() => undefined);
  }
  await eks.deleteCluster({ name }).catch(() => undefined);
}
