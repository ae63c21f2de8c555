import { spawn, spawnSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { link, mkdir, mkdtemp, readdir, realpath, rm, stat, symlink, writeFile } from 'node:fs/promises';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

const PACKAGES = [
  'opentofu=1.11.5',
  'terraform=1.15.5',
  'terraform-provider-aws=6.46.0',
  'terraform-provider-time=0.14.0',
  'terraform-provider-null=3.3.0',
  'terraform-provider-cloudinit=2.4.0',
  'terraform-provider-tls=4.3.0',
  'moto=5.1.22',
  'flask',
  'flask-cors',
  'etcd=3.4.16',
  'kubernetes-server=1.34.3',
  'kubernetes-client=1.34.3',
  'actionlint=1.7.12',
];
/** The oldest Node that the package supports, and the current LTS. */
const NODES = { oldest: 'nodejs=20.20.2', lts: 'nodejs=24.16.0' };
const INSTALLERS = ['micromamba', 'mamba', 'conda'];
const DAY_MS = 24 * 60 * 60 * 1000;

export const NO_INSTALLER =
  "The sandbox's programs come from conda-forge, and none of micromamba, mamba and conda is on PATH. " +
  'Install one (https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html) and run this again.';

export interface Tools {
  /** The folder that holds every program, Python and OpenSSL too. */
  bin: string;
  /** A CLI configuration under which both engines take providers from the cache and from nowhere else. */
  engineConfig: string;
}

type Finish = (root: string) => Promise<void>;

/** The link to a finished install. Each list of pins has a cache of its own. */
function linkFor(packages: string[]): string {
  const pinsHash = createHash('sha256').update(packages.join('\n')).digest('hex').slice(0, 12);
  return join(process.env.XDG_CACHE_HOME || join(homedir(), '.cache'), 'eksmith', pinsHash, 'current');
}

function findInstaller(): string | undefined {
  return INSTALLERS.find((name) => spawnSync(name, ['--version']).status === 0);
}

/** Whether the programs are installed, or can be. */
export function toolsAvailable(): boolean {
  return existsSync(linkFor(PACKAGES)) || findInstaller() !== undefined;
}

/** Installs the pinned programs, unless the cache has them. */
export async function installTools(): Promise<Tools> {
  const root = await cached(PACKAGES, writeMirror);
  return { bin: join(root, 'env', 'bin'), engineConfig: join(root, 'engine.tfrc') };
}

/** Installs a Node for the package to be tested on. Resolves to the folder that holds `node` and `npm`. */
export async function installNode(release: keyof typeof NODES): Promise<string> {
  return join(await cached([NODES[release]]), 'env', 'bin');
}

async function cached(packages: string[], finish?: Finish): Promise<string> {
  if (!existsSync(linkFor(packages))) await install(packages, finish);
  return realpath(linkFor(packages));
}

/**
 * A conda environment can't be moved, so each attempt builds its own and publishes it by making one symbolic link.
 * An interrupted attempt is never seen, and of two at once the first to finish wins.
 */
async function install(packages: string[], finish?: Finish): Promise<void> {
  const current = linkFor(packages);
  const cache = dirname(current);
  const installer = findInstaller();
  if (!installer) throw new Error(NO_INSTALLER);
  console.error(`Installing the sandbox's programs with ${installer} into ${cache}`);
  await mkdir(cache, { recursive: true });
  await removeAbandonedAttempts(cache);
  const root = await mkdtemp(join(cache, 'install-'));
  try {
    const options = ['--yes', '--quiet', '--override-channels', '--channel', 'conda-forge'];
    const child = spawn(installer, ['create', '--prefix', join(root, 'env'), ...options, ...packages], {
      stdio: ['ignore', process.stderr, process.stderr],
    });
    const [code, signal] = await once(child, 'exit');
    if (code !== 0) throw new Error(`${installer} could not install the sandbox's programs (${code ?? signal}).`);
    await finish?.(root);
    await symlink(root, current);
  } catch (error) {
    await rm(root, { recursive: true, force: true });
    if (!existsSync(current)) throw error;
  }
}

async function removeAbandonedAttempts(cache: string): Promise<void> {
  for (const name of await readdir(cache)) {
    const path = join(cache, name);
    const found = await stat(path).catch(() => undefined);
    if (!found || Date.now() - found.mtimeMs > DAY_MS) await rm(path, { recursive: true, force: true });
  }
}

/** conda-forge unpacks providers under Terraform's registry name. OpenTofu looks under its own, and follows no symbolic link. */
async function writeMirror(root: string): Promise<void> {
  const mirror = join(root, 'env', 'plugins');
  const source = join(mirror, 'registry.terraform.io');
  for (const path of await readdir(source, { recursive: true })) {
    if (!(await stat(join(source, path))).isFile()) continue;
    const target = join(mirror, 'registry.opentofu.org', path);
    await mkdir(dirname(target), { recursive: true });
    await link(join(source, path), target);
  }
  const config = `provider_installation {\n  filesystem_mirror {\n    path = ${JSON.stringify(mirror)}\n  }\n}\n`;
  await writeFile(join(root, 'engine.tfrc'), config);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  try {
    console.log((await installTools()).bin);
  } catch (error) {
    console.error((error as Error).message);
    process.exitCode = 1;
  }
}
