import { setTimeout as sleep } from 'node:timers/promises';
import {
  CreateOrUpdateTagsCommand,
  DeleteTagsCommand as DeleteGroupTagsCommand,
  DescribeScalingActivitiesCommand,
  ResumeProcessesCommand,
  SuspendProcessesCommand,
  TerminateInstanceInAutoScalingGroupCommand,
  UpdateAutoScalingGroupCommand,
} from '@aws-sdk/client-auto-scaling';
import { CreateTagsCommand, DeleteTagsCommand } from '@aws-sdk/client-ec2';
import {
  DescribeAccessEntryCommand,
  DescribeClusterCommand,
  DescribeUpdateCommand,
  UpdateNodegroupConfigCommand,
  type UpdateNodegroupConfigRequest,
  UpdateNodegroupVersionCommand,
} from '@aws-sdk/client-eks';
import { paginateListInstanceProfilesForRole } from '@aws-sdk/client-iam';
import { EksmithError } from '../errors.ts';
import type { Cloud, ManagedTarget, TagEdit } from '../settle/cloud.ts';
import type { Purchase } from '../settle/input.ts';
import type { Capacity, Details, LiveCluster, LiveGroup, TemplateChoice } from '../settle/live.ts';
import type { Taint } from '../spec/group-schema.ts';
import { toEksTaint } from '../spec/taints.ts';
import { chunks, collect, each } from './batches.ts';
import { readDetails } from './details.ts';
import { describeScalingGroup, isPaused, readGroup, readGroups } from './groups.ts';
import { ignore, type Session } from './session.ts';
import { toTagList } from './tags.ts';
import { renewWarmPool } from './warm-pool.ts';

const CONFIG_TIMEOUT_MS = 20 * 60_000;

export class AwsCloud implements Cloud {
  readonly #session: Session;
  readonly #name: string;

  constructor(session: Session, cluster: string) {
    this.#session = session;
    this.#name = cluster;
  }

  async cluster(): Promise<LiveCluster | undefined> {
    const command = new DescribeClusterCommand({ name: this.#name });
    const { cluster } = (await this.#session.eks.send(command).catch(ignore('ResourceNotFoundException'))) ?? {};
    if (!cluster) return undefined;
    const { arn = '', version = '', endpoint = '' } = cluster;
    const authenticationMode = cluster.accessConfig?.authenticationMode ?? 'CONFIG_MAP';
    return { arn, version, endpoint, authenticationMode, certificate: cluster.certificateAuthority?.data ?? '' };
  }

  groups(): Promise<LiveGroup[]> {
    return readGroups(this.#session, this.#name);
  }

  refresh(group: LiveGroup): Promise<LiveGroup | undefined> {
    return readGroup(this.#session, this.#name, group);
  }

  inspect(groups: LiveGroup[], moreTemplateIds: string[]): Promise<Details> {
    return readDetails(this.#session, groups, moreTemplateIds);
  }

  paused(owner: string): Promise<boolean> {
    return isPaused(this.#session, owner);
  }

  async profilesWithoutEntry(principalArn: string): Promise<string[]> {
    const { eks, iam } = this.#session;
    // A cluster that has only aws-auth refuses the question.
    const entry = await eks
      .send(new DescribeAccessEntryCommand({ clusterName: this.#name, principalArn }))
      .catch(ignore('ResourceNotFoundException', 'InvalidRequestException'));
    if (entry) return [];
    const pages = paginateListInstanceProfilesForRole({ client: iam }, { RoleName: principalArn.split('/').at(-1) });
    return collect(pages, ({ InstanceProfiles }) => InstanceProfiles?.flatMap(({ Arn }) => Arn ?? []));
  }

  async tagGroup(group: LiveGroup, { set, remove = [], propagate }: TagEdit & { propagate?: string[] }): Promise<void> {
    const resource = { ResourceId: group.autoScalingGroup, ResourceType: 'auto-scaling-group' };
    const removed = remove.map((Key) => ({ ...resource, Key }));
    const added = toTagList(set).map((tag) => ({
      ...resource,
      ...tag,
      PropagateAtLaunch: !!propagate?.includes(tag.Key),
    }));
    // Removals go first, to stay under the limit of 50.
    for (const Tags of chunks(removed, 25)) await this.#session.autoScaling.send(new DeleteGroupTagsCommand({ Tags }));
    for (const Tags of chunks(added, 25)) await this.#session.autoScaling.send(new CreateOrUpdateTagsCommand({ Tags }));
  }

  async tagResources(ids: string[], edit: TagEdit): Promise<void> {
    const [removed, added] = [edit.remove?.map((Key) => ({ Key })) ?? [], toTagList(edit.set)];
    await each(chunks(ids, 100), async (Resources) => {
      try {
        if (removed.length > 0) await this.#session.ec2.send(new DeleteTagsCommand({ Resources, Tags: removed }));
        if (added.length > 0) await this.#session.ec2.send(new CreateTagsCommand({ Resources, Tags: added }));
      } catch (error) {
        // One resource that has gone since it was listed fails the whole call.
        if (!(error as Error).name.endsWith('.NotFound')) throw error;
        if (Resources.length > 1) for (const id of Resources) await this.tagResources([id], edit);
      }
    });
  }

  async resize(group: LiveGroup, { min, max, desired }: Omit<Capacity, 'desired'> & Partial<Capacity>): Promise<void> {
    if (group.type === 'self-managed') {
      const size = { MinSize: min, MaxSize: max, DesiredCapacity: desired };
      await this.#session.autoScaling.send(
        new UpdateAutoScalingGroupCommand({ AutoScalingGroupName: group.name, ...size }),
      );
      return;
    }
    // EKS's record of the count trails its Auto Scaling group's, and it would write that record back.
    const desiredSize = desired ?? (await describeScalingGroup(this.#session, group.autoScalingGroup))?.DesiredCapacity;
    await this.#configure(group, { scalingConfig: { minSize: min, maxSize: max, desiredSize } });
  }

  async suspend({ autoScalingGroup: AutoScalingGroupName }: LiveGroup, ScalingProcesses: string[]): Promise<void> {
    // An empty list would mean every process.
    if (ScalingProcesses.length === 0) return;
    await this.#session.autoScaling.send(new SuspendProcessesCommand({ AutoScalingGroupName, ScalingProcesses }));
  }

  async resume({ autoScalingGroup: AutoScalingGroupName }: LiveGroup, ScalingProcesses: string[]): Promise<void> {
    if (ScalingProcesses.length === 0) return;
    await this.#session.autoScaling.send(new ResumeProcessesCommand({ AutoScalingGroupName, ScalingProcesses }));
  }

  async terminate(InstanceId: string, { decrement }: { decrement: boolean }): Promise<void> {
    const input = { InstanceId, ShouldDecrementDesiredCapacity: decrement };
    await this.#session.autoScaling.send(new TerminateInstanceInAutoScalingGroupCommand(input));
  }

  async launchFrom(
    group: LiveGroup,
    { id, version }: TemplateChoice,
    instanceTypes: string[],
    purchase?: Purchase,
  ): Promise<void> {
    const current = await describeScalingGroup(this.#session, group.name);
    const template = { LaunchTemplateId: id, Version: String(version) };
    const MixedInstancesPolicy = {
      InstancesDistribution: current?.MixedInstancesPolicy?.InstancesDistribution ?? {
        OnDemandBaseCapacity: purchase?.onDemandBase,
        OnDemandPercentageAboveBaseCapacity: purchase?.onDemandPercent,
        SpotAllocationStrategy: 'price-capacity-optimized',
      },
      LaunchTemplate: {
        LaunchTemplateSpecification: template,
        Overrides: instanceTypes.map((InstanceType) => ({ InstanceType })),
      },
    };
    const source = current?.MixedInstancesPolicy || purchase ? { MixedInstancesPolicy } : { LaunchTemplate: template };
    await this.#session.autoScaling.send(
      new UpdateAutoScalingGroupCommand({ AutoScalingGroupName: group.name, ...source }),
    );
    if (current?.WarmPoolConfiguration) await renewWarmPool(this.#session, group.name, template, instanceTypes);
  }

  async launchFailure({ autoScalingGroup: AutoScalingGroupName }: LiveGroup): Promise<string | undefined> {
    const command = new DescribeScalingActivitiesCommand({ AutoScalingGroupName, MaxRecords: 1 });
    const [latest] = (await this.#session.autoScaling.send(command)).Activities ?? [];
    return ['Failed', 'Cancelled'].includes(latest?.StatusCode ?? '') ? latest?.StatusMessage : undefined;
  }

  setTaints(group: LiveGroup, { add, remove }: { add: Taint[]; remove: Taint[] }): Promise<void> {
    const list = (taints: Taint[]) => (taints.length > 0 ? taints.map(toEksTaint) : undefined);
    return this.#configure(group, { taints: { addOrUpdateTaints: list(add), removeTaints: list(remove) } });
  }

  async startUpdate(group: LiveGroup, target: ManagedTarget, { force }: { force: boolean }): Promise<string> {
    const { template, version, release: releaseVersion } = target;
    const launchTemplate = template && { id: template.id, version: String(template.version) };
    const input = { ...this.#address(group), launchTemplate, version, releaseVersion, force };
    return (await this.#session.eks.send(new UpdateNodegroupVersionCommand(input))).update?.id ?? '';
  }

  async updateStatus(group: LiveGroup, updateId: string): Promise<{ done: boolean; error?: string }> {
    const command = new DescribeUpdateCommand({ name: this.#name, nodegroupName: group.name, updateId });
    const { status = 'InProgress', errors = [] } = (await this.#session.eks.send(command)).update ?? {};
    if (status === 'InProgress' || status === 'Successful') return { done: status === 'Successful' };
    return {
      done: true,
      error: errors.map((error) => `${error.errorCode}: ${error.errorMessage}`).join('; ') || status,
    };
  }

  #address(group: LiveGroup): { clusterName: string; nodegroupName: string } {
    return { clusterName: this.#name, nodegroupName: group.name };
  }

  /** EKS takes one update of a group at a time, so this waits for its own. */
  async #configure(group: LiveGroup, change: Partial<UpdateNodegroupConfigRequest>): Promise<void> {
    const { update } = await this.#session.eks.send(
      new UpdateNodegroupConfigCommand({ ...change, ...this.#address(group) }),
    );
    const deadline = Date.now() + CONFIG_TIMEOUT_MS;
    for (let delay = 250; Date.now() < deadline; delay = Math.min(2 * delay, 5000)) {
      const { done, error } = await this.updateStatus(group, update?.id ?? '');
      if (error) throw new EksmithError('aws', `EKS could not update ${group.name}: ${error}`);
      if (done) return;
      await sleep(delay);
    }
    throw new EksmithError('timeout', `EKS is still updating ${group.name}. Apply again when it has finished.`);
  }
}
