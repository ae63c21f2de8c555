import type { WantedGroup } from '../settle/input.ts';
import type { Group } from '../spec/resolve.ts';
import type { Context } from './context.ts';
import { lockedImage } from './launch-template.ts';
import { purchaseOf } from './self-managed-group.ts';
import { autoscalerHints } from './tags.ts';
import { expectedLabels } from './user-data/node.ts';

/** What settle is told of a group, but for the ids that only Terraform or AWS knows. */
export function wantedSettings(
  context: Pick<Context, 'cluster' | 'lock'>,
  group: Group,
): Omit<WantedGroup, 'name' | 'template'> {
  const { key, type, hold, renamedFrom, taints, instanceTypes } = group;
  const { initial: _, ...size } = group.size;
  const image = lockedImage(context, group);
  return {
    key,
    type,
    pinnedVersion: group.launchTemplateVersion,
    hold,
    size,
    version: image && group.version,
    release: image?.release,
    labels: expectedLabels(group),
    taints,
    instanceTypes,
    purchase: purchaseOf(group),
    hints: autoscalerHints(context.cluster, group),
    rollout: group.ownRollout,
    renamedFrom,
  };
}
