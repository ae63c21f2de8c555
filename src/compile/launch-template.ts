import { imageKey } from '../spec/lock.ts';
import { type Group, imageLineOf } from '../spec/resolve.ts';
import { attribute } from '../terraform/document.ts';
import { type Body, call, isRef, sortedEntries, type Text, type Value } from '../terraform/expression.ts';
import { namePrefix } from './addresses.ts';
import { clusterAttribute } from './cluster.ts';
import { type Context, locked } from './context.ts';
import { EFA_SECURITY_GROUP, efaInterfaces, placementGroupOf } from './efa.ts';
import type { NodeRole } from './node-role.ts';
import { overridden } from './overrides.ts';
import { instanceTags } from './tags.ts';
import { userData } from './user-data/index.ts';

/** One hop keeps ordinary pods from the node's role. Tags in metadata would forbid the / in Kubernetes' tag keys. */
export const METADATA_OPTIONS = {
  http_endpoint: 'enabled',
  http_tokens: 'required',
  http_put_response_hop_limit: 1,
  http_protocol_ipv6: 'disabled',
  instance_metadata_tags: 'disabled',
};

/** The release of AWS's image that the lock pins for a group, unless it has a custom one. */
export function lockedImage(
  { cluster, lock }: Pick<Context, 'cluster' | 'lock'>,
  group: Group,
): { release: string; id: string } | undefined {
  const line = imageLineOf(group);
  if (!line) return undefined;
  const { release, ids } = locked(lock.images[imageKey(line)], imageKey(line));
  return { release, id: locked(ids[cluster.region], `${imageKey(line)} in ${cluster.region}`) };
}

/** The one launch template, for both kinds of group. */
export function launchTemplate(context: Context, group: Group, role: NodeRole): Body {
  const { cluster } = context;
  const tags = instanceTags(cluster, group);
  const ipv6 = cluster.network.ipFamily === 'ipv6';
  const script = userData(group, {
    name: cluster.name,
    endpoint: clusterAttribute(context, 'endpoint'),
    certificate: clusterAttribute(context, 'certificate'),
    serviceCidr: clusterAttribute(context, 'serviceCidr'),
    ipv6,
  });
  const placement = placementGroupOf(group);
  const body = {
    name_prefix: namePrefix(125, cluster.name.slice(0, 34), group.key),
    // Any image id makes EKS treat a managed group as custom, so one on AWS's image names its release instead.
    image_id: group.image.id ?? (group.type === 'managed' ? undefined : lockedImage(context, group)?.id),
    ...purchase(group),
    network_interfaces: efaInterfaces(group),
    placement: placement && { group_name: attribute(placement, 'name') },
    iam_instance_profile: role.profileArn && { arn: role.profileArn },
    vpc_security_group_ids: securityGroups(clusterAttribute(context, 'securityGroup'), group),
    user_data: script && call('base64encode', script),
    block_device_mappings: disksOf(group).map(volume),
    metadata_options: { ...METADATA_OPTIONS, http_protocol_ipv6: ipv6 ? 'enabled' : undefined },
    tag_specifications: ['instance', 'volume', 'network-interface'].map((resource_type) => ({ resource_type, tags })),
    tags: { ...cluster.tags, ...group.tags },
    lifecycle: { create_before_destroy: true, ignore_changes: ['name_prefix'] },
  };
  return withSecurityGroupsOnInterfaces(overridden(body, group.overrides?.launchTemplate));
}

function purchase({ capacity, reservation, instanceTypes, overrides }: Group): Body {
  const block = capacity === 'capacity-block';
  return {
    // Otherwise the group lists the types. The provider drops a credit specification unless the template has one too.
    instance_type: block || overrides?.launchTemplate?.credit_specification ? instanceTypes[0] : undefined,
    instance_market_options: block ? { market_type: 'capacity-block' } : undefined,
    capacity_reservation_specification: reservation && {
      capacity_reservation_target: {
        capacity_reservation_id: reservation.id,
        capacity_reservation_resource_group_arn: reservation.groupArn,
      },
    },
  };
}

/** Bottlerocket keeps its operating system on a small volume of its own, which is encrypted too. */
function disksOf({ disk, image, volumes = {} }: Group): Group['disk'][] {
  const system = { device: '/dev/xvda', size: 4, kmsKeyArn: disk.kmsKeyArn };
  const more = sortedEntries(volumes).map(([device, own]) => ({ kmsKeyArn: disk.kmsKeyArn, ...own, device }));
  return [disk, ...(image.family === 'bottlerocket' && disk.device !== system.device ? [system] : []), ...more];
}

function volume(disk: Group['disk']): Body {
  return {
    device_name: disk.device,
    // The provider keeps a value that is left out, so each is always stated.
    ebs: {
      volume_size: disk.size,
      volume_type: 'gp3',
      iops: disk.iops ?? 3000,
      throughput: disk.throughput ?? 125,
      encrypted: true,
      kms_key_id: disk.kmsKeyArn,
      delete_on_termination: true,
    },
  };
}

/** EKS stops attaching the cluster's group once a template names any. */
function securityGroups(clusterGroup: Text, { securityGroupIds = [], clusterSecurityGroup = true, efa }: Group): Value {
  const ours = [...(clusterSecurityGroup ? [clusterGroup] : []), ...(efa ? [attribute(EFA_SECURITY_GROUP, 'id')] : [])];
  return isRef(securityGroupIds) ? call('flatten', [...ours, securityGroupIds]) : [...ours, ...securityGroupIds];
}

/** EC2 refuses security groups on an instance that lists its interfaces. */
function withSecurityGroupsOnInterfaces(body: Body): Body {
  const { vpc_security_group_ids: security_groups, network_interfaces: interfaces, ...rest } = body;
  if (!Array.isArray(interfaces) || interfaces.length === 0) return body;
  return { ...rest, network_interfaces: interfaces.map((card: Body) => ({ security_groups, ...card })) };
}
