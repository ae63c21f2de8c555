import type { RequestLaunchTemplateData } from '@aws-sdk/client-ec2';
import {
  AMITypes,
  type CreateNodegroupRequest,
  type LaunchTemplateSpecification,
  type NodegroupScalingConfig,
} from '@aws-sdk/client-eks';
import type { Image, TemplateVersion } from '../context.ts';
import { AwsError } from '../protocol.ts';
import { check, invalidParameter } from './errors.ts';
import { architectureOf, TAINT_EFFECTS } from './nodes.ts';
import type { Cluster, Revision } from './state.ts';
import { mimeParts, parseUserData } from './user-data.ts';

const NAME = /^[A-Za-z0-9]([\w.-]*[A-Za-z0-9])?$/;

function isKey(key: string): boolean {
  const [name = '', prefix = 'a', extra] = key.split('/').reverse();
  return key.length <= 63 && NAME.test(name) && /^[a-z0-9]([a-z0-9.-]*[a-z0-9])?$/.test(prefix) && !extra;
}

export function checkSizes({ minSize = -1, maxSize = 0, desiredSize = -1 }: NodegroupScalingConfig): void {
  check(minSize >= 0 && desiredSize >= 0 && maxSize >= 1, 'minSize and desiredSize must be at least 0, and maxSize 1.');
  check(minSize <= desiredSize, `Minimum capacity ${minSize} can't be greater than desired size ${desiredSize}`);
  check(desiredSize <= maxSize, `Desired capacity ${desiredSize} can't be greater than max size ${maxSize}`);
  check(maxSize <= 450, `maxSize ${maxSize} is over the limit of 450 nodes for a node group.`);
}

type Settings = Pick<CreateNodegroupRequest, 'labels' | 'taints' | 'updateConfig' | 'nodeRepairConfig'>;

/** The settings that UpdateNodegroupConfig can change too. */
export function checkSettings({ labels = {}, taints = [], updateConfig, nodeRepairConfig: repair }: Settings): void {
  for (const [key, value] of Object.entries(labels)) {
    check(isKey(key) && value.length <= 63 && NAME.test(value), `The label is not valid: ${key}=${value}`);
    check(!/^(kubernetes\.io|k8s\.io|eks\.amazonaws\.com)\//.test(key), `The label ${key} has a reserved prefix.`);
  }
  check(taints.length <= 50, 'A node group can have at most 50 taints.');
  for (const { key = '', value, effect = '' } of taints) {
    const valid = isKey(key) && (!value || (value.length <= 63 && NAME.test(value))) && effect in TAINT_EFFECTS;
    check(valid, `The taint is not valid: ${key}=${value ?? ''}:${effect}`);
  }
  const limits = [updateConfig?.maxUnavailable, updateConfig?.maxUnavailablePercentage].filter((n) => n !== undefined);
  check(
    limits.length <= 1 && limits.every((limit) => limit >= 1 && limit <= 100),
    'Only one of maxUnavailable and maxUnavailablePercentage can be given, between 1 and 100.',
  );
  check(
    !(repair?.maxParallelNodesRepairedCount && repair.maxParallelNodesRepairedPercentage) &&
      !(repair?.maxUnhealthyNodeThresholdCount && repair.maxUnhealthyNodeThresholdPercentage),
    'A node repair limit is a count or a percentage, not both.',
  );
}

export function securityGroupsIn(data: RequestLaunchTemplateData = {}): string[] {
  return [...(data.SecurityGroupIds ?? []), ...(data.NetworkInterfaces ?? []).flatMap(({ Groups = [] }) => Groups)];
}

function checkTemplateData(data: RequestLaunchTemplateData): void {
  const interfaces = data.NetworkInterfaces ?? [];
  const forbidden = {
    'an instance profile': data.IamInstanceProfile?.Arn ?? data.IamInstanceProfile?.Name,
    'a subnet': interfaces.some(({ SubnetId }) => SubnetId),
    'Spot options': data.InstanceMarketOptions?.MarketType === 'spot',
    hibernation: data.HibernationOptions?.Configured,
    'a shutdown behavior': data.InstanceInitiatedShutdownBehavior,
    'security groups for both the instance and an interface':
      data.SecurityGroupIds?.length && interfaces.some(({ Groups }) => Groups?.length),
  };
  for (const [what, present] of Object.entries(forbidden)) {
    check(!present, `The launch template of a managed node group cannot specify ${what}.`);
  }
}

export function findTemplate(cluster: Cluster, reference: LaunchTemplateSpecification): TemplateVersion {
  check(!reference.id !== !reference.name, 'Either provide launch template ID or launch template name in the request.');
  try {
    const template = cluster.region.launchTemplates.resolve(reference);
    checkTemplateData(template.data);
    return template;
  } catch (error) {
    throw error instanceof AwsError ? invalidParameter(error.message) : error;
  }
}

/** EKS merges its own bootstrap into the template's user data, so that has to be in the image's format. */
function checkMergeable(image: Image, encoded: string | undefined): void {
  const text = Buffer.from(encoded ?? '', 'base64').toString();
  if (text === '' || image.family === 'windows') return;
  if (image.family === 'bottlerocket') {
    check(parseUserData(text)?.family === 'bottlerocket', 'User data was not in the TOML format.');
  } else check(mimeParts(text), 'User data was not in the MIME multipart format.');
}

export interface RevisionRequest {
  source?: TemplateVersion;
  amiType?: string;
  instanceTypes?: string[];
  version?: string;
  releaseVersion?: string;
}

/** What is left out means the cluster's Kubernetes version, and the newest release for the version. */
export function resolveRevision(cluster: Cluster, request: RevisionRequest): Revision {
  const { source, releaseVersion, instanceTypes = [] } = request;
  const version = request.version ?? cluster.description.version;
  check(
    !source?.data.InstanceType || instanceTypes.length === 0,
    'Cannot specify instance types in both the launch template and the node group.',
  );
  if (source?.data.ImageId) {
    check(
      !request.version && !releaseVersion && (request.amiType ?? 'CUSTOM') === 'CUSTOM',
      'You cannot specify amiType, version or releaseVersion when the launch template has an image ID.',
    );
    return { source, imageId: source.data.ImageId, version };
  }
  const amiType = request.amiType ?? AMITypes.AL2023_x86_64_STANDARD;
  check(amiType !== 'CUSTOM', 'The AMI type CUSTOM needs a launch template with an image ID.');
  const releases = cluster.region.images.releases(amiType, version);
  check(releases.length > 0, `AMI Type ${amiType} is not supported for Kubernetes version ${version}`);
  const image = releaseVersion ? releases.find(({ release }) => release === releaseVersion) : releases.at(-1);
  check(image, `Requested release version ${releaseVersion} is not valid for Kubernetes version ${version}.`);
  for (const type of instanceTypesOf(instanceTypes, source)) {
    check(
      architectureOf(type) === image.architecture,
      `[${type}] is not a valid instance type for requested amiType ${amiType}`,
    );
  }
  checkMergeable(image, source?.data.UserData);
  return { source, image, imageId: image.id, version };
}

export function instanceTypesOf(listed: string[] | undefined, source: TemplateVersion | undefined): string[] {
  return listed?.length ? listed : [source?.data.InstanceType ?? 't3.medium'];
}

export function checkCreation(cluster: Cluster, input: CreateNodegroupRequest): void {
  const { version, launchTemplate, instanceTypes = [], capacityType = 'ON_DEMAND' } = input;
  check(
    !version || version === cluster.description.version,
    `Nodegroup Kubernetes version should be equal to Cluster kubernetes version ${cluster.description.version}`,
  );
  check(!launchTemplate || !input.diskSize, 'Disk size must be specified within the launch template.');
  check(!launchTemplate || !input.remoteAccess, 'Remote access configuration cannot be used with a launch template.');
  check(instanceTypes.length <= 20, 'A node group can have at most 20 instance types.');
  check(['ON_DEMAND', 'SPOT', 'CAPACITY_BLOCK'].includes(capacityType), `Unknown capacity type ${capacityType}`);
  checkSettings(input);
}
