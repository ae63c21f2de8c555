// EC2 and Auto Scaling, and EKS's own way of rolling a group.
import type { ManagedTarget } from '../../../src/settle/cloud.ts';
import type { Labels, NodeTaint } from '../../../src/settle/kubernetes.ts';
import type { Instance, LiveGroup, Machine, TemplateVersion } from '../../../src/settle/live.ts';
import type { Clock } from '../../../src/settle/run-context.ts';
import { sleep } from './clock.ts';
import type { Cluster } from './cluster.ts';
import { ZONE } from './scheduler.ts';

/** An instance with this image never joins the cluster. */
export const BROKEN_IMAGE = 'broken';
const EKS_LIMIT_MS = 15 * 60_000;

export interface Version extends TemplateVersion {
  labels: Labels;
  taints: NodeTaint[];
}

export interface Group extends Omit<LiveGroup, 'instances'> {
  instances: Map<string, Instance>;
  /** Why it can't launch. */
  shortage?: string;
}

export class Fleet {
  readonly groups = new Map<string, Group>();
  readonly templates = new Map<string, Map<number, Version>>();
  readonly machines = new Map<string, Machine & { group: Group }>();
  launched = 0;
  peak = 0;
  readonly #clock: Clock;
  readonly #cluster: Cluster;
  readonly #due = new Set<Group>();

  constructor(clock: Clock, cluster: Cluster) {
    this.#clock = clock;
    this.#cluster = cluster;
  }

  /** Auto Scaling acts a little after each change. */
  nudge(group: Group): void {
    if (this.#due.has(group)) return;
    this.#due.add(group);
    this.#clock.after(2000, () => {
      this.#due.delete(group);
      if (this.groups.has(group.name)) this.#scale(group);
    });
  }

  terminate(id: string): void {
    const group = this.machines.get(id)?.group;
    if (!group) return;
    group.instances.delete(id);
    this.machines.delete(id);
    this.#cluster.powerOff(id);
    this.nudge(group);
  }

  /** Resolves to the error, if it failed. Then the group is back on its old version, with the nodes that it had by then. */
  async roll(group: Group, target: ManagedTarget, force: boolean): Promise<string | undefined> {
    const { template, managed, size } = group;
    if (!managed) throw new Error(`${group.name} is not a managed group.`);
    const own = managed.ownTemplateVersion ?? 0;
    const { version = managed.version, release = managed.release } = target;
    group.template = target.template;
    group.managed = { ...managed, version, release, ownTemplateVersion: own + 1 };
    const old = [...group.instances.keys()];
    for (const id of old) this.#cluster.editNode(id, { unschedulable: true });
    let error: string | undefined;
    for (const id of old) {
      group.size = { ...size, max: size.max + 1, desired: size.desired + 1 };
      const fresh = this.#launch(group, group.instances.get(id)?.zone);
      if (!(await this.#within(() => this.#cluster.hosts.get(fresh)?.node.health === 'ready')))
        error = 'NodeCreationFailure';
      else if (!(await this.#drain(id, force))) error = 'PodEvictionFailure';
      if (error) {
        for (const each of old) this.#cluster.editNode(each, { unschedulable: false });
        await this.#drain(fresh, force);
        Object.assign(group, { template, managed: { ...managed, ownTemplateVersion: own + 2 } });
      }
      group.size = size;
      this.terminate(error ? fresh : id);
      if (error) break;
    }
    return error;
  }

  async #within(done: () => boolean): Promise<boolean> {
    for (const end = this.#clock.now() + EKS_LIMIT_MS; !done(); await sleep(this.#clock, 10_000))
      if (this.#clock.now() > end) return false;
    return true;
  }

  async #drain(id: string, force: boolean): Promise<boolean> {
    const cluster = this.#cluster;
    cluster.editNode(id, { unschedulable: true });
    const empty = (): boolean => cluster.workloads(id).map(({ pod }) => cluster.evict(pod.uid)).length === 0;
    return (await this.#within(empty)) || force;
  }

  /** Zones, emptiest first. */
  #zones({ zones, instances }: Group): { zone: string; ids: string[] }[] {
    const all = [...instances.values()];
    return zones
      .map((zone) => ({ zone, ids: all.filter((each) => each.zone === zone).map(({ id }) => id) }))
      .sort((a, b) => a.ids.length - b.ids.length);
  }

  #scale(group: Group): void {
    const zones = this.#zones(group);
    const sorted = (): typeof zones => zones.sort((a, b) => a.ids.length - b.ids.length);
    const grow = (): void => void sorted()[0]?.ids.push(this.#launch(group, sorted()[0]?.zone));
    const shrink = (): void => this.terminate(sorted().at(-1)?.ids.shift() ?? '');
    while (group.instances.size > group.size.desired) shrink();
    if (group.suspended.includes('Launch') || group.shortage) return;
    while (group.instances.size < group.size.desired) grow();
    if (group.suspended.includes('AZRebalance') || group.status !== 'active') return;
    const [emptiest, fullest] = [sorted()[0]?.ids ?? [], sorted().at(-1)?.ids ?? []];
    if (fullest.length - emptiest.length < 2) return;
    grow();
    shrink();
  }

  #launch(group: Group, zone = ''): string {
    const id = `i-${++this.launched}`;
    const version = this.templates.get(group.template?.id ?? '')?.get(group.template?.version ?? 0) as Version;
    const own = group.managed?.ownTemplateVersion;
    const template = own ? { id: `eks-${group.name}`, version: own } : group.template;
    const tags = {
      ...version.tags,
      ...Object.fromEntries(group.propagated.map((key) => [key, group.tags[key] ?? ''])),
    };
    group.instances.set(id, { id, zone, type: group.instanceTypes[0] ?? '', template });
    this.machines.set(id, {
      group,
      imageId: version.imageId ?? '',
      profileArn: version.uses[0],
      tags: new Map([[id, tags]]),
    });
    this.peak = Math.max(this.peak, this.machines.size);
    if (version.imageId !== BROKEN_IMAGE) this.#clock.after(20_000, () => this.#boot(id, group, version, zone));
    return id;
  }

  #boot(id: string, group: Group, version: Version, zone: string): void {
    if (!this.machines.has(id)) return;
    const starting = { key: 'node.kubernetes.io/not-ready', effect: 'NoSchedule' };
    this.#cluster.join({
      name: id,
      version: '',
      instanceId: id,
      health: 'not-ready',
      unschedulable: false,
      labels: { ...version.labels, [ZONE]: zone },
      annotations: {},
      taints: [starting, ...(group.managed?.taints ?? version.taints)],
      allocatable: { cpu: 8000, memory: 2 ** 35, pods: 110 },
    });
    this.#clock.after(10_000, () => {
      const host = this.#cluster.hosts.get(id);
      if (host?.alive)
        this.#cluster.editNode(id, { health: 'ready', taints: host.node.taints.filter((each) => each !== starting) });
    });
  }
}
