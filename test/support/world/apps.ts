import type { Budget, Labels, Pod } from '../../../src/settle/kubernetes.ts';

export interface AppSpec {
  name: string;
  /** Default: 1. A DaemonSet has one on each node. */
  replicas?: number;
  /** Default: `apps/ReplicaSet`. Nothing makes a `bare` pod again. */
  kind?: string;
  /** Each budget's `maxUnavailable`. */
  budgets?: number[];
  selector?: Labels;
  /** Taint keys. An empty one tolerates everything. */
  tolerates?: string[];
  cpu?: number;
  /** Gives each replica a volume, in these zones in turn. */
  volumeZones?: string[];
  startMs?: number;
  stopMs?: number;
  /** Its new pods never become Ready. */
  crashing?: boolean;
  /** Its controller makes no new pods. */
  stalled?: boolean;
  /** Its pods name this node, and so bypass the scheduler. */
  nodeName?: string;
  pod?: Partial<Pod>;
}

/** A workload, and what it has been through. */
export class App {
  readonly spec: AppSpec;
  readonly pods = new Set<string>();
  readonly pending = new Set<string>();
  /** As the disruption controller last counted them. */
  budgets: Budget[] = [];
  serving = 0;
  lowest = 0;
  /** For each replica: how often it was evicted. */
  readonly evictions: number[];
  readonly #demands: Pod['demands'];

  constructor(spec: AppSpec) {
    const { selector = {}, tolerates = [], cpu = 100, replicas = 1 } = spec;
    this.spec = spec;
    this.evictions = Array(replicas).fill(0);
    this.#demands = {
      nodes: [[Object.entries(selector).map(([key, value]) => ({ key, operator: 'In', values: [value] }))]],
      tolerations: tolerates.map((key) => ({ key, operator: 'Exists' })),
      requests: { cpu, memory: 0, pods: 1 },
    };
  }

  get replicas(): number {
    return this.evictions.length;
  }

  get kind(): string {
    return this.spec.kind ?? 'apps/ReplicaSet';
  }

  zoneOf(replica: number): string | undefined {
    return this.spec.volumeZones?.[replica % this.spec.volumeZones.length];
  }

  newPod(uid: string, replica: number, created: number): Pod {
    const { name, volumeZones, pod } = this.spec;
    return {
      uid,
      namespace: 'default',
      name: `${name}-${replica}`,
      labels: { app: name },
      owner: this.kind === 'bare' ? undefined : { uid: name, kind: this.kind, name },
      phase: 'pending',
      ready: false,
      created,
      mirror: false,
      nodeCritical: false,
      scratch: false,
      claims: volumeZones ? [`default/${name}-${replica}`] : [],
      demands: this.#demands,
      ...pod,
    };
  }

  countBudgets(): Budget[] {
    const { name, budgets = [] } = this.spec;
    return budgets.map((unavailable, index) => ({
      namespace: 'default',
      name: index > 0 ? `${name}-${index}` : name,
      selector: [{ key: 'app', operator: 'In', values: [name] }],
      counted: true,
      allowed: Math.max(0, this.serving - (this.replicas - unavailable)),
      healthy: this.serving,
      needed: this.replicas - unavailable,
      expected: this.replicas,
    }));
  }
}
