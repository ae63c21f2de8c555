import type { Rollout } from '../../spec/rollout.ts';
import type { Budget, Change, Kubernetes, Pod } from '../kubernetes.ts';
import { BudgetLane, FreeLane, type Lane, WorkloadLane } from './lanes.ts';
import { deadlockOf, delayOf, lossOf, nameOf } from './pods.ts';
import { isServing, type View } from './view.ts';

const MAX_IN_FLIGHT = 32;

export interface Task {
  pod: Pod;
  rollout: Rollout;
  /** Unset once the pod is going, and while it can't be evicted at all. */
  lane?: Lane;
  accepted?: boolean;
  refusal?: string;
}

interface Surroundings {
  view: View;
  kubernetes: Kubernetes;
  now(): number;
  onFailure(error: unknown): void;
}

/** Evicts pods as fast as their allowances permit. Each change in the cluster wakes only the lane that it concerns. */
export class Evictor {
  /** The pods that are not yet gone, by UID. */
  readonly tasks = new Map<string, Task>();
  readonly #around: Surroundings;
  readonly #lanes = new Map<string, Lane>();
  readonly #due = new Set<Lane>();
  readonly #inFlight = new Set<Promise<void>>();
  readonly #listener = (change: Change): void => this.#hear(change);
  #stopped = false;

  constructor(around: Surroundings) {
    this.#around = around;
    around.view.listeners.add(this.#listener);
  }

  add(pods: Pod[], rollout: Rollout): void {
    for (const pod of pods) {
      if (this.tasks.has(pod.uid)) continue;
      const task = { pod, rollout };
      this.tasks.set(pod.uid, task);
      this.#assign(task);
    }
    this.#send();
  }

  forget(uid: string): void {
    this.tasks.get(uid)?.lane?.remove(uid);
    this.tasks.delete(uid);
  }

  /** Tries refused pods again. A webhook or a throttled server gives no sign when it would agree. */
  retry(): void {
    for (const lane of this.#lanes.values()) {
      if (lane.refused.size === 0) continue;
      lane.refused.clear();
      this.#due.add(lane);
    }
    this.#send();
  }

  /** Whether all of these pods could go at once, within their allowances. */
  canSpare(pods: Pod[], rollout: Rollout): boolean {
    const lanes = pods.filter(isServing).map((pod) => this.#laneOf(pod, rollout));
    return lanes.every((lane) => lane && lanes.filter((other) => other === lane).length <= lane.allowance());
  }

  whyStuck({ pod, rollout, refusal, accepted }: Task): string {
    const { view } = this.#around;
    if (accepted || pod.deadline !== undefined)
      return `is still terminating on ${pod.node}. Check its finalizers and grace period.`;
    const limited =
      'has no budget, and too few other pods of its workload are Ready. Mend them, or raise rollout.unbudgetedLimit.';
    return (
      lossOf(pod, rollout) ??
      deadlockOf(view, pod) ??
      delayOf(view, pod) ??
      (refusal ? `was refused: ${refusal}` : limited)
    );
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    this.#around.view.listeners.delete(this.#listener);
    await Promise.all(this.#inFlight);
  }

  #laneOf(pod: Pod, rollout: Rollout): Lane | undefined {
    const { view, now } = this.#around;
    const [budget, another] = view.budgetsOf(pod);
    if (lossOf(pod, rollout) || (another && pod.phase !== 'pending')) return undefined;
    const key = budget ? nameOf(budget) : (pod.owner?.uid ?? pod.uid);
    const make = (): Lane => {
      if (budget) return new BudgetLane(budget);
      return pod.owner && pod.owner.kind !== 'batch/Job'
        ? new WorkloadLane(view, pod.owner.uid, rollout, now())
        : new FreeLane();
    };
    const lane = this.#lanes.get(key) ?? make();
    this.#lanes.set(key, lane);
    return lane;
  }

  #assign(task: Task): void {
    const lane = task.accepted || task.pod.deadline !== undefined ? undefined : this.#laneOf(task.pod, task.rollout);
    if (lane !== task.lane) task.lane?.remove(task.pod.uid);
    task.lane = lane;
    if (!lane) return;
    lane.put(task.pod);
    this.#due.add(lane);
  }

  #hear(change: Change): void {
    if (change.kind === 'pod') this.#hearPod(change.uid, change.item, change.previous);
    else if (change.kind === 'budget') this.#hearBudget(change.item, change.previous);
    else if (change.kind === 'controller') this.#wake(this.#lanes.get(change.uid));
    this.#send();
  }

  #hearPod(uid: string, pod: Pod | undefined, previous: Pod | undefined): void {
    const workload = this.#lanes.get((pod ?? previous)?.owner?.uid ?? '');
    if (workload instanceof WorkloadLane && !isServing(pod)) workload.saw(uid);
    this.#wake(workload);
    const task = this.tasks.get(uid);
    if (!task) return;
    if (pod && pod.phase !== 'finished') this.#assign(Object.assign(task, { pod }));
    else this.forget(uid);
  }

  #hearBudget(budget: Budget | undefined, previous: Budget | undefined): void {
    const lane = budget && this.#lanes.get(nameOf(budget));
    if (budget && lane instanceof BudgetLane) lane.update(budget);
    this.#wake(lane);
    // A budget that comes, goes or selects other pods moves pods between lanes.
    if (JSON.stringify(budget?.selector) === JSON.stringify(previous?.selector)) return;
    for (const task of this.tasks.values()) this.#assign(task);
  }

  #wake(lane: Lane | undefined): void {
    if (lane) this.#due.add(lane);
  }

  #send(): void {
    for (const lane of this.#due) {
      if (this.#stopped || this.#inFlight.size >= MAX_IN_FLIGHT) return;
      this.#due.delete(lane);
      const task = lane.busy ? undefined : this.tasks.get(lane.next()?.uid ?? '');
      if (!task) continue;
      lane.busy = true;
      const request = this.#evict(task, lane).then(
        () => {
          lane.busy = false;
          this.#inFlight.delete(request);
          this.#due.add(lane);
          this.#send();
        },
        (error: unknown) => {
          this.#stopped = true;
          this.#around.onFailure(error);
        },
      );
      this.#inFlight.add(request);
    }
  }

  async #evict(task: Task, lane: Lane): Promise<void> {
    const { pod } = task;
    const spent = lane.spend(pod);
    task.refusal = await this.#around.kubernetes.evict(pod);
    if (task.refusal) {
      lane.refused.add(isServing(pod) ? 'serving' : 'unready');
      // To the back of its lane, so that one refused pod doesn't keep the others waiting for good.
      lane.remove(pod.uid);
    } else {
      spent();
      task.accepted = true;
    }
    if (this.tasks.has(pod.uid)) this.#assign(task);
  }
}
