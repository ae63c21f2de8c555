// How time and memory grow with ten times the input.
import { readFile, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { createNetwork } from './account.ts';
import { clusterFile, DISK } from './cluster-file.ts';
import { planJson, stateJson } from './inputs.ts';
import { medians, run } from './process.ts';
import { type Settings, writeFiles } from './suite.ts';
import { inSeconds, type Row, times } from './table.ts';

const MAX_GROWTH = 12;
const MAX_MEGABYTES = 300;
const CLI = fileURLToPath(new URL('../dist/cli.js', import.meta.url));
const REPORT_PEAK = `process.on('exit', () => require('node:fs').writeFileSync('peak', String(process.resourceUsage().maxRSS)));`;

interface Cost {
  seconds: number;
  megabytes: number;
}

/** Each runs in a folder with the small inputs, and in one with the large. */
interface Case {
  work: string;
  /** Arguments of the CLI, or of call.ts. */
  args: (scale: number) => string[];
  library?: boolean;
  /** Whether it must stay under the limit on memory. */
  capped?: boolean;
}

const CASES: Case[] = [
  { work: 'validate, 50 → 500 groups', args: () => ['validate'], capped: true },
  { work: 'synth, 50 → 500 groups', args: () => ['synth'], capped: true },
  { work: 'diff, 50 → 500 groups', args: () => ['diff', '--from', 'before.yaml'], capped: true },
  { work: 'explain, 5 → 50 MB', args: () => ['explain', 'plan.json'] },
  { work: 'validate(), 50 → 500 groups', args: () => ['validate'], library: true, capped: true },
  { work: 'synth(), 50 → 500 groups', args: () => ['synth'], library: true, capped: true },
  { work: 'diff(), 50 → 500 groups', args: () => ['diff', '{"from":"before.yaml"}'], library: true, capped: true },
  { work: 'explain(), 5 → 50 MB', args: () => ['explain', '"plan.json"'], library: true },
  { work: 'readState(), 2 → 20 MB', args: () => ['state', 'state.json'], library: true },
  { work: 'settle, 100 → 1,000 nodes', args: (scale) => ['settle', String(100 * scale)], library: true, capped: true },
];

async function writeInputs(folder: string, scale: number): Promise<void> {
  const network = await createNetwork();
  const cwd = await writeFiles(join(folder, String(scale)), {
    'eksmith.yaml': clusterFile('large', 50 * scale, network, DISK.after),
    'before.yaml': clusterFile('large', 50 * scale, network),
    'plan.json': planJson(5 * scale),
    'state.json': stateJson(2 * scale),
    'report-peak.cjs': REPORT_PEAK,
  });
  // Writes the lock, so that nothing that is measured calls AWS.
  await run(['eksmith', 'synth'], { cwd });
}

/** Bundled, so that no TypeScript loader adds to the memory. */
async function bundleCall(folder: string): Promise<string> {
  await build({
    entryPoints: [fileURLToPath(new URL('call.ts', import.meta.url))],
    outdir: folder,
    outExtension: { '.js': '.mjs' },
    ...{ bundle: true, splitting: true, format: 'esm', platform: 'node', mainFields: ['module', 'main'] },
    external: ['jiti', '@cdktn/hcl2json', '@aws-sdk/*', '@smithy/*', 'undici'],
    banner: { js: "const require = (await import('node:module')).createRequire(import.meta.url);" },
  });
  return join(folder, 'call.mjs');
}

async function measure({ args, library }: Case, folder: string, call: string, scale: number): Promise<Cost> {
  const cwd = join(folder, String(scale));
  await rm(join(cwd, 'eksmith.tf.json'), { force: true });
  const node = [process.execPath, '--require', './report-peak.cjs', library ? call : CLI, ...args(scale)];
  // A process's peak starts at the size of the one that forked it, so a small shell does that.
  const { seconds, stdout } = await run(['sh', '-c', '"$@"; exit $?', 'sh', ...node], { cwd });
  const kibibytes = Number(await readFile(join(cwd, 'peak'), 'utf8'));
  return { seconds: library ? Number(stdout) : seconds, megabytes: (kibibytes * 1024) / 1e6 };
}

function rowsOf({ work, capped }: Case, small: Cost, large: Cost): Row[] {
  const [time, memory] = [large.seconds / small.seconds, large.megabytes / small.megabytes];
  return [
    {
      work,
      eksmith: `${inSeconds(small.seconds)} → ${inSeconds(large.seconds)}`,
      ratio: times(time),
      bar: { text: `≤ ${MAX_GROWTH}×`, met: time <= MAX_GROWTH },
    },
    {
      work: '  peak memory',
      eksmith: `${small.megabytes.toFixed(0)} → ${large.megabytes.toFixed(0)} MB`,
      ratio: times(memory),
      bar: {
        text: `≤ ${MAX_GROWTH}×${capped ? `, ${MAX_MEGABYTES} MB` : ''}`,
        met: memory <= MAX_GROWTH && (!capped || large.megabytes < MAX_MEGABYTES),
      },
    },
  ];
}

export async function scale({ folder, runs }: Settings): Promise<Row[]> {
  const [call] = await Promise.all([bundleCall(folder), writeInputs(folder, 1), writeInputs(folder, 10)]);
  const rows: Row[] = [];
  for (const each of CASES) {
    const { small, large } = await medians(runs, {
      small: () => measure(each, folder, call, 1),
      large: () => measure(each, folder, call, 10),
    });
    rows.push(...rowsOf(each, small, large));
  }
  return rows;
}
