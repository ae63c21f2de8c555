// npm run bench -- [--peer DIR] [--runs N] [--keep] [SUITE...]. docs/benchmark.md has the method.
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { availableParallelism, cpus, tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { Argument, Command, InvalidArgumentError } from 'commander';
import { writeEnvFile } from '../sandbox/environment.ts';
import { buildCli, startSandbox } from '../sandbox/start.ts';
import { drain } from './drain.ts';
import { plan20, plan100 } from './plan.ts';
import { killAll } from './process.ts';
import { scale } from './scale.ts';
import { progress, type Suite } from './suite.ts';
import { type Row, renderTable } from './table.ts';

const SUITES = { plan20, plan100, drain, scale } satisfies Record<string, Suite>;
type Name = keyof typeof SUITES;

interface Options {
  peer?: string;
  runs: number;
  keep?: boolean;
}

function count(text: string): number {
  if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('Give a whole number, 1 or more.');
  return Number(text);
}

/** Each suite has a sandbox of its own, so that none pays for another's clusters. */
async function runSuite(name: Name, { peer, runs, keep }: Options): Promise<Row[]> {
  const [folder, { PATH }] = [await mkdtemp(join(tmpdir(), `eksmith-bench-${name}-`)), process.env];
  const sandbox = await startSandbox();
  const interrupted = Promise.race(['SIGINT', 'SIGTERM'].map((signal) => once(process, signal)));
  try {
    Object.assign(process.env, sandbox.env);
    await writeEnvFile(join(folder, 'sandbox.env'), sandbox.env);
    progress(`Running ${name} in ${folder}`);
    const rows = await Promise.race([SUITES[name]({ folder, runs, peer }), interrupted.then(() => undefined)]);
    if (!rows) throw new Error('Interrupted.');
    if (keep) {
      progress(`The sandbox and the folder stay until Ctrl-C.\n${renderTable(rows)}`);
      await interrupted;
    }
    return rows;
  } finally {
    killAll();
    process.env.PATH = PATH;
    await sandbox.stop();
    await rm(folder, { recursive: true, force: true, maxRetries: 3 });
  }
}

async function main(names: Name[], options: Options): Promise<void> {
  process.env.EKSMITH_SANDBOX_DEFAULT_QPS = '1';
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
  await buildCli();
  const rows: Row[] = [];
  try {
    for (const name of names) rows.push(...(await runSuite(name, options)));
  } catch (error) {
    console.error(error);
    process.exitCode = 1;
  }
  console.log(`${availableParallelism()} cores of ${cpus()[0]?.model}, Node ${process.version}, runs: ${options.runs}`);
  console.log(`Plans are compared with ${options.peer ? 'the peer' : "the engine's empty plan"}.\n`);
  console.log(renderTable(rows));
  // A suite that failed may have left waits behind.
  process.exit();
}

await new Command('bench')
  .addArgument(new Argument('[suite...]').choices(Object.keys(SUITES)).default(Object.keys(SUITES)))
  .option('--peer <folder>', 'a Terraform root to compare plans with', (path) => resolve(path))
  .option('--runs <count>', 'take the median of this many runs; each drain runs once', count, 3)
  .option('--keep', 'after a suite, keep its sandbox and folder until Ctrl-C')
  .action(main)
  .parseAsync();
