// What is running in AWS, as settle sees it.
import type { Taint } from '../spec/group-schema.ts';
import type { Group } from '../spec/resolve.ts';
import type { Tags } from './input.ts';

export interface LiveCluster {
  arn: string;
  version: string;
  endpoint: string;
  /** Base64, as EKS gives it. */
  certificate: string;
  authenticationMode: 'CONFIG_MAP' | 'API_AND_CONFIG_MAP' | 'API';
}

export interface Capacity {
  min: number;
  max: number;
  desired: number;
}

export interface TemplateChoice {
  id: string;
  version: number;
}

/** An instance that is launching or running. Terminating ones and those in a warm pool are left out. */
export interface Instance {
  id: string;
  zone: string;
  type: string;
  /** In a managed group, EKS's own copy of the template. Unset on a launch configuration. */
  template?: TemplateChoice;
}

export interface LiveGroup {
  type: Group['type'];
  name: string;
  /** Unset while EKS has made no Auto Scaling group for a managed one. */
  autoScalingGroup?: string;
  key?: string;
  owner?: string;
  /** `updating`: EKS is busy with it. `failed`: it never came up. */
  status: 'active' | 'updating' | 'deleting' | 'failed';
  size: Capacity;
  zones: string[];
  instanceTypes: string[];
  /** Our template, as the group names it. */
  template?: TemplateChoice;
  /** The Auto Scaling group's tags, and those of them that new instances get. */
  tags: Tags;
  propagated: string[];
  suspended: string[];
  instances: Instance[];
  /** Only for a managed group. `ownTemplateVersion` is that of EKS's copy of the template. */
  managed?: { version: string; release: string; taints: Taint[]; roleArn: string; ownTemplateVersion?: number };
}

export interface TemplateVersion {
  /** All launch data but tags and user data, as comparable text. */
  data: string;
  userData: string;
  imageId?: string;
  tags: Tags;
  /** The instance profile and security groups. */
  uses: string[];
}

export interface Machine {
  imageId: string;
  profileArn?: string;
  /** By resource id: the instance, and the volumes and first interface that were launched with it. */
  tags: Map<string, Tags>;
}

export interface Details {
  /** By instance id. One that EC2 doesn't list yet is absent. */
  machines: Map<string, Machine>;
  templates: Map<string, Map<number, TemplateVersion>>;
  /** Image names, by id. */
  images: Map<string, string>;
}

export interface Live extends Details {
  /** One owner's groups. */
  groups: LiveGroup[];
  /** By instance id, if Kubernetes was asked: the lowest are given up first. */
  reluctance?: Map<string, number>;
}
