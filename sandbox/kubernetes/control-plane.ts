import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { KubernetesClient } from '../../src/kubernetes/client.ts';
import { installTools } from '../install.ts';
import {
  bindRoleGroups,
  readAwsAuth,
  rolesAggregated,
  startTokenWebhook,
  watchAwsAuth,
  writeAwsAuth,
} from './access.ts';
import { Background } from './background.ts';
import { evictAll } from './drain.ts';
import { type Gateway, startGateway } from './gateway.ts';
import { type Machine, Nodes, updatedTaints } from './nodes.ts';
import { Pods } from './pods.ts';
import { type Credentials, createCredentials, Programs } from './programs.ts';
import type {
  AwsAuth,
  ControlPlane,
  ControlPlaneOptions,
  DrainResult,
  NodeOptions,
  NodeUpdate,
  PodTimes,
} from './types.ts';
import { Volumes } from './volumes.ts';

interface Parts {
  options: ControlPlaneOptions;
  folder: string;
  credentials: Credentials;
  programs: Programs;
  gateway: Gateway;
  adminGateway: Gateway;
}

interface Running {
  port: number;
  client: KubernetesClient;
  nodes: Nodes;
  pods: Pods;
}

export async function startControlPlane(options: ControlPlaneOptions): Promise<ControlPlane> {
  const { bin } = await installTools();
  const folder = await mkdtemp(join(tmpdir(), 'eksmith-kubernetes-'));
  const credentials = await createCredentials(bin, folder);
  const upstream = (): Promise<number> => cluster.wake();
  const cluster: Cluster = new Cluster({
    options,
    folder,
    credentials,
    programs: new Programs(bin, folder, credentials),
    gateway: await startGateway(credentials, upstream),
    adminGateway: await startGateway(credentials, upstream),
  });
  return cluster;
}

/** Each change goes to the API server once `#running` is set, and until then only to what is remembered. */
class Cluster implements ControlPlane {
  readonly endpoint: string;
  readonly ca: string;
  readonly admin: ControlPlane['admin'];
  readonly #parts: Parts;
  readonly #background: Background;
  readonly #machines = new Map<string, Machine>();
  readonly #times: PodTimes = { startMs: 200, stopMs: 100 };
  readonly #awsAuthListeners: ((data: AwsAuth | undefined) => void)[] = [];
  #awsAuth: AwsAuth | undefined;
  #running: Promise<Running> | undefined;

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#background = new Background(parts.options.name);
    this.endpoint = parts.gateway.endpoint;
    this.ca = parts.credentials.cert;
    this.admin = { endpoint: parts.adminGateway.endpoint, ca: this.ca, token: parts.credentials.adminToken };
  }

  /** Starts the programs, the first time, and resolves to the API server's port. */
  async wake(): Promise<number> {
    if (!this.#running) {
      this.#running = this.#boot();
      this.#background.run(this.#running);
    }
    return (await this.#running).port;
  }

  addNode(node: NodeOptions): Promise<void> {
    return this.#change(async (running) => {
      const machine = { ...node, alive: true, unschedulable: false };
      this.#machines.set(node.name, machine);
      await running?.nodes.register(machine);
    });
  }

  updateNode(name: string, update: NodeUpdate): Promise<void> {
    return this.#changeNode(name, async (machine, running) => {
      const labels = Object.entries({ ...machine.labels, ...update.labels });
      machine.labels = Object.fromEntries(labels.filter((label): label is [string, string] => label[1] !== null));
      machine.taints = updatedTaints(machine.taints, update);
      await running?.nodes.update(name, update);
    });
  }

  setReady(name: string, ready: boolean): Promise<void> {
    return this.#changeNode(name, async (machine, running) => {
      Object.assign(machine, { ready, alive: true });
      await running?.nodes.report(machine);
      running?.pods.review(name);
    });
  }

  killNode(name: string): Promise<void> {
    return this.#changeNode(name, async (machine, running) => {
      machine.alive = false;
      running?.pods.review(name);
    });
  }

  removeNode(name: string): Promise<void> {
    return this.#changeNode(name, async (_, running) => {
      this.#machines.delete(name);
      await running?.nodes.remove(name);
      await running?.pods.terminate(name);
    });
  }

  cordon(name: string, unschedulable = true): Promise<void> {
    return this.#changeNode(name, async (machine, running) => {
      machine.unschedulable = unschedulable;
      await running?.nodes.cordon(name, unschedulable);
    });
  }

  async drain(name: string, options: { timeoutMs: number; signal?: AbortSignal }): Promise<DrainResult> {
    let result: DrainResult = { remaining: [] };
    await this.cordon(name);
    await this.#changeNode(name, async (_, running) => {
      if (running) result = await evictAll(running.client, name, options);
    });
    return result;
  }

  async readAwsAuth(): Promise<AwsAuth | undefined> {
    await this.#change(async (running) => {
      if (running) this.#noteAwsAuth(await readAwsAuth(running.client));
    });
    return this.#awsAuth;
  }

  writeAwsAuth(data: AwsAuth): Promise<void> {
    return this.#change(async (running) => {
      if (running) await writeAwsAuth(running.client, data);
      this.#noteAwsAuth({ ...data });
    });
  }

  onAwsAuthChange(listener: (data: AwsAuth | undefined) => void): void {
    this.#awsAuthListeners.push(listener);
  }

  setPodTimes(times: Partial<PodTimes>): void {
    Object.assign(this.#times, times);
  }

  setReachable(reachable: boolean): void {
    this.#parts.gateway.setOpen(reachable);
  }

  async stop(): Promise<void> {
    const { gateway, adminGateway, programs, folder } = this.#parts;
    this.#background.stop();
    gateway.stop();
    adminGateway.stop();
    await programs.stop();
    const running = await this.#running?.catch(() => undefined);
    await running?.client.close();
    await rm(folder, { recursive: true, force: true });
  }

  async #boot(): Promise<Running> {
    const { programs, options } = this.#parts;
    const background = this.#background;
    const webhook = await startTokenWebhook(options.authenticate);
    if (background.signal.aborted) webhook.stop();
    else background.signal.addEventListener('abort', webhook.stop);

    const { port, client } = await programs.startApiServer(webhook.url);
    const nodes = new Nodes(client, this.#machines);
    const volumes = new Volumes(client, background);
    const pods = new Pods({ client, background, volumes, machines: this.#machines, times: this.#times });
    await Promise.all([nodes.start(background), pods.start(), volumes.start(), bindRoleGroups(client)]);
    await programs.startControllers(async () => (await rolesAggregated(client)) && nodes.readyNodesUntainted());

    if (this.#awsAuth) await writeAwsAuth(client, this.#awsAuth);
    const awsAuth = await watchAwsAuth(client, background.signal, () => background.run(this.readAwsAuth()));
    background.run(awsAuth.done);
    return { port, client, nodes, pods };
  }

  /** A change that the cluster's deletion overtakes is no failure. */
  async #change(apply: (running: Running | undefined) => Promise<void>): Promise<void> {
    const stopping = this.#background.signal;
    try {
      if (!stopping.aborted) await apply(this.#running && (await this.#running));
    } catch (error) {
      if (!stopping.aborted) throw error;
    }
  }

  #changeNode(name: string, apply: (machine: Machine, running: Running | undefined) => Promise<void>): Promise<void> {
    return this.#change(async (running) => {
      const machine = this.#machines.get(name);
      if (machine) await apply(machine, running);
    });
  }

  #noteAwsAuth(data: AwsAuth | undefined): void {
    if (isDeepStrictEqual(data, this.#awsAuth)) return;
    this.#awsAuth = data;
    for (const listener of this.#awsAuthListeners) listener(data);
  }
}
