import type { MixedInstancesPolicy } from '@aws-sdk/client-auto-scaling';
import type { _InstanceType, RequestLaunchTemplateData } from '@aws-sdk/client-ec2';
import type { NodegroupScalingConfig } from '@aws-sdk/client-eks';
import { instanceTypesOf, securityGroupsIn } from './nodegroup-rules.ts';
import { nameIn } from './references.ts';
import type { Cluster, Group, Revision } from './state.ts';

export function isSameRevision(left: Revision | undefined, right: Revision): boolean {
  return left?.imageId === right.imageId && left.source?.version === right.source?.version;
}

function ownerTags(cluster: Cluster, group: Group): Record<string, string> {
  return { 'eks:cluster-name': cluster.name, 'eks:nodegroup-name': group.name };
}

function derivedData(cluster: Cluster, group: Group, { source, image, imageId }: Revision): RequestLaunchTemplateData {
  const { diskSize, instanceTypes } = group.description;
  const data = structuredClone(source?.data) ?? {
    BlockDeviceMappings: [
      {
        DeviceName: image?.family === 'bottlerocket' ? '/dev/xvdb' : image?.rootDevice,
        Ebs: { VolumeSize: diskSize, VolumeType: 'gp3', DeleteOnTermination: true },
      },
    ],
    MetadataOptions: { HttpPutResponseHopLimit: 2 },
  };
  if (securityGroupsIn(data).length === 0) {
    const groups = [cluster.description.resourcesVpcConfig?.clusterSecurityGroupId ?? ''];
    const [primary] = data.NetworkInterfaces ?? [];
    if (primary) primary.Groups = groups;
    else data.SecurityGroupIds = groups;
  }
  return {
    ...data,
    ImageId: imageId,
    InstanceType: instanceTypesOf(instanceTypes, source)[0] as _InstanceType,
    IamInstanceProfile: { Name: group.derivedName },
  };
}

/** The version of EKS's own launch template that launches this revision, which is made if there is none. */
function derivedVersion(cluster: Cluster, group: Group, revision: Revision): number {
  const known = [...group.revisions].find(([, each]) => isSameRevision(each, revision));
  if (known) return known[0];
  const templates = cluster.region.launchTemplates;
  const data = derivedData(cluster, group, revision);
  const { version } =
    group.revisions.size === 0
      ? templates.create(group.derivedName, data, ownerTags(cluster, group))
      : templates.addVersion(templates.resolve({ name: group.derivedName }).id, data);
  group.revisions.set(version, revision);
  return version;
}

function policyFor(cluster: Cluster, group: Group, revision: Revision): MixedInstancesPolicy {
  const { instanceTypes, capacityType } = group.description;
  const Version = String(derivedVersion(cluster, group, revision));
  return {
    LaunchTemplate: {
      LaunchTemplateSpecification: { LaunchTemplateName: group.derivedName, Version },
      Overrides: instanceTypesOf(instanceTypes, revision.source).map((InstanceType) => ({ InstanceType })),
    },
    InstancesDistribution: {
      OnDemandAllocationStrategy: 'prioritized',
      OnDemandBaseCapacity: 0,
      OnDemandPercentageAboveBaseCapacity: capacityType === 'SPOT' ? 0 : 100,
      SpotAllocationStrategy: 'price-capacity-optimized',
    },
  };
}

/** Makes the instance profile, launch template and Auto Scaling group behind a managed group. */
export async function createBacking(cluster: Cluster, group: Group): Promise<void> {
  const { iam, autoScaling } = cluster.region;
  const { nodeRole, subnets, scalingConfig, capacityType } = group.description;
  await iam.createInstanceProfile({ InstanceProfileName: group.derivedName });
  await iam.addRoleToInstanceProfile({ InstanceProfileName: group.derivedName, RoleName: nameIn(nodeRole) });
  const tags = {
    ...ownerTags(cluster, group),
    'k8s.io/cluster-autoscaler/enabled': 'true',
    [`k8s.io/cluster-autoscaler/${cluster.name}`]: 'owned',
    [`kubernetes.io/cluster/${cluster.name}`]: 'owned',
  };
  await autoScaling.create({
    AutoScalingGroupName: group.scalingGroup,
    MixedInstancesPolicy: policyFor(cluster, group, group.current),
    MinSize: scalingConfig?.minSize,
    MaxSize: scalingConfig?.maxSize,
    DesiredCapacity: scalingConfig?.desiredSize,
    VPCZoneIdentifier: subnets.join(','),
    CapacityRebalance: capacityType === 'SPOT',
    TerminationPolicies: ['AllocationStrategy', 'OldestLaunchTemplate', 'OldestInstance'],
    Tags: Object.entries(tags).map(([Key, Value]) => ({ Key, Value, PropagateAtLaunch: true })),
  });
}

export async function deleteBacking(cluster: Cluster, group: Group): Promise<void> {
  const { iam, autoScaling, launchTemplates } = cluster.region;
  if (autoScaling.describe(group.scalingGroup)) autoScaling.delete(group.scalingGroup);
  if (group.revisions.size > 0) launchTemplates.delete(launchTemplates.resolve({ name: group.derivedName }).id);
  const InstanceProfileName = group.derivedName;
  const { InstanceProfile } = await iam.getInstanceProfile({ InstanceProfileName });
  for (const { RoleName } of InstanceProfile?.Roles ?? []) {
    await iam.removeRoleFromInstanceProfile({ InstanceProfileName, RoleName });
  }
  await iam.deleteInstanceProfile({ InstanceProfileName });
}

/** From now on, new instances run this revision. */
export function launchFrom(cluster: Cluster, group: Group, revision: Revision): Promise<void> {
  const MixedInstancesPolicy = policyFor(cluster, group, revision);
  return cluster.region.autoScaling.update({ AutoScalingGroupName: group.scalingGroup, MixedInstancesPolicy });
}

export type Sizes = Required<NodegroupScalingConfig>;

/** The Auto Scaling group's sizes, whoever last set them. */
export function liveSizes(cluster: Cluster, group: Group): Sizes {
  const live = cluster.region.autoScaling.describe(group.scalingGroup);
  const stored = group.description.scalingConfig;
  return {
    minSize: live?.MinSize ?? stored?.minSize ?? 0,
    maxSize: live?.MaxSize ?? stored?.maxSize ?? 0,
    desiredSize: live?.DesiredCapacity ?? stored?.desiredSize ?? 0,
  };
}

export function resize(cluster: Cluster, group: Group, sizes: NodegroupScalingConfig): Promise<void> {
  return cluster.region.autoScaling.update({
    AutoScalingGroupName: group.scalingGroup,
    MinSize: sizes.minSize,
    MaxSize: sizes.maxSize,
    DesiredCapacity: sizes.desiredSize,
  });
}
