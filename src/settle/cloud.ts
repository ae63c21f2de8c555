import type { Taint } from '../spec/group-schema.ts';
import type { Purchase, Tags } from './input.ts';
import type { Capacity, Details, Live, LiveCluster, LiveGroup, TemplateChoice } from './live.ts';

export interface TagEdit {
  set?: Tags;
  remove?: string[];
}

/** What a managed group's nodes run. All of it is always stated, as EKS takes the newest of whatever is left out. */
export interface ManagedTarget {
  template?: TemplateChoice;
  version?: string;
  release?: string;
}

/** AWS, for one cluster. */
export interface Cloud {
  cluster(): Promise<LiveCluster | undefined>;
  /** Every group of the cluster, whoever owns it. */
  groups(): Promise<LiveGroup[]>;
  refresh(group: LiveGroup): Promise<LiveGroup | undefined>;
  inspect(groups: LiveGroup[], moreTemplateIds: string[]): Promise<Details>;

  paused(owner: string): Promise<boolean>;
  /** The instance profiles of a role, unless an access entry lets its nodes in. */
  profilesWithoutEntry(roleArn: string): Promise<string[]>;

  /** Tags the Auto Scaling group. New instances get the keys in `propagate`. */
  tagGroup(group: LiveGroup, edit: TagEdit & { propagate?: string[] }): Promise<void>;
  tagResources(ids: string[], edit: TagEdit): Promise<void>;
  /** Leaves the count alone if `desired` is unset. */
  resize(group: LiveGroup, size: Omit<Capacity, 'desired'> & Partial<Capacity>): Promise<void>;
  suspend(group: LiveGroup, processes: string[]): Promise<void>;
  resume(group: LiveGroup, processes: string[]): Promise<void>;
  terminate(instanceId: string, options: { decrement: boolean }): Promise<void>;
  /** Sets what a self-managed group launches from now on. */
  launchFrom(group: LiveGroup, template: TemplateChoice, instanceTypes: string[], purchase?: Purchase): Promise<void>;
  /** Why the group's latest launch failed, if it did. */
  launchFailure(group: LiveGroup): Promise<string | undefined>;

  setTaints(group: LiveGroup, edit: { add: Taint[]; remove: Taint[] }): Promise<void>;
  /** Has EKS roll a managed group, and returns the update's id. `force` overrides budgets at EKS's own timeout. */
  startUpdate(group: LiveGroup, target: ManagedTarget, options: { force: boolean }): Promise<string>;
  updateStatus(group: LiveGroup, id: string): Promise<{ done: boolean; error?: string }>;
}

export async function readLive(cloud: Cloud, groups: LiveGroup[], templateIds: string[] = []): Promise<Live> {
  return { groups, ...(await cloud.inspect(groups, templateIds)) };
}
