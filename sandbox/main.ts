import { rm } from 'node:fs/promises';
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { writeEnvFile } from './environment.ts';
import { installTools } from './install.ts';
import { buildCli, startSandbox } from './start.ts';

/** Resolves at a signal, or when npm has died without passing one on. */
function toldToStop(): Promise<void> {
  return new Promise((stop) => {
    for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, () => stop());
    const parent = process.ppid;
    setInterval(() => process.ppid !== parent && stop(), 500).unref();
  });
}

async function main(): Promise<void> {
  const file = parseArgs({ options: { 'env-file': { type: 'string' } } }).values['env-file'];
  if (!file) throw new Error('Usage: npm run sandbox -- --env-file FILE');
  // npm runs scripts in the package's folder, and says in INIT_CWD where the user was.
  const envFile = resolve(process.env.INIT_CWD ?? '.', file);
  await rm(envFile, { force: true });
  await Promise.all([installTools(), buildCli()]);

  const stopped = toldToStop();
  const sandbox = await startSandbox();
  try {
    await writeEnvFile(envFile, sandbox.env);
    console.error(`The sandbox is ready at ${sandbox.env.AWS_ENDPOINT_URL}. Ctrl-C stops it.`);
    console.error(`In another shell: set -a; . ${envFile}; set +a`);
    await stopped;
  } finally {
    await rm(envFile, { force: true });
    await sandbox.stop();
  }
}

try {
  await main();
  process.exit(0);
} catch (error) {
  console.error((error as Error).message);
  process.exit(1);
}
