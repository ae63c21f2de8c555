import type { Change, Objects } from '../../../src/settle/kubernetes.ts';
import type { Clock } from '../../../src/settle/run-context.ts';

type Kind = keyof Objects;

/** The API server's objects. Each kind has its own watch, which trails by its own delay. */
export class Store {
  readonly lagMs: Record<Kind, number> = {
    node: 300,
    pod: 200,
    budget: 100,
    controller: 100,
    volume: 0,
    attachment: 100,
  };
  readonly #clock: Clock;
  readonly #objects = new Map<string, Change>();
  readonly #watchers = new Set<(change: Change) => void>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** With no item, deletes the object. */
  put<K extends Kind>(kind: K, uid: string, item?: Objects[K]): void {
    const key = `${kind}/${uid}`;
    const change = { kind, uid, item, previous: this.#objects.get(key)?.item } as Change;
    if (item) this.#objects.set(key, { kind, uid, item } as Change);
    else if (!this.#objects.delete(key)) return;
    for (const watcher of this.#watchers)
      this.#clock.after(this.lagMs[kind], () => this.#watchers.has(watcher) && watcher(change));
  }

  /** Returns a function that ends the watch. */
  watch(watcher: (change: Change) => void): () => void {
    for (const change of this.#objects.values()) watcher(change);
    this.#watchers.add(watcher);
    return () => void this.#watchers.delete(watcher);
  }
}
