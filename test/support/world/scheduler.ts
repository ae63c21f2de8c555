// It has its own rules for selectors and taints, so that it doesn't share a mistake with the code under test.
import type { Node, NodeTaint, Pod } from '../../../src/settle/kubernetes.ts';

export const ZONE = 'topology.kubernetes.io/zone';

export interface Host {
  node: Node;
  pods: Set<string>;
  cpu: number;
  /** False once its machine or kubelet has stopped. */
  alive: boolean;
  shelf?: Set<Host>;
}

export function bears({ demands }: Pod, taint: Pick<NodeTaint, 'key'>): boolean {
  return demands.tolerations.some(({ key }) => !key || key === taint.key);
}

function fits(pod: Pod, zone: string | undefined, { node, pods, cpu }: Host): boolean {
  return (
    node.health === 'ready' &&
    pods.size < node.allocatable.pods &&
    cpu + pod.demands.requests.cpu <= node.allocatable.cpu &&
    (!zone || node.labels[ZONE] === zone) &&
    pod.demands.nodes.flat(2).every(({ key, values }) => values?.includes(node.labels[key] ?? '')) &&
    node.taints.every((taint) => taint.effect === 'PreferNoSchedule' || bears(pod, taint))
  );
}

/** Prefers the emptiest node. Nodes are shelved by how full and how welcoming they are, so few are looked at. */
export class Scheduler {
  readonly #shelves: Record<'open' | 'avoided' | 'cordoned', Set<Host>[]> = { open: [], avoided: [], cordoned: [] };

  shelve(host: Host): void {
    const { unschedulable, taints } = host.node;
    const avoided = taints.some(({ effect }) => effect === 'PreferNoSchedule');
    const shelves = this.#shelves[unschedulable ? 'cordoned' : avoided ? 'avoided' : 'open'];
    while (shelves.length <= host.pods.size) shelves.push(new Set());
    host.shelf?.delete(host);
    host.shelf = host.alive ? shelves[host.pods.size]?.add(host) : undefined;
  }

  /** A pod that tolerates the cordon goes back to a cordoned node if it can, as that is the worst case. */
  choose(pod: Pod, zone: string | undefined): Host | undefined {
    const { open, avoided, cordoned } = this.#shelves;
    const returns = bears(pod, { key: 'node.kubernetes.io/unschedulable' });
    for (const shelves of [returns ? cordoned : [], open, avoided]) {
      for (const shelf of shelves) for (const host of shelf) if (fits(pod, zone, host)) return host;
    }
    return undefined;
  }
}
