/** Who a bearer token belongs to, as the API server's webhook authenticator wants to know. */
export interface Identity {
  username: string;
  groups: string[];
}

/** Members of these groups hold the ClusterRole of the same name, across the cluster. */
export const ROLE_GROUPS = {
  'cluster-admin': 'sandbox:cluster-admin',
  admin: 'sandbox:admin',
  edit: 'sandbox:edit',
  view: 'sandbox:view',
} as const;

export interface Taint {
  key: string;
  value?: string;
  effect: 'NoSchedule' | 'PreferNoSchedule' | 'NoExecute';
}

export interface NodeOptions {
  name: string;
  /** For example `aws:///us-east-1a/i-0123456789abcdef0`. */
  providerId: string;
  /** Added to `kubernetes.io/hostname` and `kubernetes.io/os`, which every node has. */
  labels: Record<string, string>;
  taints: Taint[];
  /** For example `v1.34.3-eks-1234567`. */
  kubeletVersion: string;
  /** False for a node that registers and reports NotReady. */
  ready: boolean;
}

/** A change to a node. Labels and taints that it doesn't name stay, whoever set them. */
export interface NodeUpdate {
  /** Null removes a label. */
  labels?: Record<string, string | null>;
  /** Each replaces the taint with the same key and effect. */
  addTaints?: Taint[];
  removeTaints?: Pick<Taint, 'key' | 'effect'>[];
}

export interface DrainResult {
  /** `namespace/name` of each pod still on the node at the timeout. Empty when the drain finished. */
  remaining: string[];
}

/** How long pods take. The annotations `sandbox/start-ms` and `sandbox/stop-ms` override it for one pod. */
export interface PodTimes {
  startMs: number;
  stopMs: number;
}

/** The `data` of the ConfigMap kube-system/aws-auth: `mapRoles` and `mapUsers`, as YAML text. */
export type AwsAuth = Record<string, string>;

export interface ControlPlaneOptions {
  name: string;
  /** Called for each bearer token but the administrator's. The API server remembers a success for ten seconds. */
  authenticate(token: string): Promise<Identity | undefined>;
}

/**
 * One Kubernetes cluster. Its programs start at the first connection to either endpoint. Until then
 * nodes and aws-auth are only remembered, and a drain has nothing to do. No method here starts them.
 * A method that names an unknown node does nothing.
 */
export interface ControlPlane {
  /** `https://127.0.0.1:PORT`. */
  readonly endpoint: string;
  /** PEM text. EKS's `certificateAuthority.data` is this, in base64. */
  readonly ca: string;
  /** Full access for tests, through a second port that `setReachable` leaves open. */
  readonly admin: { endpoint: string; ca: string; token: string };

  addNode(node: NodeOptions): Promise<void>;
  updateNode(name: string, update: NodeUpdate): Promise<void>;
  /** The kubelet reports this readiness. A dead one comes back to life. */
  setReady(name: string, ready: boolean): Promise<void>;
  /** The kubelet goes silent: the node turns Unknown, and none of its pods starts or stops again. */
  killNode(name: string): Promise<void>;
  /** The instance is gone: its pods die at once, whatever their budgets say, and the Node goes. */
  removeNode(name: string): Promise<void>;
  /** Marks the node unschedulable, or with `false` schedulable again. */
  cordon(name: string, unschedulable?: boolean): Promise<void>;
  /** Cordons the node, then evicts all but DaemonSet and mirror pods, under their budgets. */
  drain(name: string, options: { timeoutMs: number; signal?: AbortSignal }): Promise<DrainResult>;

  readAwsAuth(): Promise<AwsAuth | undefined>;
  writeAwsAuth(data: AwsAuth): Promise<void>;
  /** Called after each change, by `writeAwsAuth` or through the API. Undefined means deleted. */
  onAwsAuthChange(listener: (data: AwsAuth | undefined) => void): void;

  setPodTimes(times: Partial<PodTimes>): void;
  /** While false, connections to `endpoint` are reset, open ones too. */
  setReachable(reachable: boolean): void;
  stop(): Promise<void>;
}

export type StartControlPlane = (options: ControlPlaneOptions) => Promise<ControlPlane>;
