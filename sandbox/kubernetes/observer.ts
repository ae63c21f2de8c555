import type { KubernetesClient } from '../../src/kubernetes/client.ts';
import { watch } from '../../src/kubernetes/watch.ts';
import { isReady, PODS, type Pod } from './objects.ts';

export interface AppReport {
  /** Pods that are Ready and not terminating. */
  ready: number;
  /** The lowest that `ready` has been since the observer started. */
  lowest: number;
  created: number;
  deleted: number;
}

/** By the pods' `app` label. */
export type Report = Record<string, AppReport>;

export interface Observer {
  /** What has been seen so far. */
  report(): Report;
  /** Catches up with all that happened before the call, and stops. Fails if it may have missed something. */
  stop(): Promise<Report>;
}

interface Seen {
  app: string | undefined;
  name: string;
  serving: boolean;
}

function see(pod: Pod): Seen {
  const { labels, name, deletionTimestamp } = pod.metadata;
  return { app: labels?.app, name, serving: isReady(pod) && !deletionTimestamp };
}

/** Counts each app's serving pods after every event. It never reads a budget's status, so it can judge a drain. */
export async function observe(client: KubernetesClient): Promise<Observer> {
  const apps: Report = {};
  const marker = `observer-${crypto.randomUUID()}`;
  let caughtUp = (): void => {};
  let started = false;
  let gap: Error | undefined;

  const appOf = (name: string): AppReport => (apps[name] ??= { ready: 0, lowest: 0, created: 0, deleted: 0 });
  const pods = await watch(client, PODS, {
    map: see,
    onRetry: (error) => {
      if (error.status === 410 || error.status === 504) gap = error;
    },
    onChange: (pod, previous) => {
      if (!pod && previous?.name === marker) caughtUp();
      if (previous?.app && previous.serving) appOf(previous.app).ready--;
      if (pod?.app && pod.serving) appOf(pod.app).ready++;
      const name = previous?.app ?? pod?.app;
      if (!name) return;
      const app = appOf(name);
      app.lowest = started ? Math.min(app.lowest, app.ready) : app.ready;
      if (started && !previous) app.created++;
      if (!pod) app.deleted++;
    },
  });
  started = true;

  return {
    report: () => structuredClone(apps),
    stop: async () => {
      const seen = new Promise<void>((resolve) => {
        caughtUp = resolve;
      });
      await flashPod(client, marker);
      await Promise.race([seen, pods.done]);
      await pods.stop();
      if (gap) throw new Error('The observer missed events.', { cause: gap });
      return apps;
    },
  };
}

/** Makes and deletes a pod that is never scheduled. Events come in order, so whoever sees it go has seen all before it. */
async function flashPod(client: KubernetesClient, name: string): Promise<void> {
  const path = '/api/v1/namespaces/kube-public/pods';
  const spec = { schedulerName: 'none', containers: [{ name: 'marker', image: 'none' }] };
  await client.request('POST', path, { body: { metadata: { name }, spec } });
  await client.request('DELETE', `${path}/${name}`);
}
