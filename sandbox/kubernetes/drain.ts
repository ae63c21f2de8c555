import { setTimeout as sleep } from 'node:timers/promises';
import { ignoreStatus, type KubernetesClient } from '../../src/kubernetes/client.ts';
import { type Pod, podPath, podsOn } from './objects.ts';
import type { DrainResult } from './types.ts';

const POLL_MS = 250;

function staysOnNode({ metadata }: Pod): boolean {
  const controller = metadata.ownerReferences?.find((owner) => owner.controller);
  return controller?.kind === 'DaemonSet' || metadata.annotations?.['kubernetes.io/config.mirror'] !== undefined;
}

/** The plain drain that EKS does itself in a managed update. It shares no logic with eksmith's own, which it helps to test. */
export async function evictAll(
  client: KubernetesClient,
  node: string,
  { timeoutMs, signal }: { timeoutMs: number; signal?: AbortSignal },
): Promise<DrainResult> {
  const deadline = Date.now() + timeoutMs;
  for (;;) {
    const pods = (await podsOn(client, node)).filter((pod) => !staysOnNode(pod));
    if (pods.length === 0 || Date.now() >= deadline || signal?.aborted) {
      return { remaining: pods.map(({ metadata }) => `${metadata.namespace}/${metadata.name}`) };
    }
    for (const pod of pods) {
      const { name, namespace, uid, deletionTimestamp } = pod.metadata;
      if (deletionTimestamp) continue;
      const body = {
        apiVersion: 'policy/v1',
        kind: 'Eviction',
        metadata: { name, namespace },
        deleteOptions: { preconditions: { uid } },
      };
      // Its namespace is going, it is gone or replaced, its budget is used up, or it has two budgets.
      await client.request('POST', `${podPath(pod)}/eviction`, { body }).catch(ignoreStatus(403, 404, 409, 429, 500));
    }
    await sleep(POLL_MS);
  }
}
