// A lane is the pods that draw on one allowance: a disruption budget, or our own limit for a workload without one.
import { countOf } from '../../spec/fields.ts';
import type { Rollout } from '../../spec/rollout.ts';
import type { Budget, Pod } from '../kubernetes.ts';
import { isServing, type View } from './view.ts';

/** A pod that has been unready for this long is not down because of us. */
const CHRONIC_MS = 5 * 60_000;

export abstract class Lane {
  readonly serving = new Map<string, Pod>();
  /** These go first: they cost nothing, and a budget may let them go when it allows no other. */
  readonly unready = new Map<string, Pod>();
  /** Evictions under one budget conflict on its status, so a lane sends one at a time. */
  busy = false;
  /** Which kinds of pod were refused, since the allowance last changed. */
  readonly refused = new Set<'serving' | 'unready'>();

  /** How many serving pods may go now. */
  abstract allowance(): number;

  /** Returns what to call if the eviction is accepted, which the watches may be slow to show. */
  abstract spend(pod: Pod): () => void;

  put(pod: Pod): void {
    const [right, wrong] = isServing(pod) ? [this.serving, this.unready] : [this.unready, this.serving];
    wrong.delete(pod.uid);
    right.set(pod.uid, pod);
  }

  remove(uid: string): void {
    this.serving.delete(uid);
    this.unready.delete(uid);
  }

  next(): Pod | undefined {
    if (this.unready.size > 0 && !this.refused.has('unready')) return this.unready.values().next().value;
    return this.refused.has('serving') || this.allowance() <= 0 ? undefined : this.serving.values().next().value;
  }
}

export class BudgetLane extends Lane {
  #budget: Budget;
  #spent = 0;

  constructor(budget: Budget) {
    super();
    this.#budget = budget;
  }

  update(budget: Budget): void {
    this.#budget = budget;
    this.#spent = 0;
    this.refused.clear();
  }

  allowance(): number {
    return this.#budget.counted ? this.#budget.allowed - this.#spent : 0;
  }

  spend(pod: Pod): () => void {
    const budget = this.#budget;
    return () => {
      if (budget === this.#budget && isServing(pod)) this.#spent++;
    };
  }
}

export class WorkloadLane extends Lane {
  readonly #view: View;
  readonly #owner: string;
  readonly #limit: Rollout['unbudgetedLimit'];
  readonly #firstCount: number;
  #chronic: number;
  /** Evicted, though the watch still shows them serving. */
  readonly #unseen = new Set<string>();

  constructor(view: View, ownerUid: string, rollout: Rollout, now: number) {
    super();
    const pods = view.podsOf(ownerUid).filter(({ phase, deadline }) => phase !== 'finished' && deadline === undefined);
    this.#view = view;
    this.#owner = ownerUid;
    this.#limit = rollout.unbudgetedLimit;
    this.#firstCount = pods.length;
    this.#chronic = pods.filter(({ ready, node, created }) => !ready && node && now - created > CHRONIC_MS).length;
  }

  allowance(): number {
    const expected = this.#view.controllers.get(this.#owner)?.replicas ?? this.#firstCount;
    const serving = this.#view.serving(this.#owner) - this.#unseen.size;
    // A chronic pod that has been mended no longer excuses another's being down.
    this.#chronic = Math.min(this.#chronic, Math.max(0, expected - this.#view.serving(this.#owner)));
    const limit = Math.max(1, countOf(this.#limit, expected));
    if (this.#limit === '100%' || expected <= 1) return serving;
    return Math.min(serving - 1, limit - Math.max(0, expected - this.#chronic - serving));
  }

  spend(pod: Pod): () => void {
    return () => {
      if (this.serving.has(pod.uid)) this.#unseen.add(pod.uid);
    };
  }

  /** Hears that a pod no longer serves. */
  saw(uid: string): void {
    this.#unseen.delete(uid);
  }
}

/** For pods that serve nobody together: those of a Job, and those with no controller. */
export class FreeLane extends Lane {
  allowance(): number {
    return Number.POSITIVE_INFINITY;
  }

  spend(): () => void {
    return () => {};
  }
}
