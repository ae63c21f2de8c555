import type { EventEmitter } from 'node:events';
import type {
  AutoScalingGroup,
  CreateAutoScalingGroupType,
  Tag as GroupTag,
  UpdateAutoScalingGroupType,
} from '@aws-sdk/client-auto-scaling';
import type { EC2, LaunchTemplate, RequestLaunchTemplateData } from '@aws-sdk/client-ec2';
import type { IAM } from '@aws-sdk/client-iam';
import type { Caller, Handler } from './protocol.ts';

export type Tags = Record<string, string>;

/** An EC2 instance. `state` and `tags` are live. */
export interface Instance {
  id: string;
  region: string;
  zone: string;
  subnetId: string;
  vpcId: string;
  type: string;
  spot: boolean;
  imageId: string;
  privateIp: string;
  privateDnsName: string;
  securityGroupIds: string[];
  /** Decoded; empty when there is none. */
  userData: string;
  /** As the template gave it: a name or an ARN. */
  instanceProfile?: string;
  /** The role in that profile at launch. */
  roleArn?: string;
  tags: Tags;
  groupName: string;
  template?: { id: string; name: string; version: number };
  launchConfigurationName?: string;
  launchTime: Date;
  state: 'running' | 'terminated';
}

/** Listeners run synchronously, inside the call that launched or terminated the instance. */
export type InstanceEvents = EventEmitter<{ launched: [instance: Instance]; terminated: [id: string] }>;

/**
 * Auto Scaling, with the API's own inputs and refusals. Once a call has resolved, the group has launched or
 * terminated whatever the change called for.
 */
export interface AutoScaling {
  create(input: CreateAutoScalingGroupType): Promise<void>;
  update(input: UpdateAutoScalingGroupType): Promise<void>;
  /** Terminates every instance, as ForceDelete does. */
  delete(name: string): void;
  describe(name: string): AutoScalingGroup | undefined;
  /** Oldest first; empty if there is no such group. */
  instances(name: string): Instance[];
  /** Without `decrement`, a replacement is launched. */
  terminate(instanceId: string, options: { decrement: boolean }): Promise<void>;
  /** Each tag names its group in `ResourceId`. */
  putTags(tags: GroupTag[]): void;
  deleteTags(tags: GroupTag[]): void;
  suspend(name: string, processes: string[]): void;
  resume(name: string, processes: string[]): Promise<void>;
}

export interface TemplateReference {
  id?: string;
  name?: string;
  /** A number, `$Latest` or `$Default`, which is also the default. */
  version?: string;
}

export interface TemplateVersion {
  id: string;
  name: string;
  version: number;
  /** `UserData` is in base64. */
  data: RequestLaunchTemplateData;
}

/** Every method throws EC2's own error for a template or version that does not exist. */
export interface LaunchTemplates {
  resolve(reference: TemplateReference): TemplateVersion;
  describe(reference: TemplateReference): LaunchTemplate;
  create(name: string, data: RequestLaunchTemplateData, tags?: Tags): TemplateVersion;
  addVersion(id: string, data: RequestLaunchTemplateData): TemplateVersion;
  delete(id: string): void;
}

export interface Image {
  id: string;
  name: string;
  family: 'al2023' | 'al2' | 'bottlerocket' | 'windows';
  /** EKS's name for the family, architecture and variant, such as `AL2023_ARM_64_STANDARD`. */
  amiType: string;
  architecture: 'x86_64' | 'arm64';
  /** The minor version, such as `1.35`. */
  kubernetesVersion: string;
  /** The patch version, such as `1.35.2`. */
  kubeletVersion: string;
  /** What EKS calls `releaseVersion`. */
  release: string;
  rootDevice: string;
  created: Date;
}

export interface Images {
  /** Oldest first; empty if AWS publishes no such image. */
  releases(amiType: string, kubernetesVersion: string): Image[];
  /** Undefined for a custom image. */
  byId(id: string): Image | undefined;
}

/** One region's services. The clients talk to moto, which holds VPCs, subnets, security groups and IAM. */
export interface Region {
  name: string;
  autoScaling: AutoScaling;
  launchTemplates: LaunchTemplates;
  images: Images;
  ec2: EC2;
  iam: IAM;
}

export interface Context {
  /** The front's own address. */
  url: string;
  region(name: string): Region;
  events: InstanceEvents;
  /** Who holds an access key. A key that STS or IAM did not issue belongs to the default user. */
  callerOf(accessKeyId: string, region: string): Promise<Caller>;
}

/** Answers `POST /_sandbox/NAME`: JSON in, JSON out. */
export type ControlRoutes = Record<string, (input: never) => unknown>;

export interface Service {
  handle: Handler;
  /** The operation that a request asks for, for the call log and for faults. */
  actionOf(request: Parameters<Handler>[0]): string | undefined;
  control: ControlRoutes;
  stop(): Promise<void>;
}
