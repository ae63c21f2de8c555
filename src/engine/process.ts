import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';

export interface Interrupts {
  /** Asks the engine to stop, which lets it save its state. */
  signal?: AbortSignal;
  /** Tells it again, and then it stops at once. */
  forceSignal?: AbortSignal;
}

export interface RunOptions extends Interrupts {
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** Takes standard output line by line, in place of `stdout`. */
  onLine?: (line: string) => void;
}

export interface Outcome {
  ok: boolean;
  stdout: string;
  stderr: string;
}

export async function run(program: string, args: string[], options: RunOptions): Promise<Outcome> {
  const { cwd, env, signal, forceSignal, onLine } = options;
  // In a process group of its own the engine hears one Ctrl-C once, from us. Twice, it would abandon its state.
  const child = spawn(program, args, { cwd, env, stdio: ['ignore', 'pipe', 'pipe'], detached: !!signal });
  const interrupt = (): void => void child.kill('SIGINT');
  for (const each of [signal, forceSignal]) each?.addEventListener('abort', interrupt);
  try {
    if (onLine) createInterface({ input: child.stdout }).on('line', onLine);
    const [[code], stdout, stderr] = await Promise.all([
      once(child, 'close'),
      onLine ? '' : text(child.stdout),
      text(child.stderr),
    ]);
    return { ok: code === 0, stdout, stderr };
  } finally {
    for (const each of [signal, forceSignal]) each?.removeEventListener('abort', interrupt);
  }
}
