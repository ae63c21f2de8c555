import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';

export interface RunOptions {
  cwd?: string;
  /** Laid over `process.env`. */
  env?: Record<string, string>;
  /** Any other is an error, so that a failure is never timed. Default: 0. */
  exitCode?: number;
}

export interface Ran {
  seconds: number;
  stdout: string;
}

const running = new Set<ChildProcess>();

/** Ends what an interrupted or failed suite has left running, with the engines and providers under it. */
export function killAll(): void {
  for (const { pid, exitCode, signalCode } of running)
    if (pid && exitCode === null && !signalCode) process.kill(-pid, 'SIGKILL');
}

/** Runs a program, and times it from spawn to exit. */
export async function run([program = '', ...args]: string[], options: RunOptions = {}): Promise<Ran> {
  const { cwd, env, exitCode = 0 } = options;
  const started = performance.now();
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  running.add(child);
  const [stdout, stderr, [code]] = await Promise.all([text(child.stdout), text(child.stderr), once(child, 'close')]);
  running.delete(child);
  if (code !== exitCode) {
    const output = `${stdout.slice(-4000)}${stderr.slice(-4000)}`;
    throw new Error(`${program} ${args.join(' ')} exited with ${code}, not ${exitCode}.\n${output}`);
  }
  return { seconds: (performance.now() - started) / 1000, stdout };
}

/** Takes the measures in turn, `runs` times over, so that a busy moment hits all alike. Returns each one's medians. */
export async function medians<Name extends string, Figures extends Record<keyof Figures, number>>(
  runs: number,
  measures: Record<Name, () => Promise<Figures>>,
): Promise<Record<Name, Figures>> {
  const series = Object.entries<() => Promise<Figures>>(measures).map(([name, measure]) => ({
    name,
    measure,
    samples: [] as Figures[],
  }));
  for (let round = 0; round < runs; round++) for (const { measure, samples } of series) samples.push(await measure());
  return Object.fromEntries(series.map(({ name, samples }) => [name, medianOf(samples)])) as Record<Name, Figures>;
}

function medianOf<Figures extends Record<keyof Figures, number>>(samples: Figures[]): Figures {
  const keys = Object.keys(samples[0] ?? {}) as (keyof Figures)[];
  const middle = (key: keyof Figures): number | undefined =>
    samples.map((sample) => sample[key]).sort((a, b) => a - b)[Math.floor(samples.length / 2)];
  return Object.fromEntries(keys.map((key) => [key, middle(key)])) as Figures;
}
