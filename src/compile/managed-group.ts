import { MARKS } from '../settle/marks.ts';
import { lacksTemplate } from '../spec/adoption.ts';
import { FAMILIES, isWindows } from '../spec/images.ts';
import { type Group, imageLineOf } from '../spec/resolve.ts';
import { toEksTaint } from '../spec/taints.ts';
import { attribute } from '../terraform/document.ts';
import type { Body } from '../terraform/expression.ts';
import { OWNER } from './addresses.ts';
import { clusterAttribute } from './cluster.ts';
import type { Context } from './context.ts';
import type { GroupParts, GroupResource } from './group.ts';
import { lockedImage } from './launch-template.ts';
import { overridden } from './overrides.ts';
import { nodeLabels } from './user-data/node.ts';

/** Set at creation, and from then on by settle. */
const SETTLED = ['scaling_config', 'launch_template[0].version', 'version', 'release_version', 'taint'];

export function managedGroup(context: Context, group: Group, { role, template, subnetIds }: GroupParts): GroupResource {
  const { cluster } = context;
  const line = imageLineOf(group);
  const block = group.capacity === 'capacity-block';
  const shape = {
    ami_type: line && FAMILIES[line.family].amiType(line),
    capacity_type: group.capacity === 'spot' ? 'SPOT' : block ? 'CAPACITY_BLOCK' : 'ON_DEMAND',
    // A block's type is in the template, and EKS refuses it in both places.
    instance_types: block ? undefined : group.instanceTypes,
  };
  const body = {
    ...shape,
    cluster_name: clusterAttribute(context, 'name'),
    node_role_arn: role.arn,
    subnet_ids: subnetIds,
    version: line?.version,
    release_version: lockedImage(context, group)?.release,
    launch_template: template,
    // EKS refuses a maximum of 0.
    scaling_config: {
      min_size: group.size.min,
      max_size: Math.max(group.size.max, 1),
      desired_size: group.size.initial,
    },
    labels: nodeLabels(group),
    taint: group.taints.length > 0 ? group.taints.map(toEksTaint) : undefined,
    update_config: updateConfig(group),
    node_repair_config: { enabled: group.repair ?? !isWindows(group.image) },
    tags: { ...cluster.tags, ...group.tags, [MARKS.group]: group.key, [MARKS.owner]: attribute(OWNER, 'id') },
  };
  const final = overridden(body, group.overrides?.nodeGroup);
  if (!lacksTemplate(group)) return { shape, settled: SETTLED, body: final };
  const asItCame = ['launch_template', 'disk_size', 'remote_access', 'instance_types'];
  return { shape: { ...shape, launch_template: false }, settled: [...SETTLED, ...asItCame], body: final };
}

function updateConfig({ rollout: { maxUnavailable = '10%', maxSurge }, overrides }: Group): Body {
  const limit =
    typeof maxUnavailable === 'number'
      ? { max_unavailable: maxUnavailable }
      : { max_unavailable_percentage: Number.parseInt(maxUnavailable, 10) };
  // EKS takes exactly one of the two limits.
  const own = overrides?.nodeGroup?.update_config;
  return {
    ...(own?.max_unavailable || own?.max_unavailable_percentage ? {} : limit),
    update_strategy: maxSurge === 0 ? 'MINIMAL' : 'DEFAULT',
  };
}
