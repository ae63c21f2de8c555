import type { ControlPlane, PodTimes } from '../../kubernetes/types.ts';
import { control } from '../control.ts';

/** What becomes of new instances: Ready nodes, nodes that stay NotReady, or no nodes at all. */
export type NewNodes = 'ready' | 'not-ready' | 'absent';

export interface Timeouts {
  /** How long a managed update waits for one node to drain. 15 minutes on AWS, 60 seconds here. */
  drainMs: number;
  /** How long a managed group waits for its new nodes to be Ready. 20 seconds here. */
  joinMs: number;
}

export interface NodeState {
  name: string;
  instanceId: string;
  /** The Auto Scaling group. */
  scalingGroup: string;
  nodegroup?: string;
  registered: boolean;
  ready: boolean;
}

/** What tests can ask of one cluster. `region` is needed only when several regions have a cluster of that name. */
export type EksRoutes = {
  [Name in keyof ClusterControls]: (
    input: { cluster: string; region?: string } & ClusterControls[Name]['input'],
  ) => Promise<ClusterControls[Name]['output']>;
};

interface Route<Input, Output = void> {
  input: Input;
  output: Output;
}

interface ClusterControls {
  /** Full access to Kubernetes, which no fault touches. */
  adminAccess: Route<object, ControlPlane['admin']>;
  /** The instances that are trying to be nodes. It does not start the control plane. */
  listNodes: Route<object, NodeState[]>;
  /** Applies to instances launched from now on. Those launched meanwhile stay broken until `reviveNodes`. */
  setNewNodes: Route<{ state: NewNodes }>;
  /** Stops the kubelet of a node, given by its name or instance id. The instance keeps running. */
  killNode: Route<{ node: string }>;
  /** Mends every killed or broken node. */
  reviveNodes: Route<object>;
  setPodTimes: Route<Partial<PodTimes>>;
  setReachable: Route<{ reachable: boolean }>;
  setTimeouts: Route<Partial<Timeouts>>;
  /** Raises the quota of 30 managed groups, as a request to AWS would. */
  setGroupQuota: Route<{ groups: number }>;
  /** Adds a node role to aws-auth, as the owner of self-managed nodes would. */
  mapNodeRole: Route<{ roleArn: string }>;
}

/** A client for the EKS control routes of the sandbox whose `AWS_ENDPOINT_URL` is `url`. */
export function eksControl(url: string): EksRoutes {
  return control(url) as unknown as EksRoutes;
}
