import type { Cluster } from '../spec/resolve.ts';
import { type Address, attribute } from '../terraform/document.ts';
import { type Body, type Ref, ref } from '../terraform/expression.ts';
import { currentObject, type State, type StateObject } from '../terraform/state.ts';
import { address, CLUSTER, GUARD } from './addresses.ts';
import type { Context, Network } from './context.ts';
import { overridden } from './overrides.ts';
import { clusterRole } from './role.ts';

export const EXISTING_CLUSTER = address('data.aws_eks_cluster');

const PATHS = {
  name: 'name',
  arn: 'arn',
  version: 'version',
  endpoint: 'endpoint',
  certificate: 'certificate_authority[0].data',
  securityGroup: 'vpc_config[0].cluster_security_group_id',
  serviceCidr: 'kubernetes_network_config[0].service_ipv4_cidr',
  ipFamily: 'kubernetes_network_config[0].ip_family',
  issuer: 'identity[0].oidc[0].issuer',
  platformVersion: 'platform_version',
  status: 'status',
};

export const AUTO_MODE_LEFT_ON =
  'This takes away the roles of Auto Mode, but leaves it on. Apply `autoMode: { enabled: false }` first, then remove the field.';

const AUTO_MODE_IS_OFF = {
  condition: ref('try(self.compute_config[0].enabled, false) != true'),
  error_message: AUTO_MODE_LEFT_ON,
};

export function clusterAttribute({ cluster }: Context, name: keyof typeof PATHS): Ref {
  const path = cluster.network.ipFamily === 'ipv6' ? PATHS[name].replace('ipv4', 'ipv6') : PATHS[name];
  return attribute(cluster.existing ? EXISTING_CLUSTER : CLUSTER, path);
}

/** The cluster that a state's groups run on, whoever manages it. */
export function clusterIn(state: State): StateObject | undefined {
  return currentObject(state, CLUSTER) ?? currentObject(state, EXISTING_CLUSTER);
}

export function addCluster(context: Context, network: Network): void {
  const { cluster, document } = context;
  const { endpoint, logs, authenticationMode = 'API' } = cluster;
  const role = clusterRole(context);
  const logGroups = logs?.createGroup === false ? [] : [addLogGroup(context)];
  const body = {
    name: cluster.name,
    version: cluster.version,
    role_arn: role.arn,
    vpc_config: {
      subnet_ids: network.subnetIds,
      security_group_ids: cluster.network.securityGroupIds,
      endpoint_private_access: endpoint?.private ?? true,
      endpoint_public_access: endpoint?.public ?? false,
      public_access_cidrs: endpoint?.cidrs,
    },
    access_config: { authentication_mode: authenticationMode, bootstrap_cluster_creator_admin_permissions: true },
    ...optionalSettings(cluster),
    bootstrap_self_managed_addons: false,
    enabled_cluster_log_types: logs?.types ?? ['api', 'audit', 'authenticator'],
    tags: cluster.tags,
    lifecycle: {
      // EKS protects only the cluster, which a destroy reaches after it has deleted every group.
      prevent_destroy: cluster.deletionProtection || undefined,
      // Both count only at creation, yet a later change would replace the cluster.
      ignore_changes: ['access_config[0].bootstrap_cluster_creator_admin_permissions', 'bootstrap_self_managed_addons'],
      postcondition: cluster.autoMode || cluster.overrides?.cluster?.compute_config ? undefined : AUTO_MODE_IS_OFF,
    },
    depends_on: [GUARD, ...logGroups, ...role.needs],
  };
  document.add(CLUSTER, overridden(body, cluster.overrides?.cluster));

  for (const [key, value] of Object.entries(cluster.tags)) {
    // EKS names its security group itself.
    if (key === 'Name') continue;
    document.add(address('aws_ec2_tag', key), { resource_id: clusterAttribute(context, 'securityGroup'), key, value });
  }
  Object.assign(document.outputs, { cluster_iam_role_arn: role.arn, cluster_iam_role_name: role.name });
}

function optionalSettings({ network, kmsKeyArn, deletionProtection, supportPolicy, zonalShift }: Cluster): Body {
  const { ipFamily, serviceCidr, remote } = network;
  return {
    kubernetes_network_config: (ipFamily ?? serviceCidr) && { ip_family: ipFamily, service_ipv4_cidr: serviceCidr },
    remote_network_config: remote && {
      remote_node_networks: { cidrs: remote.nodes },
      remote_pod_networks: remote.pods && { cidrs: remote.pods },
    },
    encryption_config: kmsKeyArn && { resources: ['secrets'], provider: { key_arn: kmsKeyArn } },
    deletion_protection: deletionProtection,
    upgrade_policy: supportPolicy && { support_type: supportPolicy.toUpperCase() },
    zonal_shift_config: zonalShift === undefined ? undefined : { enabled: zonalShift },
  };
}

/** Made first, or EKS makes one of its own that never expires. */
function addLogGroup({ cluster, document }: Context): Address {
  const group = document.add(address('aws_cloudwatch_log_group'), {
    name: `/aws/eks/${cluster.name}/cluster`,
    retention_in_days: cluster.logs?.retentionDays ?? 90,
    kms_key_id: cluster.logs?.kmsKeyArn,
    tags: cluster.tags,
  });
  document.outputs.cloudwatch_log_group_arn = attribute(group, 'arn');
  document.outputs.cloudwatch_log_group_name = attribute(group, 'name');
  return group;
}
