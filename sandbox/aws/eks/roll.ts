import type { ErrorDetail } from '@aws-sdk/client-eks';
import type { Instance } from '../context.ts';
import { isSameRevision, launchFrom, liveSizes, resize } from './nodegroup-backing.ts';
import { awaitNodes, isReady, revisionOf, syncNodes } from './nodes.ts';
import type { Cluster, Group, Revision } from './state.ts';

/** One UpdateNodegroupVersion at work: scale up, cordon, drain and terminate, scale down. */
export class Roll {
  readonly #cluster: Cluster;
  readonly #group: Group;
  readonly #target: Revision;
  readonly #force: boolean;
  /** Extra instances that are yet to be given back. */
  #surge = 0;

  constructor(cluster: Cluster, group: Group, target: Revision, force: boolean) {
    this.#cluster = cluster;
    this.#group = group;
    this.#target = target;
    this.#force = force;
  }

  /** Resolves to the reason why the update failed, if it did. */
  async run(): Promise<ErrorDetail | undefined> {
    const { maxSize, desiredSize } = liveSizes(this.#cluster, this.#group);
    const { maxUnavailable, maxUnavailablePercentage = 0, updateStrategy } = this.#group.description.updateConfig ?? {};
    const atOnce = maxUnavailable ?? Math.max(1, Math.ceil((desiredSize * maxUnavailablePercentage) / 100));
    const zones = this.#cluster.region.autoScaling.describe(this.#group.scalingGroup)?.AvailabilityZones?.length ?? 1;
    this.#surge = updateStrategy === 'MINIMAL' ? 0 : Math.min(this.#old().length, Math.max(2 * zones, atOnce));

    await launchFrom(this.#cluster, this.#group, this.#target);
    await resize(this.#cluster, this.#group, {
      maxSize: maxSize + this.#surge,
      desiredSize: desiredSize + this.#surge,
    });
    const failure = await this.#replaceAll(atOnce);
    if (failure) await this.#undo();
    else this.#group.current = this.#target;
    const left = liveSizes(this.#cluster, this.#group);
    await resize(this.#cluster, this.#group, {
      maxSize,
      desiredSize: Math.max(left.minSize, Math.min(maxSize, left.desiredSize - this.#surge)),
    });
    return failure;
  }

  #isUpdated(instance: Instance): boolean {
    return isSameRevision(revisionOf(this.#group, instance), this.#target);
  }

  #instances(updated: boolean): Instance[] {
    return this.#cluster.region.autoScaling
      .instances(this.#group.scalingGroup)
      .filter((instance) => this.#isUpdated(instance) === updated);
  }

  #old(): Instance[] {
    return this.#instances(false);
  }

  async #replaceAll(atOnce: number): Promise<ErrorDetail | undefined> {
    if (this.#old().length === 0) return undefined;
    for (;;) {
      const resourceIds = await awaitNodes(this.#cluster, this.#group, (instance) => this.#isUpdated(instance));
      if (resourceIds) {
        const errorMessage = "Couldn't proceed with upgrade process as new nodes are not joining node group";
        return { errorCode: 'NodeCreationFailure', errorMessage: `${errorMessage} ${this.#group.name}`, resourceIds };
      }
      await syncNodes(this.#cluster);
      const old = this.#old();
      if (old.length === 0) return undefined;
      await this.#cordon(old, true);
      const batch = old.slice(0, atOnce);
      const drained = await Promise.all(batch.map((instance) => this.#drain(instance)));
      const stuck = batch.filter((_, at) => !drained[at] && !this.#force);
      for (const instance of batch.filter((each) => !stuck.includes(each))) {
        await this.#terminate(instance, this.#old().length <= this.#surge);
      }
      if (stuck.length > 0) {
        return {
          errorCode: 'PodEvictionFailure',
          errorMessage: `Reached max retries while trying to evict pods from nodes in node group ${this.#group.name}`,
          resourceIds: stuck.map(({ privateDnsName }) => privateDnsName),
        };
      }
    }
  }

  /** Goes back to the old template and size. Updated nodes beyond the surge stay, if they work. */
  async #undo(): Promise<void> {
    await launchFrom(this.#cluster, this.#group, this.#group.current);
    await this.#cordon(this.#old(), false);
    const works = ({ id }: Instance): boolean => isReady(this.#cluster, this.#cluster.members.get(id));
    for (const instance of this.#instances(true).filter((each) => !works(each))) {
      await this.#terminate(instance, this.#surge > 0);
    }
    const surplus = this.#instances(true).reverse().slice(0, this.#surge);
    await this.#cordon(surplus, true);
    await Promise.all(surplus.map((instance) => this.#drain(instance)));
    for (const instance of surplus) await this.#terminate(instance, true);
  }

  async #cordon(instances: Instance[], unschedulable: boolean): Promise<void> {
    await Promise.all(instances.map(({ privateDnsName }) => this.#cluster.plane.cordon(privateDnsName, unschedulable)));
  }

  async #drain({ privateDnsName }: Instance): Promise<boolean> {
    const { signal } = this.#group.deleted;
    const timeoutMs = this.#cluster.timeouts.drainMs;
    const { remaining } = await this.#cluster.plane.drain(privateDnsName, { timeoutMs, signal });
    signal.throwIfAborted();
    return remaining.length === 0;
  }

  async #terminate(instance: Instance, givesBack: boolean): Promise<void> {
    if (instance.state === 'terminated') return;
    const { minSize, desiredSize } = liveSizes(this.#cluster, this.#group);
    if (givesBack) this.#surge -= 1;
    await this.#cluster.region.autoScaling.terminate(instance.id, { decrement: givesBack && desiredSize > minSize });
  }
}
