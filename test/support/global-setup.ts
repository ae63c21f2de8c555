import type { TestProject } from 'vitest/node';
import { type Env, readEnvFile } from '../../sandbox/environment.ts';

declare module 'vitest' {
  interface ProvidedContext {
    sandboxEnv: Env;
  }
}

/** Gives all end-to-end tests one sandbox: a new one, or the running one whose file EKSMITH_SANDBOX_ENV names. */
export default async function setup(project: TestProject) {
  const envFile = process.env.EKSMITH_SANDBOX_ENV;
  if (envFile) return project.provide('sandboxEnv', await readEnvFile(envFile));

  // The sandbox's use of the SDK would print a notice on Node 20.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
  const { buildCli, startSandbox } = await import('../../sandbox/start.ts');
  await buildCli();
  const sandbox = await startSandbox();
  project.provide('sandboxEnv', sandbox.env);
  return sandbox.stop;
}
