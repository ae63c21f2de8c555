import { expect } from 'vitest';
import { observe } from '../../sandbox/kubernetes/observer.ts';
import { tagsOf } from './account.ts';
import type { Deployment } from './deployment.ts';
import { createBudget, createDaemonSet, createDeployment, createStatefulSet, waitUntilReady } from './workloads.ts';

const REPLICAS = { web: 4, db: 2, unbudgeted: 4 };

export async function nodesOf(cluster: Deployment, key?: string) {
  const query = { labelSelector: key && `eksmith/group=${key}` };
  return (await (await cluster.kubernetes()).list('/api/v1/nodes', (node) => node, { query })).items;
}

/** A Deployment and a StatefulSet under budgets, a Deployment under none, and a DaemonSet. */
export async function deployApps(cluster: Deployment, spec: object = {}) {
  const client = await cluster.kubernetes();
  await Promise.all([
    createDeployment(client, 'web', REPLICAS.web, { spec }),
    createStatefulSet(client, 'db', REPLICAS.db, { spec, volume: true }),
    createDeployment(client, 'unbudgeted', REPLICAS.unbudgeted, { spec }),
    createDaemonSet(client, 'agent'),
  ]);
  await Promise.all(['web', 'db'].map((app) => createBudget(client, app, { maxUnavailable: 1 })));
}

/** Runs `work`, and checks that no app of `deployApps` ever lacked more than one pod. */
export async function withinBudgets<Result>(cluster: Deployment, work: () => Promise<Result>, byEks = false) {
  const client = await cluster.kubernetes();
  const observer = await observe(client);
  const result = await work();
  for (const [app, count] of Object.entries(REPLICAS)) await waitUntilReady(client, app, count);
  const seen = await observer.stop();
  // When EKS drains, only budgets count.
  for (const app of byEks ? ['web', 'db'] : Object.keys(REPLICAS))
    expect(seen[app].lowest, app).toBeGreaterThanOrEqual(REPLICAS[app] - 1);
  return { result, seen, moved: seen.web.deleted + seen.db.deleted + seen.unbudgeted.deleted };
}

export async function expectNoMarks(cluster: Deployment) {
  for (const { metadata, spec } of await nodesOf(cluster)) {
    expect(spec.unschedulable).toBeFalsy();
    expect(JSON.stringify([spec.taints, metadata.annotations, metadata.labels])).not.toMatch(
      /eksmith\/(?!group)|scale-down|exclude-from/,
    );
  }
  for (const group of Object.values(await cluster.groups())) {
    const tags = tagsOf(group);
    expect(Object.keys(tags).filter((key) => /^eksmith:(busy|surge|updating)/.test(key))).toEqual([]);
    expect(group.SuspendedProcesses.map(({ ProcessName }) => ProcessName)).toEqual(
      tags['eks:nodegroup-name'] ? [] : ['AZRebalance'],
    );
  }
}

export function expectAllNew(before: string[], after: string[], count = before.length) {
  expect(after).toHaveLength(count);
  expect(after.filter((id) => before.includes(id))).toEqual([]);
}
