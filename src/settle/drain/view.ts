import type { Attachment, Budget, Change, Controller, Node, Pod, Volume } from '../kubernetes.ts';
import { selects } from './selectors.ts';

/** Items by some key, and then by UID. */
class Index<Item> {
  readonly #buckets = new Map<string, Map<string, Item>>();
  readonly #keysOf: (item: Item) => (string | undefined)[];

  constructor(keysOf: (item: Item) => (string | undefined)[]) {
    this.#keysOf = keysOf;
  }

  get(key: string): Item[] {
    return [...(this.#buckets.get(key)?.values() ?? [])];
  }

  update({ uid, item, previous }: { uid: string; item?: Item; previous?: Item }): void {
    for (const key of previous ? this.#keysOf(previous) : []) {
      const bucket = this.#buckets.get(key ?? '');
      if (bucket?.delete(uid) && bucket.size === 0) this.#buckets.delete(key ?? '');
    }
    for (const key of item ? this.#keysOf(item) : []) {
      if (item && key) this.#buckets.set(key, (this.#buckets.get(key) ?? new Map()).set(uid, item));
    }
  }
}

/** A budget is filed under one label that it requires, so that a pod is compared with few budgets. */
function budgetKeys({ namespace, selector }: Budget): string[] {
  const required = selector?.findLast(({ operator }) => operator === 'In');
  return required?.values?.map((value) => `${namespace}/${required.key}=${value}`) ?? [namespace];
}

export function isServing(pod: Pod | undefined): boolean {
  return !!pod?.ready && pod.deadline === undefined;
}

/** The cluster as the watches last saw it. Each change and each question costs the same in a cluster of any size. */
export class View {
  readonly nodes = new Map<string, Node>();
  readonly controllers = new Map<string, Controller>();
  readonly listeners = new Set<(change: Change) => void>();
  readonly #byInstance = new Index<Node>(({ instanceId }) => [instanceId]);
  readonly #byNode = new Index<Pod>(({ node }) => [node]);
  readonly #byOwner = new Index<Pod>(({ owner }) => [owner?.uid]);
  readonly #budgets = new Index<Budget>(budgetKeys);
  readonly #volumes = new Index<Volume>(({ claim }) => [claim]);
  readonly #attachments = new Index<Attachment>(({ node }) => [node]);
  readonly #serving = new Map<string, number>();

  apply(change: Change): void {
    if (change.kind === 'pod') {
      this.#byNode.update(change);
      this.#byOwner.update(change);
      this.#count(change.previous, -1);
      this.#count(change.item, 1);
    } else if (change.kind === 'node') {
      this.#byInstance.update(change);
      if (change.previous) this.nodes.delete(change.previous.name);
      if (change.item) this.nodes.set(change.item.name, change.item);
    } else if (change.kind === 'controller') {
      if (change.item) this.controllers.set(change.uid, change.item);
      else this.controllers.delete(change.uid);
    } else if (change.kind === 'budget') this.#budgets.update(change);
    else if (change.kind === 'volume') this.#volumes.update(change);
    else this.#attachments.update(change);
    for (const listener of this.listeners) listener(change);
  }

  /** The nodes of those instances that have joined. */
  nodesOf(instances: { id: string }[]): Node[] {
    return instances.flatMap(({ id }) => this.#byInstance.get(id));
  }

  podsOn(node: Node): Pod[] {
    return this.#byNode.get(node.name);
  }

  podsOf(ownerUid: string): Pod[] {
    return this.#byOwner.get(ownerUid);
  }

  /** How many of a controller's pods are Ready and not terminating. */
  serving(ownerUid: string): number {
    return this.#serving.get(ownerUid) ?? 0;
  }

  budgetsOf({ namespace, labels }: Pod): Budget[] {
    const keys = [namespace, ...Object.entries(labels).map(([key, value]) => `${namespace}/${key}=${value}`)];
    return keys
      .flatMap((key) => this.#budgets.get(key))
      .filter(({ selector }) => selector && selects(selector, labels));
  }

  volumesOf({ claims }: Pod): Volume[] {
    return claims.flatMap((claim) => this.#volumes.get(claim));
  }

  attachmentsOn(node: Node): Attachment[] {
    return this.#attachments.get(node.name);
  }

  #count(pod: Pod | undefined, step: number): void {
    if (pod?.owner && isServing(pod)) this.#serving.set(pod.owner.uid, this.serving(pod.owner.uid) + step);
  }
}
