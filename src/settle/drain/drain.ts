import pMap from 'p-map';
import { EksmithError } from '../../errors.ts';
import { milliseconds } from '../../spec/fields.ts';
import type { Rollout } from '../../spec/rollout.ts';
import { tolerates } from '../../spec/taints.ts';
import { plural } from '../../words.ts';
import type { Node, Pod } from '../kubernetes.ts';
import { CONCURRENCY, type Link, type Run } from '../run-context.ts';
import { Evictor, type Task } from './evictor.ts';
import { CORDONED, DRAINING, isDraining } from './node-marks.ts';
import { describeObstacles, lossOf, mustMove, type Obstacle } from './pods.ts';

const DETACH_LIMIT_MS = 2 * 60_000;
const WATCH_LIMIT_MS = 10_000;
const REPORT_EVERY_MS = 15_000;
const MAX_ROUNDS = 10;

export interface Victim {
  id: string;
  rollout: Rollout;
}

export interface DrainJob {
  /** For messages. */
  subject: string;
  /** Asked again and again, so that nodes that appear late are drained too. */
  victims(): Promise<Victim[]>;
  /** Ends an instance early, when nothing else would free its pods. Unset if the nodes stay. */
  terminate?(id: string): Promise<void>;
  /** The pods to evict. Default: all that aren't part of their node. */
  evicts?(pod: Pod): boolean;
  /** False when the pods may have nowhere to go until these nodes are replaced. */
  awaitsReplacements: boolean;
}

/** Resolves when the nodes are cordoned and empty, by the server's own account, and may be terminated. */
export async function drain(run: Run, job: DrainJob): Promise<void> {
  await new Drain(run, await run.link(), job).finish();
}

export function stuck(summary: string, obstacles: Obstacle[], code: 'blocked' | 'timeout'): EksmithError {
  return new EksmithError(code, [summary, ...describeObstacles(obstacles).map((line) => `  ${line}`)].join('\n'));
}

/** A pod that tolerates the cordon may be scheduled straight back. */
function canReturn({ demands }: Pod): boolean {
  return [CORDONED, DRAINING].every((taint) => tolerates(demands.tolerations, taint));
}

class Drain {
  readonly #run: Run;
  readonly #link: Link;
  readonly #job: DrainJob;
  readonly #evictor: Evictor;
  readonly #started: number;
  #victims = new Map<string, Victim>();
  /** The nodes whose pods this round has taken on. */
  readonly #cordoned = new Set<string>();
  /** Those of every victim so far, as the limits still count when the last has been ended. */
  readonly #rollouts = new Set<Rollout>();
  /** For each workload that we evict from: one of its pods, and how many served before. */
  readonly #workloads = new Map<string, { pod: Pod; serving: number }>();
  readonly #volumes = new Set<string | undefined>();
  readonly #ended = new Set<string>();
  #reported: number;

  constructor(run: Run, link: Link, job: DrainJob) {
    this.#run = run;
    this.#link = link;
    this.#job = job;
    this.#started = this.#reported = run.now();
    this.#evictor = new Evictor({ ...link, now: () => run.now(), onFailure: (error) => run.fail(error) });
  }

  /** Pods that arrive on a cordoned node wait for the next round, so one that always comes back can't keep us busy. */
  async finish(): Promise<void> {
    try {
      for (let round = 0; round < MAX_ROUNDS; round++) {
        if (await this.#round()) return;
        await this.#run.rest(1000);
      }
      const pods = this.#nodes().flatMap((node) => this.#podsOn(node));
      throw stuck(
        `Pods keep arriving on the cordoned nodes of ${this.#job.subject}. Its nodes are kept.`,
        pods.map((pod) => ({ pod, reason: `is on ${pod.node}. Check whether it sets nodeName.` })),
        'timeout',
      );
    } finally {
      await this.#evictor.stop();
    }
  }

  async #round(): Promise<boolean> {
    this.#cordoned.clear();
    await this.#awaitEvictions();
    // The next step reads the view, where an empty node might still look like room.
    await this.#run.until(() => this.#nodes().every(isDraining), { timeoutMs: WATCH_LIMIT_MS });
    if (!this.#nodes().every((node) => this.#podsOn(node).every(canReturn))) return false;
    await this.#awaitReplacements();
    if (this.#job.terminate) await this.#letGo();
    await this.#evictReturningPods();
    await this.#awaitReplacements();
    return this.#isEmpty();
  }

  #nodes(): Node[] {
    return this.#link.view.nodesOf([...this.#victims.values()]);
  }

  #moves(pod: Pod): boolean {
    return mustMove(this.#link.view, pod) && (this.#job.evicts?.(pod) ?? true);
  }

  #podsOn(node: Node): Pod[] {
    return this.#link.view.podsOn(node).filter((pod) => this.#moves(pod));
  }

  #evict(pods: Pod[], { rollout }: Victim): void {
    const { view } = this.#link;
    for (const pod of pods) {
      const uid = pod.owner?.uid ?? '';
      const awaited = view.controllers.has(uid) && !rollout.ignorePlacement && !rollout.deleteAfterTimeout;
      if (awaited && !this.#workloads.has(uid)) this.#workloads.set(uid, { pod, serving: view.serving(uid) });
      for (const { name } of view.volumesOf(pod)) this.#volumes.add(name);
    }
    this.#evictor.add(pods, rollout);
  }

  /** Every node is cordoned before any pod on it is evicted, so that each pod moves once. */
  async #poll(): Promise<void> {
    const victims = (await this.#job.victims()).filter(({ id }) => !this.#ended.has(id));
    this.#victims = new Map(victims.map((victim) => [victim.id, victim]));
    for (const { rollout } of victims) this.#rollouts.add(rollout);
    const open = this.#nodes().filter((node) => !this.#cordoned.has(node.name) || !node.unschedulable);
    await this.#run.mark(open, 'draining');
    for (const node of open) {
      const victim = this.#victims.get(node.instanceId ?? '');
      if (!victim) continue;
      this.#cordoned.add(node.name);
      this.#evict(
        this.#podsOn(node).filter((pod) => !canReturn(pod)),
        victim,
      );
    }
    this.#evictor.retry();
    await this.#endDeadNodes();
    await this.#enforceTimeouts();
    const left = this.#evictor.tasks.size;
    if (left === 0 || (open.length === 0 && this.#run.now() - this.#reported < REPORT_EVERY_MS)) return;
    this.#reported = this.#run.now();
    this.#run.say(`${this.#job.subject}: draining ${plural(this.#victims.size, 'node')}, ${plural(left, 'pod')} left`);
  }

  async #awaitEvictions(): Promise<void> {
    await this.#run.until(() => this.#evictor.tasks.size === 0, { poll: () => this.#poll() });
  }

  /** No kubelet will confirm that these pods have stopped. Only ending the machine makes it safe to start them elsewhere. */
  async #endDeadNodes(): Promise<void> {
    for (const node of this.#nodes().filter(({ health }) => health === 'silent')) {
      const pods = this.#podsOn(node).filter(({ uid }) => this.#evictor.tasks.has(uid));
      if (pods.length > 0 && pods.every(({ deadline }) => deadline !== undefined && deadline <= this.#run.now()))
        await this.#end(node);
    }
  }

  async #end(node: Node): Promise<void> {
    const pods = this.#podsOn(node);
    const id = node.instanceId ?? '';
    await this.#job.terminate?.(id);
    this.#ended.add(id);
    this.#victims.delete(id);
    for (const { uid } of pods) this.#evictor.forget(uid);
  }

  async #enforceTimeouts(): Promise<void> {
    const elapsed = this.#run.now() - this.#started;
    if (elapsed < Math.min(...this.#settings('drainTimeout'))) return;
    const overdue = [...this.#evictor.tasks.values()].filter(
      ({ rollout }) => elapsed >= milliseconds(rollout.drainTimeout),
    );
    // A deleted pod gets its grace period, and a minute more.
    const deletable = ({ pod, rollout }: Task): boolean =>
      rollout.deleteAfterTimeout &&
      (pod.deadline === undefined ? !lossOf(pod, rollout) : this.#run.now() < pod.deadline + 60_000);
    const blocked = overdue.filter((task) => !deletable(task));
    if (blocked.length > 0) {
      const obstacles = blocked.map((task) => ({ pod: task.pod, reason: this.#evictor.whyStuck(task) }));
      throw stuck(
        `The drain of ${this.#job.subject} timed out after ${blocked[0]?.rollout.drainTimeout}. Its nodes are kept.`,
        obstacles,
        'timeout',
      );
    }
    const pods = overdue.map(({ pod }) => pod).filter(({ deadline }) => deadline === undefined);
    if (pods.length > 0)
      this.#run.say(`${this.#job.subject}: deleting ${plural(pods.length, 'pod')}, as rollout.deleteAfterTimeout says`);
    await pMap(pods, (pod) => this.#link.kubernetes.deletePod(pod), { concurrency: CONCURRENCY });
  }

  #settings(name: 'drainTimeout' | 'loadBalancerDelay'): number[] {
    return [...this.#rollouts].map((rollout) => milliseconds(rollout[name]));
  }

  #timeLeft(): number {
    return this.#started + Math.max(0, ...this.#settings('drainTimeout')) - this.#run.now();
  }

  /** One node at a time: evict them, and end the node while their allowances cover any that came back to it. */
  async #evictReturningPods(): Promise<void> {
    const occupied = (): Node | undefined => this.#nodes().find((node) => this.#podsOn(node).some(canReturn));
    for (let node = occupied(); node; node = occupied()) {
      const [current, victim] = [node, this.#victims.get(node.instanceId ?? '') as Victim];
      this.#evict(this.#podsOn(current), victim);
      await this.#awaitEvictions();
      const spared = (): boolean =>
        !this.#job.terminate || this.#evictor.canSpare(this.#podsOn(current), victim.rollout);
      if (!(await this.#run.until(spared, { timeoutMs: this.#timeLeft() }))) {
        const reason = 'tolerates every taint and keeps coming back. Narrow its tolerations.';
        throw stuck(
          `The drain of ${this.#job.subject} timed out. Its nodes are kept.`,
          this.#podsOn(current).map((pod) => ({ pod, reason })),
          'timeout',
        );
      }
      // Any other pod that has arrived is for the next round to evict.
      if (!this.#podsOn(current).every(canReturn)) return;
      await this.#end(current);
      const gone = (): boolean => !this.#link.view.nodes.has(current.name) && this.#podsOn(current).length === 0;
      if (this.#job.terminate) await this.#run.until(gone, { timeoutMs: this.#timeLeft() });
    }
  }

  /** While the old nodes are there, reverting the edit brings a workload straight back. */
  async #awaitReplacements(): Promise<void> {
    if (!this.#job.awaitsReplacements) return;
    const { view } = this.#link;
    const recovered = (): boolean => {
      for (const [uid, { serving }] of this.#workloads) {
        if (view.serving(uid) < Math.min(serving, view.controllers.get(uid)?.replicas ?? 0)) return false;
        this.#workloads.delete(uid);
      }
      return true;
    };
    if (await this.#run.until(recovered, { timeoutMs: Math.max(this.#timeLeft(), 10_000) })) return;
    const obstacles = [...this.#workloads.keys()]
      .flatMap((uid) => view.podsOf(uid))
      .filter(({ ready, deadline }) => !ready && deadline === undefined)
      .map((pod) => ({ pod, reason: pod.node ? `is not Ready on ${pod.node}.` : 'has not been scheduled.' }));
    throw stuck(
      `The pods evicted from ${this.#job.subject} are not Ready elsewhere. Its nodes are kept.`,
      obstacles,
      'timeout',
    );
  }

  /** Load balancers stop sending traffic through the nodes, and volumes leave them. */
  async #letGo(): Promise<void> {
    const { view, kubernetes } = this.#link;
    const nodes = this.#nodes();
    await this.#run.mark(nodes, 'drained');
    const delay =
      nodes.length > 0 && (await kubernetes.hasNodePorts()) ? Math.max(...this.#settings('loadBalancerDelay')) : 0;
    const excluded = this.#run.now();
    const detached = (node: Node): boolean => !view.attachmentsOn(node).some(({ volume }) => this.#volumes.has(volume));
    await this.#run.until(() => nodes.every(detached), { timeoutMs: DETACH_LIMIT_MS });
    if (delay > 0) await this.#run.until(() => false, { timeoutMs: excluded + delay - this.#run.now() });
  }

  /** A watch may have missed something, so the server has the last word. */
  async #isEmpty(): Promise<boolean> {
    const { kubernetes } = this.#link;
    const ids = new Set((await this.#job.victims()).map(({ id }) => id).filter((id) => !this.#ended.has(id)));
    const nodes = (await kubernetes.nodes()).filter(({ instanceId = '' }) => ids.has(instanceId));
    const empty = async (node: Node): Promise<boolean> =>
      node.unschedulable && !(await kubernetes.podsOn(node.name)).some((pod) => this.#moves(pod));
    return (await pMap(nodes, empty, { concurrency: CONCURRENCY })).every(Boolean);
  }
}
