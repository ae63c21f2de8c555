// The changes that EKS makes to a managed group when asked: taints, and what its nodes run.
import { EksmithError } from '../../errors.ts';
import { plural } from '../../words.ts';
import type { ManagedTarget } from '../cloud.ts';
import { drain, stuck, type Victim } from '../drain/drain.ts';
import { deadlockOf, delayOf } from '../drain/pods.ts';
import { movingPods } from '../drain/preflight.ts';
import { isThrownOff } from '../drain/selectors.ts';
import type { Pod } from '../kubernetes.ts';
import { MARKS } from '../marks.ts';
import type { Run } from '../run-context.ts';
import { targetMark } from '../versions.ts';
import { addsNoExecute, type GroupWork } from '../work.ts';
import { claim, resumeOurs, unmarkNodes } from './group-marks.ts';
import { makeRoom } from './new-nodes.ts';

const REPORT_EVERY_MS = 60_000;

/** Kubernetes throws pods off for a NoExecute taint whatever their budgets say, so they are evicted first. */
export async function changeTaints(run: Run, work: GroupWork, groups: GroupWork[]): Promise<void> {
  const { wanted, group, taints, rollout } = work;
  const evicting = addsNoExecute(work) && group.instances.length > 0;
  if (evicting) {
    const evicts = (pod: Pod): boolean => isThrownOff(pod.demands.tolerations, taints.add);
    const victims = async (): Promise<Victim[]> =>
      (await run.refresh(group)).instances.map(({ id }) => ({ id, rollout }));
    await makeRoom(run, { victims: await victims(), groups, launching: [], evicts });
    await claim(run, group, []);
    await drain(run, { subject: wanted.key, victims, evicts, awaitsReplacements: true });
  }
  await run.cloud.setTaints(group, taints);
  if (evicting) await unmarkNodes(run, await run.refresh(group));
}

/** Has EKS roll the group, follows it, and checks the result. */
export async function updateVersions(run: Run, work: GroupWork, target: ManagedTarget): Promise<void> {
  const { wanted, group, rollout, differences } = work;
  const before = group.tags[MARKS.updating]?.split(' ')[0] ?? group.managed?.ownTemplateVersion;
  await resumeOurs(run, group);
  await run.cloud.tagGroup(group, { set: { [MARKS.updating]: `${before} ${targetMark(target)}` } });
  run.say(`${wanted.key}: EKS is rolling ${plural(group.instances.length, 'node')} (${differences.join('; ')})`);
  const id = await run.cloud.startUpdate(group, target, { force: rollout.deleteAfterTimeout });

  let status: { done: boolean; error?: string } = { done: false };
  let reported = run.now();
  const poll = async (): Promise<void> => {
    status = await run.cloud.updateStatus(group, id);
    if (run.now() - reported < REPORT_EVERY_MS) return;
    reported = run.now();
    run.say(`${wanted.key}: EKS is still rolling (update ${id})`);
  };
  await run.until(() => status.done, { poll });
  const after = await run.refresh(group);
  if (status.error) {
    const { view } = run;
    const obstacles = (view ? movingPods(view, after.instances) : []).flatMap((pod) => {
      const reason = view && (deadlockOf(view, pod) ?? delayOf(view, pod));
      return reason ? [{ pod, reason }] : [];
    });
    throw stuck(`EKS could not roll ${wanted.key}: ${status.error}`, obstacles, 'blocked');
  }
  const reached = targetMark({ template: after.template, ...after.managed });
  if (reached !== targetMark(target) || (target.version && target.version !== after.managed?.version)) {
    const asked = `${targetMark(target)} on ${target.version}`;
    throw new EksmithError(
      'aws',
      `EKS reports that it rolled ${wanted.key}, but it runs ${reached} on ${after.managed?.version}, not ${asked}.`,
    );
  }
}
