// AWS and Kubernetes in memory, behind settle's ports. It keeps its own account of any harm done.
import type { Wanted } from '../../../src/settle/input.ts';
import { runSettle } from '../../../src/settle/run.ts';
import type { Clock, Ports } from '../../../src/settle/run-context.ts';
import type { App, AppSpec } from './apps.ts';
import { sleep, VirtualClock } from './clock.ts';
import { WorldCloud } from './cloud.ts';
import { Cluster } from './cluster.ts';
import { Fleet, type Group } from './fleet.ts';
import { WorldKubernetes } from './kubernetes.ts';
import { declare, type GroupSpec } from './terraform.ts';

const WRITES = new Set([
  ...['tagGroup', 'tagResources', 'resize', 'suspend', 'resume', 'terminate', 'launchFrom', 'setTaints', 'startUpdate'],
  ...['editNode', 'evict', 'deletePod'],
]);
const NEVER = (): Promise<never> => new Promise(() => {});

export interface Write {
  method: string;
  /** The name of the group, instance, node or pod. */
  target: string;
  args: unknown[];
  at: number;
}

/** Ends a run as `kill -9` would, at one of its writes, counted from 0. */
export interface Kill {
  write: number;
  /** Whether that write still takes effect. */
  lands: boolean;
}

export class World {
  readonly owner = 'ours';
  readonly clock: Clock;
  readonly cluster: Cluster;
  readonly fleet: Fleet;
  readonly cloud: WorldCloud;
  readonly kubernetes: WorldKubernetes;
  writes: Write[] = [];
  said: string[] = [];
  connections = 0;
  /** Hears each write just before it takes effect. */
  onWrite: (write: Write) => void = () => {};

  constructor(clock: Clock = new VirtualClock()) {
    this.clock = clock;
    this.cluster = new Cluster(clock);
    this.fleet = new Fleet(clock, this.cluster);
    this.cloud = new WorldCloud(this.fleet, this.cluster);
    this.kubernetes = new WorldKubernetes(this.cluster);
  }

  /** A settled cluster, with its apps running. */
  static async with(groups: GroupSpec[], apps: AppSpec[] = [], clock?: Clock): Promise<World> {
    const world = new World(clock);
    await world.apply(groups);
    await world.pass(40_000);
    await world.deploy(...apps);
    world.writes = [];
    world.said = [];
    return world;
  }

  async deploy(...specs: AppSpec[]): Promise<void> {
    const apps = specs.map((spec) => this.cluster.deploy(spec));
    await this.pass(specs.reduce((most, { startMs = 5000 }) => Math.max(most, startMs), 0) + 2000);
    for (const app of apps) app.lowest = app.serving;
  }

  pass(ms: number): Promise<void> {
    return this.#drive(sleep(this.clock, ms));
  }

  app(name: string): App {
    return this.cluster.apps.get(name) as App;
  }

  group(name: string): Group {
    return this.fleet.groups.get(name) as Group;
  }

  ids(name: string): string[] {
    return [...this.group(name).instances.keys()];
  }

  images(name: string): (string | undefined)[] {
    return this.ids(name).map((id) => this.fleet.machines.get(id)?.imageId);
  }

  calls(method: string): Write[] {
    return this.writes.filter((write) => write.method === method);
  }

  /** Every cordon, taint, annotation, exclusion and suspension, and every tag that stands for unfinished work. */
  marks(): string[] {
    const onNodes = [...this.fleet.machines.keys()].flatMap((id) => {
      const { unschedulable, taints = [], annotations = {}, labels = {} } = this.cluster.hosts.get(id)?.node ?? {};
      const excluded = Object.keys(labels).filter((key) => key.includes('exclude'));
      const marks = [...taints.map(({ key }) => key), ...Object.keys(annotations), ...excluded];
      return [...(unschedulable ? ['cordon'] : []), ...marks].map((mark) => `${id} ${mark}`);
    });
    const onGroups = [...this.fleet.groups.values()].flatMap(({ name, tags, suspended, managed }) =>
      [
        ...Object.keys(tags).filter((key) => /^eksmith:(busy|surge|updating)$/.test(key)),
        ...suspended.filter((process) => managed || process !== 'AZRebalance'),
      ].map((mark) => `${name} ${mark}`),
    );
    return [...onNodes, ...onGroups];
  }

  declare(specs: GroupSpec[], owner = this.owner): Wanted {
    const { arn, version } = this.cloud.live;
    const groups = specs.map((spec) => declare(this.fleet, owner, spec));
    return { protocol: 1, owner, cluster: { name: 'test', region: 'eu-west-1', version, arn }, rollout: {}, groups };
  }

  /** As an apply does: make what is new, settle, and only then delete the groups that have gone. */
  async apply(specs: GroupSpec[], kill?: Kill): Promise<'done' | 'killed'> {
    const wanted = this.declare(specs);
    if ((await this.settle(wanted, kill)) === 'killed') return 'killed';
    const names = new Set(wanted.groups.map(({ name }) => name));
    for (const { name, owner, instances } of this.fleet.groups.values()) {
      if (owner !== this.owner || names.has(name)) continue;
      this.fleet.groups.delete(name);
      for (const id of instances.keys()) this.fleet.terminate(id);
    }
    return 'done';
  }

  settle(wanted: Wanted, kill?: Kill): Promise<'done' | 'killed'> {
    return this.#drive(
      new Promise((resolve, reject) => {
        runSettle(
          wanted,
          this.#ports(kill, () => resolve('killed')),
        ).then(() => resolve('done'), reject);
      }),
    );
  }

  #drive<Result>(work: Promise<Result>): Promise<Result> {
    return this.clock instanceof VirtualClock ? this.clock.drive(work) : work;
  }

  /** Once the run is killed, none of its calls is made or answered, and none of its timers fires. */
  #ports(kill: Kill | undefined, onKill: () => void): Ports {
    let [dead, count] = [false, 0];
    const guard = <Port extends object>(port: Port): Port => {
      const call = (method: string, args: unknown[]): Promise<unknown> => {
        const act = (): Promise<unknown> => Reflect.apply(Reflect.get(port, method) as () => never, port, args);
        if (dead) return NEVER();
        if (!WRITES.has(method)) return act();
        dead = count++ === kill?.write;
        const target = (args[0] as { name?: string }).name ?? String(args[0]);
        const write = { method, target, args, at: this.clock.now() };
        if (!dead || kill?.lands) {
          this.writes.push(write);
          this.onWrite(write);
          if (!dead) return act();
          act().catch(() => {});
        }
        void this.kubernetes.close();
        onKill();
        return NEVER();
      };
      const methods = Object.getOwnPropertyNames(Object.getPrototypeOf(port));
      return Object.fromEntries(methods.map((name) => [name, (...args: unknown[]) => call(name, args)])) as Port;
    };
    return {
      cloud: guard(this.cloud),
      kubernetes: async () => {
        this.connections++;
        return guard(this.kubernetes);
      },
      clock: { now: () => this.clock.now(), after: (ms, call) => this.clock.after(ms, () => dead || call()) },
      say: (message) => this.said.push(message),
    };
  }
}
