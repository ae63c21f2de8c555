// `eksmith settle` against `kubectl drain`, each on a cluster of its own.
import { join } from 'node:path';
import { observe } from '../sandbox/kubernetes/observer.ts';
import { ENVIRONMENT } from '../src/settle/input.ts';
import { createNetwork, sandbox, withLatency } from './account.ts';
import { run } from './process.ts';
import { appPods, awaitApps, createScene, type Layout, LIMITS, type Scene } from './scene.ts';
import { progress, type Settings, writeFiles } from './suite.ts';
import { compare, inSeconds, type Row } from './table.ts';

const CASES = [
  { work: 'drain 20 nodes, 200 pods, uneven', size: 20, even: false, startMs: 1000, bar: 3 },
  { work: 'drain 20 nodes, 200 pods, even', size: 20, even: true, startMs: 1000, bar: 1.5 },
  { work: 'drain 4 nodes, 40 pods of 10 s, uneven', size: 4, even: false, startMs: 10_000 },
];

interface Outcome {
  seconds: number;
  evictionsPerPod: number;
  /** Apps that had fewer pods serving than their budget asks. */
  breaches: number;
}

async function settle({ wanted: { groups, ...header } }: Scene): Promise<number> {
  const env = {
    [ENVIRONMENT.step]: 'settle',
    [ENVIRONMENT.input]: JSON.stringify({ ...header, groupCount: groups.length }),
    ...Object.fromEntries(groups.map((group, index) => [ENVIRONMENT.group + index, JSON.stringify(group)])),
  };
  return (await run(['eksmith', 'settle'], { env })).seconds;
}

async function kubectlDrain({ oldNodes, wanted }: Scene, folder: string): Promise<number> {
  const { name } = wanted.cluster;
  const { endpoint, ca, token } = await sandbox().eks.adminAccess({ cluster: name });
  const cwd = await writeFiles(join(folder, name), { 'ca.pem': ca });
  const access = [`--server=${endpoint}`, '--certificate-authority=ca.pem', `--token=${token}`, '--cache-dir=.'];
  let seconds = 0;
  for (const node of oldNodes)
    seconds += (await run(['kubectl', ...access, 'drain', node, '--ignore-daemonsets'], { cwd })).seconds;
  return seconds;
}

async function judge(scene: Scene, layout: Layout, drain: () => Promise<number>): Promise<Outcome> {
  const { client, oldNodes, wanted } = scene;
  const observer = await observe(client);
  const seconds = await drain();
  progress(`Drained ${wanted.cluster.name} in ${inSeconds(seconds)}`);
  await awaitApps(client, layout);
  const seen = await observer.stop();
  if ((await appPods(client)).some(({ spec }) => oldNodes.includes(spec.nodeName ?? '')))
    throw new Error(`Pods are left on the old nodes of ${wanted.cluster.name}.`);
  await client.close();
  const apps = [...LIMITS].map(([app, limit]) => ({
    ...{ lowest: 0, deleted: 0, ...seen[app] },
    allowed: typeof limit === 'number' ? limit : Math.ceil((layout.size * Number.parseInt(limit, 10)) / 100),
  }));
  return {
    seconds,
    evictionsPerPod: apps.reduce((sum, { deleted }) => sum + deleted, 0) / (layout.size * apps.length),
    breaches: apps.filter(({ lowest, allowed }) => lowest < layout.size - allowed).length,
  };
}

function rowsOf({ work, bar }: (typeof CASES)[number], ours: Outcome, peer: Outcome): Row[] {
  return [
    compare(work, ours.seconds, peer.seconds, bar),
    {
      work: '  evictions for each pod',
      eksmith: ours.evictionsPerPod.toFixed(3),
      peer: peer.evictionsPerPod.toFixed(3),
      bar: { text: '1.0', met: ours.evictionsPerPod === 1 },
    },
    {
      work: '  budgets broken',
      eksmith: String(ours.breaches),
      peer: String(peer.breaches),
      bar: { text: '0', met: ours.breaches === 0 },
    },
  ];
}

export async function drain({ folder }: Settings): Promise<Row[]> {
  const network = await createNetwork();
  const contests = await Promise.all(
    CASES.map(async (layout, index) => {
      const scene = (side: string): Promise<Scene> => createScene(`${side}-${index}`, layout, network);
      const [ours, peer] = await Promise.all([scene('eksmith'), scene('kubectl')]);
      return { layout, ours, peer };
    }),
  );
  progress('The clusters are ready');
  // kubectl mostly sleeps, so its drains all run at once. Ours run beside them, one after the other.
  let turn: Promise<unknown> = Promise.resolve();
  const rows = await withLatency(() =>
    Promise.all(
      contests.map(async ({ layout, ours, peer }) => {
        const settled = turn.then(() => judge(ours, layout, () => settle(ours)));
        turn = settled;
        const drained = judge(peer, layout, () => kubectlDrain(peer, folder));
        return rowsOf(layout, ...(await Promise.all([settled, drained])));
      }),
    ),
  );
  return rows.flat();
}
