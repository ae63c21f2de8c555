import { ignoreStatus, type KubernetesClient } from '../../src/kubernetes/client.ts';
import { watch } from '../../src/kubernetes/watch.ts';
import type { Background } from './background.ts';
import type { Machine } from './nodes.ts';
import { isReady, PODS, type Pod, podPath, podsOn } from './objects.ts';
import type { PodTimes } from './types.ts';
import type { Volumes } from './volumes.ts';

type Step = 'start' | 'ready' | 'unready' | 'finish' | 'stop' | 'kill';

export interface PodsOptions {
  client: KubernetesClient;
  background: Background;
  volumes: Volumes;
  machines: ReadonlyMap<string, Machine>;
  times: PodTimes;
}

function annotation(pod: Pod, name: string): string | undefined {
  return pod.metadata.annotations?.[`sandbox/${name}`];
}

/** The half of a kubelet that runs pods. No container runs: it waits as long as one would, and reports. */
export class Pods {
  readonly #options: PodsOptions;
  readonly #terminated = new Set<string>();
  readonly #pods = new Map<string, Pod>();
  /** By pod UID. A timer whose entry has been replaced does nothing. */
  readonly #pending = new Map<string, { step: Step }>();

  constructor(options: PodsOptions) {
    this.#options = options;
  }

  async start(): Promise<void> {
    const { client, background, volumes } = this.#options;
    const pods = await watch(client, PODS, {
      signal: background.signal,
      map: (pod: Pod) => pod,
      onChange: (pod, previous) => {
        if (pod) {
          this.#pods.set(pod.metadata.uid, pod);
          this.#schedule(pod);
        } else if (previous) {
          this.#pods.delete(previous.metadata.uid);
          this.#pending.delete(previous.metadata.uid);
          volumes.release(previous);
        }
      },
    });
    background.run(pods.done);
  }

  /** Looks again at a node's pods, after its machine changed. */
  review(node: string): void {
    for (const pod of this.#pods.values()) if (pod.spec.nodeName === node) this.#schedule(pod);
  }

  /** Kills the pods of a machine that is gone, and any that the scheduler still binds to it. */
  async terminate(node: string): Promise<void> {
    this.#terminated.add(node);
    await Promise.all((await podsOn(this.#options.client, node)).map((pod) => this.#take('kill', pod)));
  }

  #schedule(pod: Pod): void {
    const { uid } = pod.metadata;
    const step = this.#nextStep(pod);
    if (step === undefined) this.#pending.delete(uid);
    if (step === undefined || step === this.#pending.get(uid)?.step) return;
    const entry = { step };
    this.#pending.set(uid, entry);
    this.#options.background.after(this.#delay(step, pod), async () => {
      if (this.#pending.get(uid) !== entry) return;
      try {
        await this.#take(step, pod);
      } finally {
        if (this.#pending.get(uid) === entry) this.#pending.delete(uid);
      }
    });
  }

  #nextStep(pod: Pod): Step | undefined {
    const node = pod.spec.nodeName ?? '';
    const machine = this.#options.machines.get(node);
    if (!machine) return this.#terminated.has(node) ? 'kill' : undefined;
    if (!machine.alive) return undefined;
    if (pod.metadata.deletionTimestamp) return 'stop';
    if (!machine.ready) return undefined;
    if (pod.status.phase === 'Pending') return 'start';
    if (pod.status.phase !== 'Running') return undefined;
    const healthy = annotation(pod, 'ready') !== 'false';
    if (healthy !== isReady(pod)) return healthy ? 'ready' : 'unready';
    return annotation(pod, 'run-ms') ? 'finish' : undefined;
  }

  #delay(step: Step, pod: Pod): number {
    const { startMs, stopMs } = this.#options.times;
    const graceMs = (pod.metadata.deletionGracePeriodSeconds ?? 0) * 1000;
    if (step === 'start') return Number(annotation(pod, 'start-ms') ?? startMs);
    if (step === 'stop') return Math.min(Number(annotation(pod, 'stop-ms') ?? stopMs), graceMs);
    return step === 'finish' ? Number(annotation(pod, 'run-ms')) : 0;
  }

  async #take(step: Step, pod: Pod): Promise<void> {
    const { client, volumes } = this.#options;
    switch (step) {
      case 'start':
        await volumes.attach(pod);
        if (!this.#pods.has(pod.metadata.uid)) return volumes.release(pod);
        return this.#report(pod, 'Running', annotation(pod, 'ready') !== 'false');
      case 'ready':
      case 'unready':
        return this.#report(pod, 'Running', step === 'ready');
      case 'finish':
        volumes.release(pod);
        return this.#report(pod, 'Succeeded', false);
      case 'stop':
      case 'kill': {
        const body = { gracePeriodSeconds: 0, preconditions: { uid: pod.metadata.uid } };
        await client.request('DELETE', podPath(pod), { body }).catch(ignoreStatus(404, 409));
      }
    }
  }

  /** The UID keeps the report from a newer pod of the same name: the server answers 422. */
  async #report(pod: Pod, phase: string, ready: boolean): Promise<void> {
    const condition = { type: 'Ready', status: ready ? 'True' : 'False', lastTransitionTime: new Date().toISOString() };
    const body = { metadata: { uid: pod.metadata.uid }, status: { phase, conditions: [condition] } };
    await this.#options.client
      .request('PATCH', `${podPath(pod)}/status`, { body, patchType: 'strategic' })
      .catch(ignoreStatus(404, 409, 422));
  }
}
