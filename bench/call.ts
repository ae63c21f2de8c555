// Makes one library call in a process of its own, and prints how many seconds the call took.
import assert from 'node:assert/strict';
import { readFile } from 'node:fs/promises';

type Call = () => Promise<unknown>;

const REPLICAS = 30;

/** Replaces a group. Each node has 30 pods, and each app has 30 replicas under a budget. */
async function settle(nodes: string): Promise<Call> {
  const { World } = await import('../test/support/world/world.ts');
  const group = { key: 'workers', size: Number(nodes) };
  const apps = Array.from({ length: group.size }, (_, at) => ({ name: `app${at}`, replicas: REPLICAS, budgets: [3] }));
  const world = await World.with([group], apps);
  return async () => {
    await world.apply([{ ...group, generation: 2 }]);
    assert.deepEqual(world.cluster.lost, []);
    for (const { evictions } of world.cluster.apps.values()) assert.deepEqual(evictions, Array(REPLICAS).fill(1));
  };
}

async function state(file: string): Promise<Call> {
  const { readState } = await import('../src/terraform/state.ts');
  return async () => assert(readState(await readFile(file, 'utf8')).objects.length > 0);
}

async function exported(name: string, argument: string): Promise<Call> {
  const library = await import('../src/index.ts');
  return () => Reflect.get(library, name)(JSON.parse(argument));
}

const [name = '', argument = '{}'] = process.argv.slice(2);
const internal: Record<string, typeof state> = { settle, state };
const call = await (internal[name]?.(argument) ?? exported(name, argument));
const started = performance.now();
await call();
console.log((performance.now() - started) / 1000);
