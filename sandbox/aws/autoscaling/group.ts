// One Auto Scaling group: its members, and the processes that keep them at the desired capacity.
import { randomUUID } from 'node:crypto';
import type { Activity, AutoScalingGroup, InstanceRefresh, LifecycleHook, Tag } from '@aws-sdk/client-auto-scaling';
import type { Fleet, Machine, Subnet } from '../ec2/fleet.ts';
import type { Faults } from '../faults.ts';
import { AwsError } from '../protocol.ts';
import { toTags } from '../tags.ts';
import type { Launcher, Source } from './launcher.ts';

export type Settings = Partial<AutoScalingGroup> & { MinSize: number; MaxSize: number; DesiredCapacity: number };

export interface Member {
  machine: Machine;
  state: 'Pending' | 'InService' | 'Terminating';
  protected: boolean;
}

export interface Surroundings {
  fleet: Fleet;
  launcher: Launcher;
  faults: Faults;
}

export class Group {
  readonly name: string;
  settings: Settings;
  subnets: Subnet[];
  tags = new Map<string, Tag>();
  readonly suspended = new Set<string>();
  readonly hooks = new Map<string, LifecycleHook>();
  /** Newest first, like `activities`. */
  readonly refreshes: InstanceRefresh[] = [];
  readonly activities: Activity[] = [];
  #members: Member[] = [];
  readonly #world: Surroundings;

  constructor(name: string, settings: Settings, subnets: Subnet[], world: Surroundings) {
    this.name = name;
    this.settings = settings;
    this.subnets = subnets;
    this.#world = world;
  }

  /** Oldest first. */
  get members(): Member[] {
    return this.#members.filter((member) => member.machine.state === 'running');
  }

  /** The members that count towards the desired capacity. */
  get active(): Member[] {
    return this.members.filter((member) => member.state !== 'Terminating');
  }

  /** Launches and terminates until the group has its desired capacity, balanced, or can go no further. */
  async reconcile(): Promise<void> {
    while (this.active.length > this.settings.DesiredCapacity && !this.suspended.has('Terminate')) {
      const victim = this.#victim();
      if (!victim) break;
      this.terminate(victim, 'the desired capacity was lowered');
    }
    const short = (): boolean => this.active.length < this.settings.DesiredCapacity;
    if (!short() && !this.#unbalanced()) return;
    await this.#launching((source) => {
      while (short()) this.#launch(source);
      while (this.#unbalanced()) {
        const victim = this.#victim();
        this.#launch(source);
        if (victim) this.terminate(victim, 'the zones were rebalanced');
      }
    });
  }

  /** Launches a successor for each member, then terminates it. Nothing is drained. */
  async replace(members: Member[], cause: string): Promise<void> {
    await this.#launching((source) => {
      for (const member of members.filter((each) => this.active.includes(each))) {
        this.#launch(source, member);
        this.terminate(member, cause);
      }
    });
  }

  terminate(member: Member, cause: string): Activity {
    member.state = 'Terminating';
    this.#afterDelay(() => this.#world.fleet.terminate(member.machine));
    return this.#record(`Terminating EC2 instance: ${member.machine.id}`, cause);
  }

  detach(member: Member): Activity {
    this.#members = this.#members.filter((each) => each !== member);
    delete member.machine.tags['aws:autoscaling:groupName'];
    return this.#record(`Detaching EC2 instance: ${member.machine.id}`, 'a user asked for it');
  }

  /** How many of that many instances the mixed instances policy wants On-Demand. */
  onDemandShare(count: number): number {
    const { OnDemandBaseCapacity: base = 0, OnDemandPercentageAboveBaseCapacity: percentage = 100 } =
      this.settings.MixedInstancesPolicy?.InstancesDistribution ?? {};
    return Math.min(count, base) + Math.ceil((Math.max(count - base, 0) * percentage) / 100);
  }

  /** Runs `work` in one step, with the current launch source. A launch that fails ends it, and is recorded. */
  async #launching(work: (source: Source) => void): Promise<void> {
    if (this.suspended.has('Launch')) return;
    try {
      const { settings } = this;
      const source = await this.#world.launcher.source(settings);
      if (settings !== this.settings) await this.#launching(work);
      else if (!this.suspended.has('Launch')) work(source);
    } catch (error) {
      if (!(error instanceof AwsError)) throw error;
      const StatusMessage = `${error.message} Launching EC2 instance failed.`;
      const activity = this.#record(`Launching a new EC2 instance.  Status Reason: ${StatusMessage}`, 'it was needed');
      Object.assign(activity, { StatusCode: 'Failed', StatusMessage });
    }
  }

  #launch({ types, ...source }: Source, leaving?: Member): void {
    this.#world.faults.checkLaunch(this.#identity());
    const staying = this.active.filter((member) => member !== leaving);
    const [subnet] = this.subnets.toSorted((a, b) => countIn(staying, a.zone) - countIn(staying, b.zone));
    if (!subnet) throw new Error(`${this.name} has no subnet`);
    const onDemand = staying.filter((member) => !member.machine.spot).length;
    const machine = this.#world.fleet.launch({
      ...source,
      subnet,
      type: types[0],
      spot:
        source.data.InstanceMarketOptions?.MarketType === 'spot' || onDemand >= this.onDemandShare(staying.length + 1),
      groupName: this.name,
      groupTags: toTags([...this.tags.values()].filter((tag) => tag.PropagateAtLaunch)),
    });
    const member: Member = { machine, state: 'Pending', protected: !!this.settings.NewInstancesProtectedFromScaleIn };
    this.#members = [...this.members, member];
    this.#afterDelay(() => {
      if (member.state === 'Pending') member.state = 'InService';
    });
    this.#record(`Launching a new EC2 instance: ${machine.id}`, 'it was needed');
  }

  /** A zone that the group has left counts as the fullest. */
  #crowding({ machine }: Member): number {
    const enabled = this.subnets.some((subnet) => subnet.zone === machine.zone);
    return enabled ? countIn(this.active, machine.zone) : Number.MAX_SAFE_INTEGER;
  }

  /** Zone balance comes first, then the termination policy. */
  #victim(): Member | undefined {
    const candidates = this.active.filter((member) => !member.protected);
    const [policy] = this.settings.TerminationPolicies ?? [];
    if (policy === 'NewestInstance') candidates.reverse();
    const byAge = policy === 'NewestInstance' || policy === 'OldestInstance';
    const version = ({ machine }: Member): number => (byAge ? 0 : (machine.template?.version ?? 0));
    return candidates.sort((a, b) => this.#crowding(b) - this.#crowding(a) || version(a) - version(b))[0];
  }

  #unbalanced(): boolean {
    if (this.suspended.has('AZRebalance') || this.suspended.has('Terminate')) return false;
    const victim = this.#victim();
    const emptiest = Math.min(...this.subnets.map(({ zone }) => countIn(this.active, zone)));
    return victim !== undefined && this.#crowding(victim) - emptiest > 1;
  }

  /** What a fault's `match` is looked for in. */
  #identity(): string {
    return JSON.stringify([this.name, toTags([...this.tags.values()])]);
  }

  #afterDelay(step: () => void): void {
    const delay = this.#world.faults.instanceDelay(this.#identity());
    if (delay > 0) setTimeout(step, delay).unref();
    else step();
  }

  #record(Description: string, cause: string): Activity {
    const now = new Date();
    const activity: Activity = {
      ActivityId: randomUUID(),
      AutoScalingGroupName: this.name,
      Description,
      Cause: `At ${now.toISOString()} ${cause}.`,
      StartTime: now,
      EndTime: now,
      StatusCode: 'Successful',
      Progress: 100,
    };
    this.activities.unshift(activity);
    return activity;
  }
}

function countIn(members: Member[], zone: string): number {
  return members.filter((member) => member.machine.zone === zone).length;
}
