import type { Cloud, ManagedTarget, TagEdit } from '../../../src/settle/cloud.ts';
import type { Tags } from '../../../src/settle/input.ts';
import type { Capacity, Details, LiveCluster, LiveGroup, TemplateChoice } from '../../../src/settle/live.ts';
import { MARKS } from '../../../src/settle/marks.ts';
import type { Taint } from '../../../src/spec/group-schema.ts';
import type { Cluster } from './cluster.ts';
import type { Fleet, Group } from './fleet.ts';

function edited(tags: Tags, { set, remove = [] }: TagEdit): Tags {
  return { ...Object.fromEntries(Object.entries(tags).filter(([key]) => !remove.includes(key))), ...set };
}

/** Fields of a group are replaced and never changed in place, so a shallow copy is a snapshot. */
function snapshot(group: Group): LiveGroup {
  return { ...group, instances: [...group.instances.values()] };
}

export class WorldCloud implements Cloud {
  readonly live: LiveCluster = {
    arn: 'arn:aws:eks:eu-west-1:111122223333:cluster/test',
    version: '1.34',
    endpoint: '',
    certificate: '',
    authenticationMode: 'API',
  };
  /** The instance profiles of the node role, if it has no access entry. */
  profiles: string[] = [];
  readonly #fleet: Fleet;
  readonly #cluster: Cluster;
  readonly #updates: { done: boolean; error?: string }[] = [];

  constructor(fleet: Fleet, cluster: Cluster) {
    this.#fleet = fleet;
    this.#cluster = cluster;
  }

  async cluster(): Promise<LiveCluster> {
    return { ...this.live };
  }

  async groups(): Promise<LiveGroup[]> {
    return [...this.#fleet.groups.values()].map(snapshot);
  }

  async refresh({ name }: LiveGroup): Promise<LiveGroup | undefined> {
    const group = this.#fleet.groups.get(name);
    return group && snapshot(group);
  }

  async inspect(groups: LiveGroup[]): Promise<Details> {
    const machines: Details['machines'] = new Map();
    for (const { id } of groups.flatMap(({ instances }) => instances)) {
      const machine = this.#fleet.machines.get(id);
      if (machine) machines.set(id, { ...machine });
    }
    return { machines, templates: this.#fleet.templates, images: new Map() };
  }

  async paused(owner: string): Promise<boolean> {
    return [...this.#fleet.groups.values()].some((group) => group.owner === owner && MARKS.paused in group.tags);
  }

  async profilesWithoutEntry(): Promise<string[]> {
    return this.profiles;
  }

  async tagGroup({ name }: LiveGroup, edit: TagEdit & { propagate?: string[] }): Promise<void> {
    const group = this.#group(name);
    const tags = edited(group.tags, edit);
    const propagates = (key: string): boolean =>
      !!(key in (edit.set ?? {}) ? edit.propagate : group.propagated)?.includes(key);
    Object.assign(group, { tags, propagated: Object.keys(tags).filter(propagates) });
  }

  async tagResources(ids: string[], edit: TagEdit): Promise<void> {
    for (const id of ids) {
      const machine = this.#fleet.machines.get(id);
      if (machine) machine.tags = new Map([[id, edited(machine.tags.get(id) ?? {}, edit)]]);
    }
  }

  async resize({ name }: Pick<LiveGroup, 'name'>, size: Omit<Capacity, 'desired'> & Partial<Capacity>): Promise<void> {
    const group = this.#idle(name);
    const { min, max } = size;
    const current = group.size.desired;
    // Auto Scaling moves the count into the new limits, where EKS refuses.
    const desired = size.desired ?? (group.managed ? current : Math.max(min, Math.min(max, current)));
    if (desired < min || desired > max || (group.managed && max < 1))
      throw new Error(`ValidationError: ${name} can't have ${desired} within ${min} to ${max}.`);
    group.size = { min, max, desired };
    this.#fleet.nudge(group);
  }

  async suspend({ name }: LiveGroup, processes: string[]): Promise<void> {
    const group = this.#group(name);
    group.suspended = [...new Set([...group.suspended, ...processes])];
  }

  async resume({ name }: LiveGroup, processes: string[]): Promise<void> {
    const group = this.#group(name);
    group.suspended = group.suspended.filter((each) => !processes.includes(each));
    this.#fleet.nudge(group);
  }

  async terminate(id: string, { decrement }: { decrement: boolean }): Promise<void> {
    const group = this.#fleet.machines.get(id)?.group;
    if (!group) throw new Error(`ValidationError: no managed instance found for ${id}.`);
    if (decrement && group.size.desired <= group.size.min)
      throw new Error("ValidationError: terminating without replacement would violate the group's minimum.");
    if (decrement) group.size = { ...group.size, desired: group.size.desired - 1 };
    this.#fleet.terminate(id);
  }

  async launchFrom({ name }: LiveGroup, template: TemplateChoice, instanceTypes: string[]): Promise<void> {
    Object.assign(this.#group(name), { template, instanceTypes });
  }

  async launchFailure({ name }: LiveGroup): Promise<string | undefined> {
    return this.#group(name).shortage;
  }

  async setTaints({ name }: LiveGroup, { add, remove }: { add: Taint[]; remove: Taint[] }): Promise<void> {
    const group = this.#idle(name);
    if (!group.managed) throw new Error(`${name} is not a managed group.`);
    const stays = (taint: { key: string; effect: string }): boolean =>
      ![...add, ...remove].some(({ key, effect }) => key === taint.key && effect === taint.effect);
    group.managed = { ...group.managed, taints: [...group.managed.taints.filter(stays), ...add] };
    for (const id of group.instances.keys())
      this.#cluster.editNode(id, {
        taints: [...(this.#cluster.hosts.get(id)?.node.taints.filter(stays) ?? []), ...add],
      });
  }

  async startUpdate({ name }: LiveGroup, target: ManagedTarget, { force }: { force: boolean }): Promise<string> {
    const group = this.#idle(name);
    const id = this.#updates.push({ done: false }) - 1;
    group.status = 'updating';
    void this.#fleet.roll(group, target, force).then((error) => {
      group.status = 'active';
      this.#updates[id] = { done: true, error };
    });
    return String(id);
  }

  async updateStatus(_: LiveGroup, id: string): Promise<{ done: boolean; error?: string }> {
    return this.#updates[Number(id)] ?? { done: false };
  }

  #group(name: string): Group {
    const group = this.#fleet.groups.get(name);
    if (!group) throw new Error(`ValidationError: ${name} not found.`);
    return group;
  }

  #idle(name: string): Group {
    const group = this.#group(name);
    if (group.status !== 'active') throw new Error(`ResourceInUseException: ${name} is ${group.status}.`);
    return group;
  }
}
