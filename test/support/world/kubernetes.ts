import type { Change, Kubernetes, Labels, Node, NodeEdit, Pod } from '../../../src/settle/kubernetes.ts';
import type { Cluster } from './cluster.ts';

function merge(current: Labels, patch: NodeEdit['labels']): Labels {
  return Object.fromEntries(Object.entries({ ...current, ...patch }).filter(([, value]) => value !== null)) as Labels;
}

export class WorldKubernetes implements Kubernetes {
  missing: string[] = [];
  nodePorts = false;
  /** Stands for an admission webhook. */
  refuse: (pod: Pod) => string | undefined = () => undefined;
  readonly #cluster: Cluster;
  #unwatch: (() => void) | undefined;

  constructor(cluster: Cluster) {
    this.#cluster = cluster;
  }

  async missingRights(): Promise<string[]> {
    return this.missing;
  }

  async follow(onChange: (change: Change) => void): Promise<void> {
    this.#unwatch = this.#cluster.store.watch(onChange);
  }

  async nodes(): Promise<Node[]> {
    return [...this.#cluster.hosts.values()].map(({ node }) => node);
  }

  async podsOn(node: string): Promise<Pod[]> {
    return this.#cluster.residents(node).map(({ pod }) => pod);
  }

  async hasNodePorts(): Promise<boolean> {
    return this.nodePorts;
  }

  /** As with the real API, an edit that the caller's copy doesn't need is never sent. */
  async editNode(node: Node, edit: (current: Node) => NodeEdit | undefined): Promise<void> {
    const current = this.#cluster.hosts.get(node.name)?.node;
    const change = current && edit(node) && edit(current);
    if (!current || !change) return;
    const [labels, annotations] = [
      merge(current.labels, change.labels),
      merge(current.annotations, change.annotations),
    ];
    this.#cluster.editNode(node.name, { ...change, labels, annotations });
  }

  async evict(pod: Pod): Promise<string | undefined> {
    return this.refuse(pod) ?? this.#cluster.evict(pod.uid);
  }

  async deletePod(pod: Pod): Promise<void> {
    this.#cluster.delete(pod.uid);
  }

  async close(): Promise<void> {
    this.#unwatch?.();
  }
}
