import pMap from 'p-map';
import { hasStatus, ignoreStatus, type KubernetesClient } from '../../src/kubernetes/client.ts';
import { watch } from '../../src/kubernetes/watch.ts';
import type { Background } from './background.ts';
import { NODES, type Node, readiness } from './objects.ts';
import { NODE_GRACE_SECONDS } from './programs.ts';
import type { NodeOptions, NodeUpdate, Taint } from './types.ts';

const LEASES = '/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases';
const CAPACITY = { cpu: '8', memory: '32Gi', 'ephemeral-storage': '80Gi', pods: '110' };

/** An instance, as its kubelet knows it. Labels, taints and the cordon count only until it registers. */
export interface Machine extends NodeOptions {
  alive: boolean;
  unschedulable: boolean;
}

export function updatedTaints(taints: Taint[], { addTaints = [], removeTaints = [] }: NodeUpdate): Taint[] {
  const replaced = [...addTaints, ...removeTaints];
  const kept = taints.filter(
    (taint) => !replaced.some(({ key, effect }) => key === taint.key && effect === taint.effect),
  );
  return [...kept, ...addTaints];
}

function readyStatus({ alive, ready }: Machine): string {
  if (!alive) return 'Unknown';
  return ready ? 'True' : 'False';
}

function readyCondition(machine: Machine): object {
  const now = new Date().toISOString();
  return {
    type: 'Ready',
    status: readyStatus(machine),
    reason: machine.ready ? 'KubeletReady' : 'KubeletNotReady',
    message: '',
    lastHeartbeatTime: now,
    lastTransitionTime: now,
  };
}

/** The half of a kubelet that looks after its Node: registration, heartbeats and the Ready condition. */
export class Nodes {
  readonly #client: KubernetesClient;
  readonly #machines: ReadonlyMap<string, Machine>;

  constructor(client: KubernetesClient, machines: ReadonlyMap<string, Machine>) {
    this.#client = client;
    this.#machines = machines;
  }

  async start(background: Background): Promise<void> {
    await pMap([...this.#machines.values()], (machine) => this.register(machine), { concurrency: 8 });
    background.every((NODE_GRACE_SECONDS * 1000) / 5, () =>
      pMap([...this.#machines.values()], (machine) => this.#renewLease(machine), { concurrency: 8 }),
    );
    // On a busy computer a heartbeat can come late. The kubelet then corrects the controller, as a real one does.
    const nodes = await watch(this.#client, NODES, {
      signal: background.signal,
      map: (node: Node) => ({ name: node.metadata.name, status: readiness(node) }),
      onChange: (node) => {
        const machine = node && this.#machines.get(node.name);
        if (machine?.alive && node?.status !== readyStatus(machine)) background.run(this.report(machine));
      },
    });
    background.run(nodes.done);
  }

  async register(machine: Machine): Promise<void> {
    const { name, labels, providerId, taints, unschedulable, kubeletVersion } = machine;
    const body = {
      metadata: { name, labels: { 'kubernetes.io/hostname': name, 'kubernetes.io/os': 'linux', ...labels } },
      spec: { providerID: providerId, taints, unschedulable },
      status: {
        capacity: CAPACITY,
        allocatable: CAPACITY,
        nodeInfo: { kubeletVersion },
        conditions: [readyCondition(machine)],
      },
    };
    await this.#client.request('POST', NODES, { body });
  }

  async report(machine: Machine): Promise<void> {
    const body = { status: { conditions: [readyCondition(machine)] } };
    await this.#client
      .request('PATCH', `${NODES}/${machine.name}/status`, { body, patchType: 'strategic' })
      .catch(ignoreStatus(404));
  }

  /** Taints are one list, so the write is conditional on the version that was read. */
  async update(name: string, update: NodeUpdate): Promise<void> {
    for (;;) {
      try {
        const { metadata, spec } = await this.#client.request<Node>('GET', `${NODES}/${name}`);
        const body = {
          metadata: { resourceVersion: metadata.resourceVersion, labels: update.labels },
          spec: { taints: updatedTaints(spec.taints ?? [], update) },
        };
        await this.#client.request('PATCH', `${NODES}/${name}`, { body });
        return;
      } catch (error) {
        if (hasStatus(error, 404)) return;
        if (!hasStatus(error, 409)) throw error;
      }
    }
  }

  async cordon(name: string, unschedulable: boolean): Promise<void> {
    await this.#client
      .request('PATCH', `${NODES}/${name}`, { body: { spec: { unschedulable } } })
      .catch(ignoreStatus(404));
  }

  async remove(name: string): Promise<void> {
    for (const path of [NODES, LEASES])
      await this.#client.request('DELETE', `${path}/${name}`).catch(ignoreStatus(404));
  }

  /** Every Node is born with a not-ready taint, which a controller lifts. */
  async readyNodesUntainted(): Promise<boolean> {
    const { items } = await this.#client.list(NODES, (node: Node) => node);
    return items.every(
      (node) =>
        readiness(node) !== 'True' || !node.spec.taints?.some(({ key }) => key === 'node.kubernetes.io/not-ready'),
    );
  }

  async #renewLease({ name, alive }: Machine): Promise<void> {
    if (!alive) return;
    // A lease's time has exactly six fractional digits.
    const renewTime = new Date().toISOString().replace('Z', '000Z');
    const body = { metadata: { name }, spec: { holderIdentity: name, leaseDurationSeconds: 40, renewTime } };
    const renewed = await this.#client.request('PATCH', `${LEASES}/${name}`, { body }).catch(ignoreStatus(404));
    if (!renewed) await this.#client.request('POST', LEASES, { body });
  }
}
