import { attribute } from '../terraform/document.ts';
import type { Ref } from '../terraform/expression.ts';
import { address, CLUSTER, GUARD } from './addresses.ts';
import type { Context, Network } from './context.ts';
import { overridden } from './overrides.ts';
import { addRole, trustService } from './role.ts';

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

export function clusterAttribute(_context: Context, name: keyof typeof PATHS): Ref {
  return attribute(CLUSTER, PATHS[name]);
}

export function addCluster(context: Context, network: Network): void {
  const { cluster, document } = context;
  const role = addRole(
    context,
    ['cluster'],
    [trustService('eks.amazonaws.com', 'sts:TagSession')],
    ['AmazonEKSClusterPolicy'],
  );
  // Made first, or EKS makes one of its own that never expires.
  const logs = document.add(address('aws_cloudwatch_log_group'), {
    name: `/aws/eks/${cluster.name}/cluster`,
    retention_in_days: 90,
    tags: cluster.tags,
  });
  const body = {
    name: cluster.name,
    version: cluster.version,
    role_arn: role.arn,
    vpc_config: {
      subnet_ids: network.subnetIds,
      endpoint_private_access: true,
      endpoint_public_access: cluster.endpoint?.public ?? false,
    },
    access_config: { authentication_mode: 'API', bootstrap_cluster_creator_admin_permissions: true },
    bootstrap_self_managed_addons: false,
    enabled_cluster_log_types: ['api', 'audit', 'authenticator'],
    tags: cluster.tags,
    // Both count only at creation, yet a later change would replace the cluster.
    lifecycle: {
      ignore_changes: ['access_config[0].bootstrap_cluster_creator_admin_permissions', 'bootstrap_self_managed_addons'],
    },
    depends_on: [GUARD, logs, ...role.needs],
  };
  document.add(CLUSTER, overridden(body, cluster.overrides?.cluster));

  for (const [key, value] of Object.entries(cluster.tags)) {
    // EKS names its security group itself.
    if (key === 'Name') continue;
    document.add(address('aws_ec2_tag', key), { resource_id: clusterAttribute(context, 'securityGroup'), key, value });
  }
  Object.assign(document.outputs, {
    cluster_iam_role_arn: role.arn,
    cluster_iam_role_name: role.name,
    cloudwatch_log_group_arn: attribute(logs, 'arn'),
    cloudwatch_log_group_name: attribute(logs, 'name'),
  });
}
