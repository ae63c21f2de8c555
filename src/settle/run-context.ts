import pMap from 'p-map';
import { EksmithError } from '../errors.ts';
import type { Cloud } from './cloud.ts';
import { editFor, type NodeRole } from './drain/node-marks.ts';
import { View } from './drain/view.ts';
import type { Kubernetes, Node } from './kubernetes.ts';
import type { LiveCluster, LiveGroup } from './live.ts';

export const CONCURRENCY = 16;
/** AWS has no watches, so it is asked: soon at first, then less often. */
const POLL_MS = { first: 250, last: 5000 };

export interface Clock {
  now(): number;
  /** Returns a function that cancels the call. */
  after(ms: number, call: () => void): () => void;
}

export const systemClock: Clock = {
  now: Date.now,
  after(ms, call) {
    const timer = setTimeout(call, ms);
    return () => clearTimeout(timer);
  },
};

export interface Ports {
  cloud: Cloud;
  /** Called only if there is something to drain. */
  kubernetes(cluster: LiveCluster): Promise<Kubernetes>;
  clock: Clock;
  say(message: string): void;
  signal?: AbortSignal;
}

export interface Link {
  kubernetes: Kubernetes;
  view: View;
}

export function pausedError(): EksmithError {
  return new EksmithError('paused', 'Changes to nodes are paused. Run `eksmith resume`, and apply again.');
}

/** Checks that we may drain, and fills a view of the cluster. The caller closes `kubernetes`. */
export async function openView(kubernetes: Kubernetes, onFailure: (error: unknown) => void): Promise<View> {
  const missing = await kubernetes.missingRights();
  if (missing.length > 0) {
    const remedy = 'Give it an access entry with AmazonEKSClusterAdminPolicy.';
    throw new EksmithError('blocked', `This AWS identity may not ${missing.join(' or ')} in Kubernetes. ${remedy}`);
  }
  const view = new View();
  await kubernetes.follow((change) => view.apply(change), onFailure);
  return view;
}

/** What the steps of one settle share: the two APIs, and waiting that a pause or a failure can end. */
export class Run {
  readonly cloud: Cloud;
  readonly cluster: LiveCluster;
  readonly #ports: Ports;
  readonly #owner: string;
  readonly #terminated = new Set<string>();
  #kubernetes: Kubernetes | undefined;
  #link: Link | undefined;
  #failure: { error: unknown } | undefined;
  #wake: (() => void) | undefined;

  constructor(ports: Ports, cluster: LiveCluster, owner: string) {
    this.cloud = ports.cloud;
    this.cluster = cluster;
    this.#ports = ports;
    this.#owner = owner;
  }

  now(): number {
    return this.#ports.clock.now();
  }

  say(message: string): void {
    this.#ports.say(message);
  }

  /** The view, if Kubernetes has been needed so far. */
  get view(): View | undefined {
    return this.#link?.view;
  }

  async link(): Promise<Link> {
    if (this.#link) return this.#link;
    this.#kubernetes = await this.#ports.kubernetes(this.cluster);
    const view = await openView(this.#kubernetes, (error) => this.fail(error));
    view.listeners.add(() => this.#wake?.());
    this.#link = { kubernetes: this.#kubernetes, view };
    return this.#link;
  }

  async close(): Promise<void> {
    await this.#kubernetes?.close();
  }

  /** Reports a failure of work in the background. */
  fail(error: unknown): void {
    this.#failure ??= { error };
    this.#wake?.();
  }

  /** A safe place to stop. */
  async checkpoint(): Promise<void> {
    if (this.#ports.signal?.aborted) throw new EksmithError('interrupted', 'Interrupted. Apply again to go on.');
    if (await this.cloud.paused(this.#owner)) throw pausedError();
  }

  rest(ms: number): Promise<void> {
    return new Promise((resolve) => this.#ports.clock.after(ms, resolve));
  }

  /** Asks `done` after each change in Kubernetes and each `poll`. False means that the time ran out. */
  async until(done: () => boolean, options: { timeoutMs?: number; poll?(): Promise<void> }): Promise<boolean> {
    const deadline = this.now() + (options.timeoutMs ?? Number.POSITIVE_INFINITY);
    for (let delay = POLL_MS.first; ; delay = Math.min(2 * delay, POLL_MS.last)) {
      if (!options.poll && done()) return true;
      await this.checkpoint();
      await options.poll?.();
      if (await this.#watch(done, Math.max(0, Math.min(delay, deadline - this.now())))) return true;
      if (this.now() >= deadline) return false;
    }
  }

  async #watch(done: () => boolean, ms: number): Promise<boolean> {
    let over = false;
    const cancel = this.#ports.clock.after(ms, () => {
      over = true;
      this.#wake?.();
    });
    try {
      for (;;) {
        if (this.#failure) throw this.#failure.error;
        if (done()) return true;
        if (over) return false;
        await new Promise<void>((resolve) => {
          this.#wake = resolve;
        });
      }
    } finally {
      cancel();
    }
  }

  async mark(nodes: Node[], role: NodeRole): Promise<void> {
    if (nodes.length === 0) return;
    const { kubernetes } = await this.link();
    await pMap(nodes, (node) => kubernetes.editNode(node, (current) => editFor(role, current)), {
      concurrency: CONCURRENCY,
    });
  }

  /** A group as it now is. AWS may go on listing an instance for a moment after we have ended it. */
  async refresh(group: LiveGroup): Promise<LiveGroup> {
    const fresh = (await this.cloud.refresh(group)) ?? { ...group, status: 'deleting', instances: [] };
    return { ...fresh, instances: fresh.instances.filter(({ id }) => !this.#terminated.has(id)) };
  }

  /** An instance that something else has just ended counts as done. */
  async terminate(group: LiveGroup, id: string, options: { decrement: boolean }): Promise<void> {
    try {
      await this.cloud.terminate(id, options);
    } catch (error) {
      if ((await this.refresh(group)).instances.some((instance) => instance.id === id)) throw error;
    }
    this.#terminated.add(id);
  }
}
