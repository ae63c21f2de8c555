// Kubernetes, as settle sees it.
import type { NodeTaint, Toleration } from '../spec/taints.ts';

export type { NodeTaint, Toleration };

export type Labels = Record<string, string>;

export interface Requirement {
  key: string;
  operator: string;
  values?: string[];
}

/** Any one of the lists must hold in full. */
export type Alternatives = Requirement[][];

export interface Resources {
  cpu: number;
  memory: number;
  pods: number;
}

export interface Node {
  name: string;
  /** Its resourceVersion. */
  version: string;
  instanceId?: string;
  /** `silent`: its kubelet has stopped reporting. */
  health: 'ready' | 'not-ready' | 'silent';
  unschedulable: boolean;
  labels: Labels;
  annotations: Labels;
  taints: NodeTaint[];
  allocatable: Resources;
}

/** Pods with equal demands may share one of these. */
export interface Demands {
  /** Its node selector and required node affinity. Each must hold. */
  nodes: Alternatives[];
  tolerations: Toleration[];
  requests: Resources;
}

export interface Pod {
  uid: string;
  namespace: string;
  name: string;
  node?: string;
  labels: Labels;
  /** Its controller. `kind` has the API group, as in `apps/DaemonSet`. */
  owner?: { uid: string; kind: string; name: string };
  phase: 'pending' | 'running' | 'finished';
  ready: boolean;
  created: number;
  /** When its grace period ends, once it is terminating. */
  deadline?: number;
  mirror: boolean;
  nodeCritical: boolean;
  /** Whether it has an emptyDir volume on disk. */
  scratch: boolean;
  /** Its persistent volume claims, as `namespace/name`. */
  claims: string[];
  demands: Demands;
}

export interface Budget {
  namespace: string;
  name: string;
  /** Empty selects every pod in the namespace, and unset selects none. */
  selector?: Requirement[];
  /** Whether the numbers below reflect its latest edit. */
  counted: boolean;
  allowed: number;
  healthy: number;
  needed: number;
  expected: number;
}

/** A ReplicaSet, StatefulSet or DaemonSet. */
export interface Controller {
  replicas?: number;
}

export interface Volume {
  name: string;
  claim?: string;
  nodes?: Alternatives;
}

export interface Attachment {
  node: string;
  volume?: string;
}

export interface Objects {
  node: Node;
  pod: Pod;
  budget: Budget;
  controller: Controller;
  volume: Volume;
  attachment: Attachment;
}

/** `item` is unset for a deletion, and `previous` for a creation. */
export type Change = {
  [Kind in keyof Objects]: { kind: Kind; uid: string; item?: Objects[Kind]; previous?: Objects[Kind] };
}[keyof Objects];

/** A null removes a label or an annotation. */
export interface NodeEdit {
  unschedulable: boolean;
  taints: NodeTaint[];
  labels: Record<string, string | null>;
  annotations: Record<string, string | null>;
}

export interface Kubernetes {
  /** What a drain needs that we may not do. */
  missingRights(): Promise<string[]>;
  /** Reports every object, resolves, and then reports each change until closed. */
  follow(onChange: (change: Change) => void, onFailure: (error: unknown) => void): Promise<void>;
  /** These two ask the server, never a cache. */
  nodes(): Promise<Node[]>;
  podsOn(node: string): Promise<Pod[]>;
  /** Whether any Service takes traffic on node ports. */
  hasNodePorts(): Promise<boolean>;

  /** Applies `edit` to the node as it now is. A node that has gone is no error. */
  editNode(node: Node, edit: (current: Node) => NodeEdit | undefined): Promise<void>;
  /** Resolves to the server's reason for refusing, or to nothing if the pod is going or gone. */
  evict(pod: Pod): Promise<string | undefined>;
  deletePod(pod: Pod): Promise<void>;
  close(): Promise<void>;
}
