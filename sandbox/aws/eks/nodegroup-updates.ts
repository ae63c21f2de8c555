import type { Taint, Update, UpdateNodegroupConfigRequest, UpdateNodegroupVersionRequest } from '@aws-sdk/client-eks';
import { check, inUse } from './errors.ts';
import { liveSizes, resize } from './nodegroup-backing.ts';
import { checkSettings, checkSizes, findTemplate, resolveRevision } from './nodegroup-rules.ts';
import { findGroup } from './nodegroups.ts';
import { kubernetesTaint } from './nodes.ts';
import { type Operations, onCluster } from './operations.ts';
import { Roll } from './roll.ts';
import { type Cluster, type Group, inOrder, type Revision } from './state.ts';
import { beginUpdate } from './updates.ts';
import { minorOf } from './versions.ts';

function findIdleGroup(cluster: Cluster, input: { nodegroupName?: string }): Group {
  const group = findGroup(cluster, input);
  const { status } = group.description;
  if (status !== 'ACTIVE') throw inUse(`Nodegroup cannot be updated as it is currently not in Active State: ${status}`);
  return group;
}

/** Keeps the group UPDATING while the work runs, and records how it ended. */
async function track(group: Group, update: Update, work: () => ReturnType<Roll['run']>): Promise<void> {
  group.description.status = 'UPDATING';
  const failure = await work().catch((error) => ({ errorCode: 'Unknown' as const, errorMessage: String(error) }));
  if (group.deleted.signal.aborted) return;
  update.status = failure ? 'Failed' : 'Successful';
  update.errors = failure ? [failure] : [];
  group.description.status = 'ACTIVE';
  group.description.modifiedAt = new Date();
}

function updateRunningNodes(cluster: Cluster, group: Group, input: UpdateNodegroupConfigRequest): Promise<void> {
  const removed = Object.fromEntries((input.labels?.removeLabels ?? []).map((key) => [key, null]));
  const change = {
    labels: { ...removed, ...input.labels?.addOrUpdateLabels },
    addTaints: input.taints?.addOrUpdateTaints?.map(kubernetesTaint),
    removeTaints: input.taints?.removeTaints?.map(kubernetesTaint),
  };
  return inOrder(cluster, async () => {
    const members = [...cluster.members.values()].filter((member) => member.group === group);
    await Promise.all(members.map(({ instance }) => cluster.plane.updateNode(instance.privateDnsName, change)));
  });
}

function sameTaint(left: Taint, right: Taint): boolean {
  return left.key === right.key && left.effect === right.effect;
}

function editedSettings({ description }: Group, input: UpdateNodegroupConfigRequest): Partial<Group['description']> {
  const { addOrUpdateLabels = {}, removeLabels = [] } = input.labels ?? {};
  const { addOrUpdateTaints = [], removeTaints = [] } = input.taints ?? {};
  check(!removeLabels.some((key) => key in addOrUpdateLabels), 'A label cannot be both added and removed.');
  check(
    !removeTaints.some((taint) => addOrUpdateTaints.some((added) => sameTaint(added, taint))),
    'A taint cannot be both added and removed.',
  );
  const labels = Object.entries(description.labels ?? {}).filter(([key]) => !removeLabels.includes(key));
  const replaced = [...removeTaints, ...addOrUpdateTaints];
  const kept = (description.taints ?? []).filter((taint) => !replaced.some((other) => sameTaint(other, taint)));
  const taints = [...kept, ...addOrUpdateTaints];
  return {
    labels: { ...Object.fromEntries(labels), ...addOrUpdateLabels },
    taints: taints.length > 0 ? taints : undefined,
    updateConfig: input.updateConfig ?? description.updateConfig,
    nodeRepairConfig: input.nodeRepairConfig ?? description.nodeRepairConfig,
  };
}

async function updateConfig(cluster: Cluster, input: UpdateNodegroupConfigRequest): Promise<object> {
  const { labels, taints, scalingConfig } = input;
  const group = findIdleGroup(cluster, input);
  check(
    labels || taints || scalingConfig || input.updateConfig || input.nodeRepairConfig,
    'The request changes nothing in the node group.',
  );
  const settings = editedSettings(group, input);
  checkSettings(settings);
  if (scalingConfig) checkSizes({ ...liveSizes(cluster, group), ...scalingConfig });
  const update = beginUpdate(group.updates, 'ConfigUpdate', {
    LabelsToAdd: labels?.addOrUpdateLabels,
    LabelsToRemove: labels?.removeLabels,
    TaintsToAdd: taints?.addOrUpdateTaints,
    TaintsToRemove: taints?.removeTaints,
    MinSize: scalingConfig?.minSize,
    MaxSize: scalingConfig?.maxSize,
    DesiredSize: scalingConfig?.desiredSize,
    MaxUnavailable: input.updateConfig?.maxUnavailable,
    MaxUnavailablePercentage: input.updateConfig?.maxUnavailablePercentage,
    NodeRepairConfig: input.nodeRepairConfig,
  });
  const started = { ...update };
  await track(group, update, async () => {
    Object.assign(group.description, settings);
    if (labels || taints) await updateRunningNodes(cluster, group, input);
    if (scalingConfig) await resize(cluster, group, scalingConfig);
    return undefined;
  });
  return { update: started };
}

function targetOf(cluster: Cluster, { current, description }: Group, input: UpdateNodegroupVersionRequest): Revision {
  const source = input.launchTemplate ? findTemplate(cluster, input.launchTemplate) : current.source;
  check(
    source?.id === current.source?.id,
    'A node group can only be updated with the launch template that it was created with.',
  );
  check(
    !source?.data.ImageId === !current.source?.data.ImageId,
    'A node group cannot switch between a custom AMI and an Amazon EKS optimized AMI.',
  );
  const { amiType, instanceTypes } = description;
  const target = resolveRevision(cluster, { ...input, source, amiType, instanceTypes });
  check(
    minorOf(target.version) <= minorOf(cluster.description.version),
    `Requested Nodegroup Kubernetes version ${target.version} is newer than the cluster's.`,
  );
  check(
    minorOf(target.version) >= minorOf(current.version) || target.version === cluster.previousVersion || !target.image,
    `Nodegroup cannot go back from Kubernetes version ${current.version} to ${target.version}.`,
  );
  return target;
}

function updateVersion(cluster: Cluster, input: UpdateNodegroupVersionRequest): object {
  const group = findIdleGroup(cluster, input);
  const target = targetOf(cluster, group, input);
  const update = beginUpdate(group.updates, 'VersionUpdate', {
    Version: target.image && target.version,
    ReleaseVersion: target.image?.release,
    LaunchTemplateName: target.source?.name,
    LaunchTemplateVersion: target.source?.version,
  });
  const started = { ...update };
  void track(group, update, () => new Roll(cluster, group, target, input.force ?? false).run());
  return { update: started };
}

export const nodegroupUpdateOperations: Operations = {
  UpdateNodegroupConfig: onCluster('POST', '/node-groups/{nodegroupName}/update-config', updateConfig),
  UpdateNodegroupVersion: onCluster('POST', '/node-groups/{nodegroupName}/update-version', updateVersion),
};
