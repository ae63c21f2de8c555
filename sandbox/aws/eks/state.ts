import type {
  AccessEntry,
  Addon,
  AssociatedAccessPolicy,
  Cluster as ClusterDescription,
  FargateProfile,
  Nodegroup,
  OidcIdentityProviderConfig,
  PodIdentityAssociation,
  Update,
} from '@aws-sdk/client-eks';
import type { AwsAuth, ControlPlane } from '../../kubernetes/types.ts';
import type { Image, Instance, Region, TemplateVersion } from '../context.ts';
import { ACCOUNT, partitionOf } from '../protocol.ts';
import type { NewNodes, Timeouts } from './control.ts';
import type { Bootstrap } from './user-data.ts';

/** What a managed group's nodes run. */
export interface Revision {
  /** The user's launch template. */
  source?: TemplateVersion;
  /** Undefined when the template names its own image. */
  image?: Image;
  imageId: string;
  version: string;
}

export interface Group {
  name: string;
  description: Nodegroup & { nodeRole: string; subnets: string[] };
  /** The name of its Auto Scaling group. */
  scalingGroup: string;
  /** The name of both the launch template and the instance profile that EKS makes for it. */
  derivedName: string;
  current: Revision;
  /** By version of the derived launch template. */
  revisions: Map<number, Revision>;
  updates: Update[];
  deleted: AbortController;
}

/** An instance that is trying to be a node of the cluster. */
export interface Member {
  instance: Instance;
  bootstrap: Bootstrap;
  group?: Group;
  kubeletVersion: string;
  health: NewNodes | 'dead';
  /** What the control plane was last told. Undefined until the node has registered. */
  reported?: 'ready' | 'not-ready' | 'dead';
}

export interface Entry {
  description: AccessEntry;
  policies: Map<string, AssociatedAccessPolicy>;
}

export interface Cluster {
  name: string;
  region: Region;
  description: ClusterDescription & { version: string };
  plane: ControlPlane;
  /** The principal that made the cluster, unless it declined administrator access. */
  creatorArn?: string;
  /** The version before the last upgrade. */
  previousVersion?: string;
  hasCni: boolean;
  awsAuth?: AwsAuth;
  updates: Update[];
  groups: Map<string, Group>;
  /** By instance id. */
  members: Map<string, Member>;
  entries: Map<string, Entry>;
  addons: Map<string, { description: Addon; updates: Update[] }>;
  podIdentities: Map<string, PodIdentityAssociation>;
  fargateProfiles: Map<string, FargateProfile>;
  identityProviders: Map<string, OidcIdentityProviderConfig>;
  /** Earlier answers, by operation and client request token. */
  replies: Map<string, unknown>;
  newNodes: NewNodes;
  timeouts: Timeouts;
  /** The adjustable quota of managed groups. */
  groupQuota: number;
  /** The tail of the changes on their way to the control plane. */
  pending: Promise<unknown>;
}

/** By ARN. */
export type Clusters = Map<string, Cluster>;

export function arnOf(region: string, resource: string): string {
  return `arn:${partitionOf(region)}:eks:${region}:${ACCOUNT}:${resource}`;
}

/** Runs a change to the control plane after those before it. */
export function inOrder(cluster: Cluster, change: () => Promise<void>): Promise<void> {
  const done = cluster.pending.then(change);
  cluster.pending = done.catch(() => {});
  return done;
}
