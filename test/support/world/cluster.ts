// Kubernetes' controllers and kubelets.
import type { Budget, Node, Pod } from '../../../src/settle/kubernetes.ts';
import type { Clock } from '../../../src/settle/run-context.ts';
import { App, type AppSpec } from './apps.ts';
import { bears, type Host, Scheduler, ZONE } from './scheduler.ts';
import { Store } from './store.ts';

const DAEMON = 'apps/DaemonSet';
const CONTROLLER_MS = 500;
const GRACE_MS = 30_000;

export interface Resident {
  pod: Pod;
  app: App;
  replica: number;
}

function serves(pod: Pod | undefined): number {
  return pod?.ready && pod.deadline === undefined ? 1 : 0;
}

export class Cluster {
  readonly store: Store;
  /** By node name, which is the instance id. */
  readonly hosts = new Map<string, Host>();
  readonly pods = new Map<string, Resident>();
  readonly apps = new Map<string, App>();
  /** Pods that ended with no eviction: their machine stopped, or a taint threw them off. */
  readonly lost: string[] = [];
  detachMs = 10_000;
  readonly #clock: Clock;
  readonly #scheduler = new Scheduler();
  readonly #daemons: App[] = [];
  readonly #waiting = new Set<App>();
  readonly #soon = new Set<unknown>();
  #serial = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
    this.store = new Store(clock);
  }

  deploy(spec: AppSpec): App {
    const app = new App(spec);
    this.apps.set(spec.name, app);
    if (app.kind.startsWith('apps/'))
      this.store.put('controller', spec.name, { replicas: app.kind === DAEMON ? undefined : app.replicas });
    if (app.kind === DAEMON) {
      this.#daemons.push(app);
      for (const host of this.hosts.values()) this.create(app, 0, host);
      return app;
    }
    for (let replica = 0; replica < app.replicas; replica++) {
      const [name, zone] = [`${spec.name}-${replica}`, app.zoneOf(replica)];
      const nodes = zone && [[{ key: ZONE, operator: 'In', values: [zone] }]];
      if (nodes) this.store.put('volume', name, { name, claim: `default/${name}`, nodes });
      this.create(app, replica);
    }
    return app;
  }

  create(app: App, replica: number, host = this.hosts.get(app.spec.nodeName ?? '')): void {
    const pod = app.newPod(`pod-${++this.#serial}`, replica, this.#clock.now());
    const resident = { pod, app, replica };
    this.pods.set(pod.uid, resident);
    app.pods.add(pod.uid);
    if (host) this.#bind(resident, host);
    else {
      this.store.put('pod', pod.uid, pod);
      app.pending.add(pod.uid);
      this.#waiting.add(app);
      this.#schedule();
    }
  }

  editPod(resident: Resident, edit: Partial<Pod>): void {
    const { pod, app } = resident;
    if (!this.pods.has(pod.uid)) return;
    resident.pod = { ...pod, ...edit };
    this.store.put('pod', pod.uid, resident.pod);
    app.serving += serves(resident.pod) - serves(pod);
    app.lowest = Math.min(app.lowest, app.serving);
    if (app.spec.budgets) this.recount(app);
  }

  recount(app: App): void {
    this.#once(app, () => this.#setBudgets(app, app.countBudgets()));
  }

  residents(name: string): Resident[] {
    return [...(this.hosts.get(name)?.pods ?? [])].flatMap((uid) => this.pods.get(uid) ?? []);
  }

  workloads(name: string): Resident[] {
    return this.residents(name).filter(
      ({ pod, app }) => app.kind !== DAEMON && !pod.mirror && pod.phase !== 'finished',
    );
  }

  /** Returns the reason for a refusal. */
  evict(uid: string): string | undefined {
    const resident = this.pods.get(uid);
    if (!resident || resident.pod.deadline !== undefined) return undefined;
    const { pod, app, replica } = resident;
    const [budget, another] = pod.phase === 'running' ? app.budgets : [];
    if (another) return 'This pod has more than one PodDisruptionBudget.';
    if (budget && (pod.ready || budget.healthy < budget.needed)) {
      if (budget.allowed <= 0) return "Cannot evict pod as it would violate the pod's disruption budget.";
      this.#setBudgets(app, [{ ...budget, allowed: budget.allowed - 1 }]);
    }
    app.evictions[replica] = (app.evictions[replica] ?? 0) + 1;
    this.delete(uid);
    return undefined;
  }

  delete(uid: string): void {
    const resident = this.pods.get(uid);
    if (!resident || resident.pod.deadline !== undefined) return;
    const { pod, app } = resident;
    const { stopMs = 2000 } = app.spec;
    this.editPod(resident, { deadline: this.#clock.now() + GRACE_MS });
    if (app.kind !== 'apps/StatefulSet') this.#replace(resident);
    this.#clock.after(stopMs, () => this.hosts.get(pod.node ?? '')?.alive !== false && this.#remove(resident));
  }

  join(node: Node): void {
    const host = { node, pods: new Set<string>(), cpu: 0, alive: true };
    this.hosts.set(node.name, host);
    this.editNode(node.name, {});
    for (const app of this.#daemons) this.create(app, 0, host);
  }

  editNode(name: string, edit: Partial<Node>): void {
    const host = this.hosts.get(name);
    if (!host) return;
    host.node = { ...host.node, ...edit, version: String(++this.#serial) };
    this.store.put('node', name, host.node);
    this.#scheduler.shelve(host);
    this.#schedule();
    for (const taint of host.node.taints.filter(({ effect }) => effect === 'NoExecute')) {
      for (const { pod } of this.workloads(name).filter(({ pod }) => !bears(pod, taint) && !pod.deadline)) {
        this.lost.push(`${pod.name} on ${name}`);
        this.delete(pod.uid);
      }
    }
  }

  /** The kubelet stops, so nothing confirms that a pod has ended. */
  silence(name: string): void {
    const host = this.hosts.get(name);
    if (!host) return;
    host.alive = false;
    this.editNode(name, { health: 'silent' });
    for (const resident of this.residents(name)) this.editPod(resident, { ready: false });
  }

  /** The machine stops. Its Node and pods are collected later. */
  powerOff(name: string): void {
    this.lost.push(...this.workloads(name).map(({ pod }) => `${pod.name} on ${name}`));
    this.silence(name);
    this.#clock.after(20_000, () => {
      for (const resident of this.residents(name)) {
        this.delete(resident.pod.uid);
        this.#remove(resident);
      }
      this.hosts.delete(name);
      this.store.put('node', name);
    });
  }

  #once(key: unknown, call: () => void): void {
    if (this.#soon.has(key)) return;
    this.#soon.add(key);
    this.#clock.after(CONTROLLER_MS, () => {
      this.#soon.delete(key);
      call();
    });
  }

  #setBudgets(app: App, budgets: Budget[]): void {
    if (JSON.stringify(budgets) === JSON.stringify(app.budgets)) return;
    for (const { name } of app.budgets.slice(budgets.length)) this.store.put('budget', name);
    for (const budget of budgets) this.store.put('budget', budget.name, budget);
    app.budgets = budgets;
  }

  #replace({ app, replica, pod }: Resident): void {
    if (app.spec.stalled || !pod.owner || app.kind === DAEMON || pod.phase === 'finished') return;
    this.#clock.after(CONTROLLER_MS, () => this.create(app, replica));
  }

  #remove(resident: Resident): void {
    const { pod, app } = resident;
    if (!this.pods.delete(pod.uid)) return;
    app.pods.delete(pod.uid);
    app.pending.delete(pod.uid);
    this.store.put('pod', pod.uid);
    if (app.kind === 'apps/StatefulSet') this.#replace(resident);
    if (app.spec.volumeZones) this.#clock.after(this.detachMs, () => this.store.put('attachment', pod.uid));
    const host = this.hosts.get(pod.node ?? '');
    if (!host) return;
    host.pods.delete(pod.uid);
    host.cpu -= pod.demands.requests.cpu;
    this.#scheduler.shelve(host);
    this.#schedule();
  }

  #schedule(): void {
    if (this.#waiting.size === 0) return;
    this.#once(this.#scheduler, () => {
      for (const app of this.#waiting) {
        for (const uid of app.pending) {
          const resident = this.pods.get(uid) as Resident;
          const host = this.#scheduler.choose(resident.pod, app.zoneOf(resident.replica));
          if (host) this.#bind(resident, host);
          else if (!app.spec.volumeZones) break;
        }
        if (app.pending.size === 0) this.#waiting.delete(app);
      }
    });
  }

  #bind(resident: Resident, host: Host): void {
    const { pod, app } = resident;
    app.pending.delete(pod.uid);
    host.pods.add(pod.uid);
    host.cpu += pod.demands.requests.cpu;
    this.#scheduler.shelve(host);
    this.editPod(resident, { node: host.node.name });
    if (app.spec.volumeZones) this.store.put('attachment', pod.uid, { node: host.node.name, volume: pod.name });
    const start = (): void => this.editPod(resident, { phase: 'running', ready: !app.spec.crashing });
    if (pod.phase === 'pending') this.#clock.after(app.spec.startMs ?? 5000, () => host.alive && start());
  }
}
