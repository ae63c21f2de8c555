// The host for a person at a terminal. Results go to standard output, and all else to standard error.
import { createInterface } from 'node:readline/promises';
import type { Interrupts } from '../engine/process.ts';
import type { Host } from '../workflows/host.ts';
import { renderReport } from './report-text.ts';
import { printable } from './text.ts';

export function say(text: string): void {
  process.stderr.write(`${printable(text)}\n`);
}

export function hasColour(stream: NodeJS.WriteStream): boolean {
  if (process.env.NO_COLOR) return false;
  const forced = process.env.FORCE_COLOR;
  return forced === undefined ? stream.isTTY === true && stream.hasColors() : !['0', 'false'].includes(forced);
}

/** With `json`, standard output is kept for the result. */
export function terminalHost({ json }: { json?: boolean }, signal?: AbortSignal): Host {
  const out = json ? process.stderr : process.stdout;
  return {
    notify(event) {
      if (event.type === 'progress') say(event.message);
      else out.write(renderReport(event.report, hasColour(out)));
    },
    ask: process.stdin.isTTY ? (question) => ask(question, signal) : undefined,
  };
}

async function ask(question: string, signal?: AbortSignal): Promise<boolean> {
  const lines = createInterface({ input: process.stdin, output: process.stderr, terminal: false });
  const ended = new Promise<string>((resolve) => lines.once('close', () => resolve('')));
  const answer = await Promise.race([lines.question(`${question} Type yes: `, { signal }).catch(() => ''), ended]);
  lines.close();
  return answer.trim() === 'yes';
}

/** From now on, a first signal stops the engine gently, and a second at once. */
function catchInterrupts(): Required<Interrupts> {
  const [gentle, forced] = [new AbortController(), new AbortController()];
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) {
    process.on(name, () => {
      if (!gentle.signal.aborted) {
        say('Stopping, so that the engine can save its state. Another Ctrl-C may lose it.');
        gentle.abort();
        // npm and npx pass on a Ctrl-C that the terminal has already delivered.
        setTimeout(() => process.once('SIGINT', () => forced.abort()), 1000).unref();
      }
    });
  }
  return { signal: gentle.signal, forceSignal: forced.signal };
}

/** A command's options, with what a workflow that runs the engine needs from the terminal. */
export function atTerminal<Given extends { json?: boolean }>(options: Given): Given & Interrupts & { host: Host } {
  const interrupts = catchInterrupts();
  return { ...options, ...interrupts, host: terminalHost(options, interrupts.signal) };
}
