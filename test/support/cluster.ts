import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { onTestFinished } from 'vitest';
import { compile } from '../../src/compile/index.ts';
import { checkLimits } from '../../src/compile/limits.ts';
import { findFile, loadCluster } from '../../src/project/load.ts';
import { readTerraformFiles } from '../../src/project/terraform-files.ts';
import { check } from '../../src/spec/check.ts';
import { emptyLock, type Lock, lockNeeds } from '../../src/spec/lock.ts';
import { formatPath, InvalidFileError, type LocatedProblem } from '../../src/spec/problems.ts';
import type { Cluster } from '../../src/spec/resolve.ts';
import { type Root, summariseRoot } from '../../src/terraform/root.ts';

/** Contents by file name. Text alone is eksmith.yaml. */
export type Files = string | Record<string, string | Uint8Array>;

// biome-ignore lint/suspicious/noExplicitAny: tests reach into the document freely
export type Compiled = Record<string, any>;

/** The required fields, as an object and as four lines of YAML. */
export const BASE = { name: 'prod', region: 'us-east-1', version: '1.35', network: { cidr: '10.0.0.0/16' } };
export const BASE_YAML = 'name: prod\nregion: us-east-1\nversion: "1.35"\nnetwork: { cidr: 10.0.0.0/16 }\n';

/** Writes a folder that lasts until the current test ends. */
export function writeFolder(files: Files): string {
  const folder = mkdtempSync(join(tmpdir(), 'eksmith-test-'));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  for (const [name, content] of Object.entries(typeof files === 'string' ? { 'eksmith.yaml': files } : files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

export async function rootIn(folder: string): Promise<Root> {
  return summariseRoot((await readTerraformFiles(folder)).map(({ body }) => body));
}

export async function loadFiles(files: Files, config = '.'): Promise<Cluster> {
  const file = findFile(join(writeFolder(files), config));
  const root = await rootIn(dirname(file));
  return loadCluster(file, (cluster, report) => checkLimits(cluster, root, report));
}

/** What is wrong with these files, each named without its folder. */
export async function problemsIn(files: Files, config?: string): Promise<LocatedProblem[]> {
  try {
    await loadFiles(files, config);
    return [];
  } catch (error) {
    if (!(error instanceof InvalidFileError)) throw error;
    return error.problems.map((problem) => ({ ...problem, file: basename(problem.file) }));
  }
}

/** Checks and resolves `BASE` with these fields. */
export function clusterOf(fields: object = {}): Cluster {
  const { cluster, problems } = check({ ...BASE, ...fields });
  if (problems.length > 0) throw new Error(problems.map((p) => `${formatPath(p.path)}: ${p.message}`).join('\n'));
  return cluster;
}

/** A lock with a made-up entry for everything that the cluster needs. */
export function fakeLock(cluster: Cluster): Lock {
  const { images, addons, zones } = lockNeeds(cluster);
  const lock = emptyLock();
  for (const [key, { family, version }] of images) {
    const release = family === 'bottlerocket' ? '1.50.0-0a1b2c3d' : `${version}.0-20260101`;
    lock.images[key] = { release, ids: { [cluster.region]: 'ami-0123456789abcdef0' } };
  }
  for (const key of addons.keys()) lock.addons[key] = 'v1.0.0-eksbuild.1';
  if (zones) lock.zones[cluster.region] = ['a', 'b', 'c'].map((letter) => cluster.region + letter);
  return lock;
}

/** The Terraform JSON for `BASE` with these fields. */
export function compileJson(fields: object = {}, root?: Root): Compiled {
  const cluster = clusterOf(fields);
  return compile(cluster, fakeLock(cluster), root).toJSON();
}
