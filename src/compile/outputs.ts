import { lacksTemplate } from '../spec/adoption.ts';
import { attribute } from '../terraform/document.ts';
import { type Body, call, ref } from '../terraform/expression.ts';
import { groupAddresses } from './addresses.ts';
import { clusterAttribute } from './cluster.ts';
import type { Context } from './context.ts';
import type { BuiltGroup } from './group.ts';

const CLUSTER_OUTPUTS = {
  cluster_name: 'name',
  cluster_arn: 'arn',
  cluster_version: 'version',
  cluster_endpoint: 'endpoint',
  cluster_certificate_authority_data: 'certificate',
  cluster_oidc_issuer_url: 'issuer',
  cluster_platform_version: 'platformVersion',
  cluster_status: 'status',
  cluster_service_cidr: 'serviceCidr',
  cluster_ip_family: 'ipFamily',
  cluster_primary_security_group_id: 'securityGroup',
  cluster_security_group_id: 'securityGroup',
  node_security_group_id: 'securityGroup',
} as const;

/**
 * Outputs, under terraform-aws-eks's names. `local.eksmith` holds those that no group feeds: a provider that
 * reads a local waits for all of it, and would otherwise be unknown whenever a group changes.
 */
export function addOutputs(context: Context, groups: BuiltGroup[]): void {
  const { document, root } = context;
  const { outputs } = document;
  for (const [name, path] of Object.entries(CLUSTER_OUTPUTS)) outputs[name] ??= clusterAttribute(context, path);
  outputs.oidc_provider = call('trimprefix', clusterAttribute(context, 'issuer'), 'https://');
  document.locals.eksmith = { ...outputs };

  const perGroup: Body = {};
  for (const [type, name] of [
    ['managed', 'eks_managed_node_groups'],
    ['self-managed', 'self_managed_node_groups'],
  ] as const) {
    const ofType = groups.filter(({ group }) => group.type === type);
    perGroup[name] = Object.fromEntries(ofType.map((built) => [built.group.key, groupOutput(built)]));
    perGroup[`${name}_autoscaling_group_names`] = ofType.map(autoScalingGroupName);
  }
  document.locals.eksmith_groups = perGroup;
  for (const name of Object.keys(perGroup)) outputs[name] = ref(`local.eksmith_groups.${name}`);
  for (const name of root.outputs) delete outputs[name];
}

function autoScalingGroupName({ group, address }: BuiltGroup): Body[string] {
  return attribute(address, group.type === 'managed' ? 'resources[0].autoscaling_groups[0].name' : 'name');
}

function groupOutput(built: BuiltGroup): Body {
  const { group, address, role } = built;
  const kind = group.type === 'managed' ? 'node_group' : 'autoscaling_group';
  return {
    [`${kind}_id`]: attribute(address, 'id'),
    [`${kind}_arn`]: attribute(address, 'arn'),
    autoscaling_group_name: autoScalingGroupName(built),
    launch_template_id: lacksTemplate(group) ? null : attribute(groupAddresses(group).template, 'id'),
    iam_role_arn: role.arn,
    iam_role_name: role.name,
  };
}
