import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { closeSync, openSync, readFileSync } from 'node:fs';
import { type AddressInfo, createServer, type Server } from 'node:net';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const START_TIMEOUT_MS = 180_000;

/** Runs the program, and kills its process group when standard input closes. That happens however this process dies. */
const LIFELINE = 'exec 3<&0; (read -r _ <&3; kill -s KILL 0) & exec "$@" </dev/null 3<&-';

/** A server that runs in `folder`, logs to a file there, and can't outlive this process. */
export class Program {
  readonly #name: string;
  readonly #log: string;
  readonly #child: ReturnType<typeof spawn>;
  readonly #exited: Promise<void>;
  #running = true;

  constructor(command: string, args: string[], options: { folder: string; env?: Record<string, string> }) {
    this.#name = basename(command);
    this.#log = join(options.folder, `${this.#name}.log`);
    const log = openSync(this.#log, 'a');
    this.#child = spawn('/bin/sh', ['-c', LIFELINE, this.#name, command, ...args], {
      cwd: options.folder,
      env: { HOME: options.folder, ...options.env },
      stdio: ['pipe', log, log],
      detached: true,
    });
    closeSync(log);
    this.#exited = once(this.#child, 'exit').then(() => {
      this.#running = false;
    });
  }

  /** Polls until `check` resolves to true. Fails with the end of the log if the program exits or takes too long. */
  async until(check: () => Promise<boolean>): Promise<void> {
    const deadline = Date.now() + START_TIMEOUT_MS;
    while (!(await check().catch(() => false))) {
      if (!this.#running || Date.now() > deadline) {
        const tail = readFileSync(this.#log, 'utf8').slice(-2000);
        throw new Error(`${this.#name} ${this.#running ? 'did not become ready' : 'exited'}:\n${tail}`);
      }
      await sleep(100);
    }
  }

  async stop(): Promise<void> {
    this.#child.stdin?.destroy();
    await this.#exited;
  }
}

/** Listens on a free port of the loopback interface, and returns it. */
export async function listen(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

export async function freePort(): Promise<number> {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), 'close');
  return port;
}
