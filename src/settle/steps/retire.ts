import { EksmithError } from '../../errors.ts';
import { drain, type Victim } from '../drain/drain.ts';
import { isDraining } from '../drain/node-marks.ts';
import type { Node } from '../kubernetes.ts';
import type { LiveGroup } from '../live.ts';
import { MARKS } from '../marks.ts';
import type { Run } from '../run-context.ts';
import type { GroupWork, Retirement, Work } from '../work.ts';
import { claim } from './group-marks.ts';
import { makeRoom } from './new-nodes.ts';

function victimsOf(retiring: Retirement[]): Victim[] {
  return retiring.flatMap(({ group, rollout }) => group.instances.map(({ id }) => ({ id, rollout })));
}

function withScalingGroups({ retiring }: Work): Retirement[] {
  return retiring.filter(({ group }) => group.autoScalingGroup);
}

/** Stops the retiring groups from growing, and keeps pods off all their nodes. */
export async function closeRetiring(run: Run, work: Work): Promise<void> {
  for (const { group } of withScalingGroups(work)) await freeze(run, group);
  const nodes = (): Node[] => run.view?.nodesOf(victimsOf(work.retiring)) ?? [];
  await run.mark(nodes(), 'draining');
  // Until the view shows the marks, these nodes would count as room for other groups' pods.
  await run.until(() => nodes().every(isDraining), { timeoutMs: 10_000 });
}

/** Empties the groups that the file no longer has. Terraform then deletes them. */
export async function retire(run: Run, work: Work, newcomers: GroupWork[]): Promise<void> {
  let retiring = withScalingGroups(work);
  if (victimsOf(retiring).length > 0) {
    const launching = newcomers.map((each) => ({ work: each, old: [] }));
    await makeRoom(run, { victims: victimsOf(retiring), groups: work.groups, launching });
  }
  await closeRetiring(run, work);

  const victims = async (): Promise<Victim[]> => {
    retiring = await Promise.all(retiring.map(async (each) => ({ ...each, group: await run.refresh(each.group) })));
    return victimsOf(retiring);
  };
  const terminate = async (id: string): Promise<void> => {
    const owner = retiring.find(({ group }) => group.instances.some((instance) => instance.id === id));
    if (owner) await run.terminate(owner.group, id, { decrement: false });
  };
  const subject = [...new Set(retiring.map(({ group }) => group.key ?? group.name))].join(', ');
  if ((await victims()).length > 0) await drain(run, { subject, victims, terminate, awaitsReplacements: true });
  for (const { group } of retiring) {
    const unsure =
      MARKS.settled in group.tags
        ? ''
        : ` If Terraform keeps it, it is in no state: ${deletionCommand(run.cluster.arn, group)}`;
    run.say(`${group.name} is drained.${unsure}`);
  }
}

export function deletionCommand(clusterArn: string, { type, name }: LiveGroup): string {
  const [, , , region, , cluster = ''] = clusterArn.split(':');
  return type === 'managed'
    ? `aws eks delete-nodegroup --region ${region} --cluster-name ${cluster.split('/')[1]} --nodegroup-name ${name}`
    : `aws autoscaling delete-auto-scaling-group --region ${region} --force-delete --auto-scaling-group-name ${name}`;
}

/** The lower maximum sends an autoscaler to other groups. Without it, it would wait for nodes that never launch. */
async function freeze(run: Run, stale: LiveGroup): Promise<void> {
  await claim(run, stale, ['Launch', 'AZRebalance']);
  const group = await run.refresh(stale);
  const max = Math.max(group.size.desired, group.managed ? 1 : 0);
  if (group.status === 'active' && group.size.max > max) await run.cloud.resize(group, { min: group.size.min, max });
}

/** EKS takes a role out of aws-auth with its last managed group, whoever else relies on that. */
export async function checkAwsAuth(run: Run, work: Work, all: LiveGroup[]): Promise<void> {
  if (run.cluster.authenticationMode === 'API') return;
  const leaving = work.retiring.map(({ group }) => group);
  const staying = all.filter(({ type, name }) => !leaving.some((group) => group.type === type && group.name === name));
  for (const role of new Set(leaving.flatMap(({ managed }) => managed?.roleArn ?? []))) {
    if (staying.some(({ managed }) => managed?.roleArn === role)) continue;
    const profiles = await run.cloud.profilesWithoutEntry(role);
    const selfManaged = profiles.length > 0 ? staying.filter(({ managed }) => !managed) : [];
    const { machines } = await run.cloud.inspect(selfManaged, []);
    const dependent = selfManaged.filter(({ instances }) =>
      instances.some(({ id }) => profiles.includes(machines.get(id)?.profileArn ?? '')),
    );
    if (dependent.length === 0) continue;
    const names = dependent.map(({ key, name }) => key ?? name).join(', ');
    const remedy = 'Give the role an access entry of type EC2_LINUX first, or keep one managed group on it.';
    throw new EksmithError(
      'refused',
      `Deleting the last managed group on ${role} takes it out of aws-auth, which would cut off ${names}. ${remedy}`,
    );
  }
}
