import type { Clock } from '../../../src/settle/run-context.ts';

const LIMIT_MS = 48 * 3_600_000;

export function sleep(clock: Clock, ms: number): Promise<void> {
  return new Promise((resolve) => clock.after(ms, resolve));
}

/** Time that jumps from one event to the next, so that hours pass in milliseconds. */
export class VirtualClock implements Clock {
  #now = 0;
  /** The keys of `#calls`, latest first. Events share moments, so there are few. */
  readonly #moments: number[] = [];
  readonly #calls = new Map<number, Set<() => void>>();

  now(): number {
    return this.#now;
  }

  after(ms: number, call: () => void): () => void {
    const moment = this.#now + Math.max(0, ms);
    const calls = this.#calls.get(moment) ?? new Set();
    if (!this.#calls.has(moment)) {
      this.#calls.set(moment, calls);
      this.#moments.splice(this.#moments.findLastIndex((other) => other > moment) + 1, 0, moment);
    }
    const entry = (): void => call();
    calls.add(entry);
    return () => void calls.delete(entry);
  }

  /** Runs events until `work` has ended. Work that hangs or never ends is an error. */
  async drive<Result>(work: Promise<Result>): Promise<Result> {
    let over = false;
    const end = (): void => {
      over = true;
    };
    work.then(end, end);
    for (const limit = this.#now + LIMIT_MS; ; ) {
      // A tick that is asked for from a promise job comes after every promise job.
      await new Promise((resolve) => process.nextTick(resolve));
      if (over) return work;
      const moment = this.#moments.pop();
      if (moment === undefined) throw new Error('The work waits for something that will never happen.');
      if (moment > limit) throw new Error('The work has not ended after two days.');
      const calls = this.#calls.get(moment) ?? [];
      this.#calls.delete(moment);
      this.#now = moment;
      for (const call of calls) call();
    }
  }
}
