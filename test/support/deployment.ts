import { spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { expect } from 'vitest';
import { stringify } from 'yaml';
import { KubernetesClient } from '../../src/kubernetes/client.ts';
import { clients, createNetwork, removeCluster, sandbox, scalingGroupsOf, tagsOf } from './account.ts';

export function uniqueName(stem: string) {
  return `${stem}-${randomBytes(3).toString('hex')}`;
}

/** Starts a program with no terminal. `output` grows as it prints. */
export function start(program: string, args: string[], cwd: string, env: Record<string, string | undefined> = {}) {
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    detached: true,
  });
  const printed = { stdout: '', stderr: '', output: '' };
  for (const stream of ['stdout', 'stderr'] as const) {
    child[stream].setEncoding('utf8').on('data', (text) => {
      printed[stream] += text;
      printed.output += text;
    });
  }
  return { child, printed, done: once(child, 'close').then(([code]) => ({ code, ...printed })) };
}

/** One cluster's folder, used as a person would use it. */
export class Deployment {
  readonly folder = join(mkdtempSync(join(tmpdir(), 'eksmith-test-')), 'my cluster');
  // biome-ignore lint/suspicious/noExplicitAny: tests edit any part of the file.
  readonly file: any;
  #client: KubernetesClient | undefined;

  /** False leaves eksmith.yaml to the commands. */
  saves: boolean;

  constructor(file: object, { saves = true } = {}) {
    this.saves = saves;
    this.file = file;
    mkdirSync(this.folder);
    this.save();
  }

  /** Writes the file, in a new VPC unless it names a network. */
  static async write(stem: string, file: Record<string, unknown> = {}) {
    const region = (file.region as string) ?? 'us-east-1';
    const network = file.network ?? (await createNetwork(region));
    return new Deployment({ name: uniqueName(stem), region, version: '1.35', network, ...file });
  }

  get name(): string {
    return this.file.name;
  }

  get aws() {
    return clients(this.file.region);
  }

  save(others: Record<string, string> = {}) {
    const files = { ...(this.saves && { 'eksmith.yaml': stringify(this.file) }), ...others };
    for (const [name, text] of Object.entries(files)) writeFileSync(join(this.folder, name), text);
  }

  /** Saves the file first, so a test edits `file` and runs a command. */
  start(program: string, args: string[], env?: Record<string, string | undefined>) {
    this.save();
    // With hashes in its lock, the engine reads the whole provider at each start, which adds minutes to the suite.
    const lock = join(this.folder, '.terraform.lock.hcl');
    if (existsSync(lock)) writeFileSync(lock, readFileSync(lock, 'utf8').replace(/ *hashes = \[.*?\]\n/gs, ''));
    return start(program, args, this.folder, env);
  }

  run(program: string, ...args: string[]) {
    return this.start(program, args).done;
  }

  async succeed(program: string, ...args: string[]) {
    const result = await this.run(program, ...args);
    expect(result.code, result.output).toBe(0);
    return result;
  }

  async json(...args: string[]) {
    return JSON.parse((await this.succeed('eksmith', ...args, '--json')).stdout);
  }

  /** Resolves to the report of the plan that it applied. */
  apply(...args: string[]) {
    return this.json('apply', '--yes', ...args);
  }

  async expectEmptyPlan(...args: string[]) {
    await this.succeed('eksmith', 'plan', '--detailed-exitcode', ...args);
  }

  /** By key, or by name for one that has none. Two groups with one key are an error. */
  async groups() {
    const groups = await scalingGroupsOf(this.name, this.file.region);
    const byKey = Object.fromEntries(
      groups.map((group) => [tagsOf(group)['eksmith:group'] ?? group.AutoScalingGroupName, group]),
    );
    expect(Object.keys(byKey)).toHaveLength(groups.length);
    return byKey;
  }

  /** Each group's instance ids, sorted. */
  async instanceIds() {
    const ids = Object.entries(await this.groups()).map(([key, { Instances = [] }]) => [
      key,
      Instances.map(({ InstanceId }) => InstanceId).sort(),
    ]);
    return Object.fromEntries(ids) as Record<string, string[]>;
  }

  async instances(key: string) {
    const { Reservations } = await this.aws.ec2.describeInstances({ InstanceIds: (await this.instanceIds())[key] });
    return Reservations.flatMap(({ Instances }) => Instances);
  }

  /** An administrator's client. Its first request starts the control plane. */
  async kubernetes() {
    const { token, ...server } = await sandbox.eks.adminAccess({ cluster: this.name });
    this.#client ??= new KubernetesClient({ ...server, token: async () => token });
    return this.#client;
  }

  async remove() {
    await this.#client?.close();
    await removeCluster(this.name, this.file.region);
    rmSync(dirname(this.folder), { recursive: true, force: true });
  }
}
