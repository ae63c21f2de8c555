import { execFile } from 'node:child_process';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { startFront } from './aws/front.ts';
import { createEnvironment, type Env } from './environment.ts';
import { installTools } from './install.ts';
import { startControlPlane } from './kubernetes/control-plane.ts';
import { startMoto } from './moto.ts';

export interface Sandbox {
  /** To be laid over `process.env`. */
  env: Env;
  stop(): Promise<void>;
}

/** Builds `dist`, which is what the sandbox's `eksmith` runs. */
export async function buildCli(): Promise<void> {
  const cwd = fileURLToPath(new URL('..', import.meta.url));
  await promisify(execFile)(process.execPath, ['--import', 'tsx', 'scripts/build.ts'], { cwd });
}

/** Starts an empty AWS account on loopback. It installs the programs first, if the cache lacks them. */
export async function startSandbox(): Promise<Sandbox> {
  const tools = await installTools();
  const folder = await mkdtemp(join(tmpdir(), 'eksmith-sandbox-'));
  const parts: { stop(): unknown }[] = [];
  const stop = async (): Promise<void> => {
    for (const part of parts.splice(0).reverse()) await part.stop();
    await rm(folder, { recursive: true, force: true });
  };
  try {
    const moto = await startMoto(tools.bin, folder);
    parts.push(moto);
    const front = await startFront({ motoUrl: moto.url, startControlPlane });
    parts.push(front);
    return { env: await createEnvironment(tools, folder, front.url), stop };
  } catch (error) {
    await stop();
    throw error;
  }
}
