// What each kind of edit does to nodes. The tests of one cluster run in order, each on what the last one left.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { sandbox, tagsOf } from '../support/account.ts';
import { Deployment } from '../support/deployment.ts';
import { deployApps, expectAllNew, expectNoMarks, nodesOf, withinBudgets } from '../support/nodes.ts';
import { eventually, podsOf } from '../support/workloads.ts';

describe.concurrent.each(['managed', 'self-managed'])('a %s group', (type) => {
  const managed = type === 'managed';
  let cluster: Deployment;
  let key = 'apps';
  const group = () => cluster.file.nodeGroups[key];
  const ids = async () => (await cluster.instanceIds())[key];
  const live = async () => (await cluster.groups())[key];
  const step = test.sequential;

  /** Applies the edited file under the observer's eye. */
  async function change(byEks = false) {
    const before = await ids();
    const outcome = await withinBudgets(cluster, () => cluster.apply(), byEks);
    await expectNoMarks(cluster);
    return { ...outcome, before };
  }

  /** As an autoscaler would. */
  async function scaleTo(DesiredCapacity: number) {
    await cluster.aws.autoScaling.setDesiredCapacity({
      AutoScalingGroupName: (await live()).AutoScalingGroupName,
      DesiredCapacity,
    });
    await eventually(async () => expect(await nodesOf(cluster)).toHaveLength(DesiredCapacity));
  }

  beforeAll(async () => {
    cluster = await Deployment.write('edits', {
      tags: { team: 'a', old: 'yes' },
      nodeDefaults: { instanceTypes: ['m7g.large'] },
      nodeGroups: { apps: { type, size: { min: 1, max: 8, initial: 2 } } },
    });
    await cluster.apply();
    await scaleTo(4);
    await deployApps(cluster);
  });
  afterAll(() => cluster.remove());

  step('gets new and removed tags on what runs, and keeps its live size through a rename and a new range', async () => {
    const before = await ids();
    await cluster.aws.ec2.createTags({ Resources: before, Tags: [{ Key: 'theirs', Value: 'kept' }] });
    cluster.file.tags = { team: 'b' };
    cluster.file.nodeGroups = { main: { ...group(), renamedFrom: 'apps', size: { min: 2, max: 9 } } };
    const { moved } = await change();
    key = 'main';
    expect([await ids(), moved]).toEqual([before, 0]);
    expect(await live()).toMatchObject({ MinSize: 2, MaxSize: 9, DesiredCapacity: 4 });

    const instances = await cluster.instances(key);
    const VolumeIds = instances.flatMap(({ BlockDeviceMappings }) =>
      BlockDeviceMappings.map(({ Ebs }) => Ebs.VolumeId),
    );
    const { Volumes } = await cluster.aws.ec2.describeVolumes({ VolumeIds });
    for (const tags of [await live(), ...instances, ...Volumes].map(tagsOf))
      expect([tags.team, tags.old]).toEqual(['b', undefined]);
    expect(tagsOf(instances[0]).theirs).toBe('kept');
    delete group().renamedFrom;
  });

  step('grows when the minimum passes its live size, and tags the new volumes', async () => {
    group().size.min = 5;
    const { before, moved } = await change();
    expect(await ids()).toEqual(expect.arrayContaining(before));
    expect([(await ids()).length, moved]).toEqual([5, 0]);
    expect((await cluster.json('status')).groups[key].mistagged).toEqual([]);
  });

  step('changes nothing while held, not even for a new node, and refuses a replacement', async () => {
    Object.assign(group(), { hold: true, disk: { size: 80 } });
    const { before } = await change();
    expect(await ids()).toEqual(before);
    await scaleTo(6);
    const instances = await cluster.instances(key);
    const VolumeIds = instances.map(({ BlockDeviceMappings }) => BlockDeviceMappings[0].Ebs.VolumeId);
    expect((await cluster.aws.ec2.describeVolumes({ VolumeIds })).Volumes.map(({ Size }) => Size)).toEqual(
      Array(6).fill(50),
    );

    const status = (await cluster.json('status')).groups[key];
    expect(status).toMatchObject({
      hold: true,
      nodes: 6,
      templateVersion: { newest: 3 },
      pending: [expect.stringMatching(/template: .* → 3/)],
    });
    expect(status.staleNodes).toHaveLength(6);
    // A managed group's later volumes come from its old template.
    expect(status.mistagged.some((id) => id.startsWith('vol-'))).toBe(managed);

    group().capacity = 'spot';
    const refused = await cluster.run('eksmith', 'apply', '--yes');
    expect(refused).toMatchObject({ code: 1, output: expect.stringContaining('main is held') });
    expect(Object.keys(await cluster.groups())).toEqual([key]);
    delete group().capacity;
  });

  step('drains the surplus when the maximum falls, and keeps the zones balanced', async () => {
    group().size = { min: 1, max: 3 };
    const { before } = await change();
    const { Instances, ...size } = await live();
    expect(size).toMatchObject({ MinSize: 1, MaxSize: 3, DesiredCapacity: 3 });
    expect(new Set(Instances.map(({ AvailabilityZone }) => AvailabilityZone)).size).toBe(3);
    expect(before).toEqual(expect.arrayContaining(await ids()));
    const terminated = await sandbox.aws.calls({ action: 'TerminateInstanceInAutoScalingGroup' });
    expect(terminated.filter(({ params }) => before.includes(params.InstanceId))).toHaveLength(3);
  });

  step('rolls when the hold is lifted', async () => {
    delete group().hold;
    const { before } = await change(managed);
    expectAllNew(before, await ids());
    expect(await live()).toMatchObject({ MaxSize: 3, DesiredCapacity: 3 });
    const [update] = await sandbox.aws.calls({ action: 'UpdateNodegroupVersion', match: cluster.name });
    const stated = {
      launchTemplate: { version: '3' },
      version: '1.35',
      releaseVersion: expect.stringMatching(/^1\.35\./),
    };
    if (managed) expect(update.params).toMatchObject(stated);
    await cluster.expectEmptyPlan();
  });

  step('goes back to exactly the template version that it is given', async () => {
    group().launchTemplateVersion = 1;
    const { before } = await change(managed);
    expectAllNew(before, await ids());
    expect((await cluster.json('status')).groups[key]).toMatchObject({
      templateVersion: { running: [1], newest: 3 },
      staleNodes: [],
    });
  });

  step('is recycled by `eksmith roll`', async () => {
    const before = await ids();
    const { result } = await withinBudgets(cluster, () => cluster.json('roll', key));
    expect(result).toEqual({ group: key, nodes: 3 });
    expectAllNew(before, await ids());
    await expectNoMarks(cluster);
  });

  step('is replaced at its live size, and each pod moves once', async () => {
    delete group().launchTemplateVersion;
    Object.assign(group(), managed ? { instanceTypes: ['m7g.xlarge'] } : { capacity: 'spot' }, {
      size: { min: 1, max: 6 },
    });
    const { before, moved } = await change();
    expectAllNew(before, await ids());
    expect(moved).toBe(10);
  });

  step('has its pods evicted under their budgets before a NoExecute taint lands', async () => {
    cluster.file.nodeGroups.other = { type: managed ? 'self-managed' : 'managed', size: 3 };
    group().taints = [{ key: 'dedicated', value: 'x', effect: 'NoExecute' }];
    const { before, moved } = await change();
    expect(moved).toBe(10);
    if (managed) expect(await ids()).toEqual(before);
    for (const { spec } of await nodesOf(cluster, key)) expect(spec.taints).toMatchObject(group().taints);
  });

  step('takes the pods of a group that is removed', async () => {
    group().taints = [];
    delete cluster.file.nodeGroups.other;
    await change();
    expect(Object.keys(await cluster.groups())).toEqual([key]);
    const names = (await nodesOf(cluster, key)).map(({ metadata }) => metadata.name);
    for (const { spec } of await podsOf(await cluster.kubernetes(), 'web')) expect(names).toContain(spec.nodeName);
  });
});
