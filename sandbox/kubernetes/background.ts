import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

/** A cluster's work that nobody awaits. A failure is printed, unless the cluster is stopping. */
export class Background {
  readonly #name: string;
  readonly #stopping = new AbortController();
  readonly signal: AbortSignal = this.#stopping.signal;

  constructor(name: string) {
    this.#name = name;
    setMaxListeners(0, this.signal);
  }

  run(work: Promise<unknown>): void {
    work.catch((error: unknown) => {
      if (!this.signal.aborted) console.error(`Kubernetes cluster ${this.#name}:`, error);
    });
  }

  after(ms: number, work: () => Promise<unknown>): void {
    this.run(sleep(ms, undefined, { signal: this.signal }).then(work));
  }

  every(ms: number, work: () => Promise<unknown>): void {
    this.after(ms, () => work().finally(() => this.every(ms, work)));
  }

  stop(): void {
    this.#stopping.abort();
  }
}
