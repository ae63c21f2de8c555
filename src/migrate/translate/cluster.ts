import { address, CLUSTER } from '../../compile/addresses.ts';
import { RESERVED_ATTRIBUTES } from '../../spec/overrides.ts';
import type { ClusterInput } from '../../spec/schema.ts';
import { clusterLocation } from '../../terraform/state.ts';
import { type Attributes, beyond, type Context, compact, ofType, omit, read, tagsOf, unless } from './attributes.ts';

type Logs = NonNullable<ClusterInput['logs']>;

/** What has a field, and what counts only at creation or only to the provider. */
const TRANSLATED = [
  ...Object.keys(RESERVED_ATTRIBUTES.cluster ?? {}),
  ...['role_arn', 'vpc_config', 'access_config', 'encryption_config', 'enabled_cluster_log_types', 'upgrade_policy'],
  ...['deletion_protection', 'zonal_shift_config', 'bootstrap_self_managed_addons', 'timeouts'],
];

export function translateCluster(context: Context): ClusterInput {
  const { source, names, facts, modelled } = context;
  const cluster = read('aws_eks_cluster', source.cluster.attributes);
  const { vpc_config: vpc = {}, kubernetes_network_config: { ip_family, elastic_load_balancing } = {} } = cluster;
  const rest = { ...omit(cluster, TRANSLATED), kubernetes_network_config: { elastic_load_balancing } };
  const isPublic = vpc.endpoint_public_access;
  modelled.set(source.cluster.address, CLUSTER);
  return {
    name: cluster.name ?? '',
    region: clusterLocation(source.cluster).region,
    version: cluster.version ?? '',
    network: {
      vpcId: facts.network.vpcId ?? names.refer(vpcOf(context).vpc_id),
      subnetIds: facts.network.subnetIds ?? vpc.subnet_ids?.map((id) => names.refer(id)),
      securityGroupIds: vpc.security_group_ids?.map((id) => names.refer(id)),
      ipFamily: ip_family === 'ipv6' ? ip_family : undefined,
    },
    endpoint: compact({
      public: unless(isPublic, false),
      private: unless(vpc.endpoint_private_access, true),
      cidrs: isPublic ? unless(vpc.public_access_cidrs, ['0.0.0.0/0']) : undefined,
    }),
    authenticationMode: unless(facts.authenticationMode, 'API'),
    clusterRole: { arn: names.refer(cluster.role_arn) },
    kmsKeyArn: names.refer(cluster.encryption_config?.provider?.key_arn),
    logs: logsOf(context, cluster),
    deletionProtection: cluster.deletion_protection || undefined,
    supportPolicy: cluster.upgrade_policy?.support_type === 'STANDARD' ? 'standard' : undefined,
    zonalShift: cluster.zonal_shift_config?.enabled || undefined,
    tags: cluster.tags,
    overrides: compact({ cluster: beyond(rest, {}, names) }) as ClusterInput['overrides'],
  };
}

interface ClusterVpc {
  vpc_id?: string;
  cluster_security_group_id?: string;
  subnet_ids?: string[];
}

export function vpcOf({ source }: Context): ClusterVpc {
  return (source.cluster.attributes.vpc_config as ClusterVpc[] | undefined)?.[0] ?? {};
}

function logsOf({ source, names, modelled }: Context, cluster: Attributes<'aws_eks_cluster'>): Logs | undefined {
  const enabled = (cluster.enabled_cluster_log_types ?? []).toSorted() as Logs['types'];
  const types = unless(enabled, ['api', 'audit', 'authenticator']);
  // eksmith's group is of the standard class, and a change of class would replace it.
  const group = ofType(source.objects, 'aws_cloudwatch_log_group').find(
    ({ attributes: { name, log_group_class } }) =>
      name === `/aws/eks/${cluster.name}/cluster` && (log_group_class || 'STANDARD') === 'STANDARD',
  );
  if (!group) return { types, createGroup: false };
  modelled.set(group.address, address('aws_cloudwatch_log_group'));
  const { retention_in_days: days, kms_key_id: key } = group.attributes;
  const kmsKeyArn = key ? names.refer(String(key)) : undefined;
  return compact({ types, retentionDays: unless(Number(days ?? 0), 90), kmsKeyArn });
}

/** Takes over the tags on the cluster's security group, and tells of tags that come or go. */
export function adoptTags(context: Context, { tags = {} }: ClusterInput): void {
  const { source, modelled, notes } = context;
  const wanted = new Set(Object.keys(omit(tags, ['Name'])));
  for (const { address: old, attributes } of ofType(source.objects, 'aws_ec2_tag')) {
    const key = String(attributes.key);
    if (attributes.resource_id === vpcOf(context).cluster_security_group_id && wanted.delete(key))
      modelled.set(old, address('aws_ec2_tag', key));
  }
  if (wanted.size > 0) notes.push(`The cluster's security group gains the tags ${[...wanted].join(', ')}.`);
  for (const object of source.objects) {
    if (!modelled.has(object.address) || !/log_group|addon|access_entry/.test(object.type)) continue;
    const lost = Object.entries(tagsOf(object)).filter(([key, value]) => tags[key] !== value);
    if (lost.length > 0)
      notes.push(
        `${object.address} gets the cluster's tags, and loses ${lost.map((tag) => tag.join('=')).join(', ')}.`,
      );
  }
}
