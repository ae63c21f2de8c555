import { mkdir, readFile, rename, symlink, writeFile } from 'node:fs/promises';
import { delimiter, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseEnv } from 'node:util';
import type { Tools } from './install.ts';
import { OFFLINE_ENV } from './moto.ts';

export type Env = Record<string, string>;

const PROGRAMS = ['tofu', 'terraform', 'kubectl', 'actionlint'];
const CLI = fileURLToPath(new URL('../dist/cli.js', import.meta.url));

function shellWord(text: string): string {
  return /^[\w@%+=:,./-]*$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

/** The variables that point eksmith, the engines and kubectl at the sandbox, and away from the user's own accounts. */
export async function createEnvironment(tools: Tools, folder: string, endpoint: string): Promise<Env> {
  const bin = join(folder, 'bin');
  await mkdir(bin);
  for (const name of PROGRAMS) await symlink(join(tools.bin, name), join(bin, name));
  const launcher = `#!/bin/sh\nexec ${shellWord(process.execPath)} ${shellWord(CLI)} "$@"\n`;
  await writeFile(join(bin, 'eksmith'), launcher, { mode: 0o755 });
  for (const name of ['aws-config', 'aws-credentials']) await writeFile(join(folder, name), '');

  // An endpoint that the user has set for one service would win over AWS_ENDPOINT_URL.
  const serviceEndpoints = Object.keys(process.env).filter((name) => name.startsWith('AWS_ENDPOINT_URL_'));
  const noProxy = ['127.0.0.1', process.env.no_proxy ?? process.env.NO_PROXY].filter(Boolean).join(',');
  return {
    ...OFFLINE_ENV,
    ...Object.fromEntries(serviceEndpoints.map((name) => [name, endpoint])),
    AWS_ENDPOINT_URL: endpoint,
    AWS_IGNORE_CONFIGURED_ENDPOINT_URLS: 'false',
    AWS_PROFILE: '',
    AWS_SESSION_TOKEN: '',
    AWS_CONFIG_FILE: join(folder, 'aws-config'),
    AWS_SHARED_CREDENTIALS_FILE: join(folder, 'aws-credentials'),
    TF_CLI_CONFIG_FILE: tools.engineConfig,
    KUBECONFIG: join(folder, 'kubeconfig'),
    NO_PROXY: noProxy,
    no_proxy: noProxy,
    PATH: [bin, process.env.PATH].join(delimiter),
  };
}

/** The file appears whole or not at all. A value is quoted only if a shell needs that. */
export async function writeEnvFile(path: string, env: Env): Promise<void> {
  const lines = Object.entries(env).map(([key, value]) => `${key}=${shellWord(value)}\n`);
  const draft = `${path}.${process.pid}.tmp`;
  await writeFile(draft, lines.join(''));
  await rename(draft, path);
}

export async function readEnvFile(path: string): Promise<Env> {
  return parseEnv(await readFile(path, 'utf8')) as Env;
}
