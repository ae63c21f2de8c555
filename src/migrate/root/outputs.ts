// The outputs of terraform-aws-eks 17 to 21, as expressions with the same values once the module is gone.
import { CLUSTER } from '../../compile/addresses.ts';
import { type Body, call, type Ref, ref, type Value } from '../../terraform/expression.ts';
import type { StateObject } from '../../terraform/state.ts';
import { type Adoption, attributeOf, groupOutputs, neighbourFields, submoduleKey } from './group-outputs.ts';

/** Not the two security groups: the module's are its own, and eksmith's are the one that EKS makes. */
const SAME_MEANING = [
  'cluster_name',
  'cluster_arn',
  'cluster_version',
  'cluster_endpoint',
  'cluster_certificate_authority_data',
  'cluster_oidc_issuer_url',
  'cluster_platform_version',
  'cluster_status',
  'cluster_service_cidr',
  'cluster_ip_family',
  'cluster_primary_security_group_id',
  'oidc_provider',
];

/** By the prefix of the outputs' names: the resource within the module, and the attributes that end the names. */
type Table = Record<string, [resource: string, ...attributes: string[]]>;

const COMMON: Table = {
  cloudwatch_log_group: ['aws_cloudwatch_log_group.this', 'name', 'arn'],
  oidc_provider: ['aws_iam_openid_connect_provider.oidc_provider', 'arn'],
};

const SINCE_18: Table = {
  cluster_security_group: ['aws_security_group.cluster', 'id', 'arn'],
  node_security_group: ['aws_security_group.node', 'id', 'arn'],
  cluster_iam_role: ['aws_iam_role.this', 'name', 'arn', 'unique_id'],
  node_iam_role: ['aws_iam_role.eks_auto', 'name', 'arn', 'unique_id'],
  kms_key: ['module.kms.aws_kms_key.this', 'arn', 'id', 'policy'],
};

const IN_17: Table = {
  cluster_security_group: ['aws_security_group.cluster', 'id'],
  worker_security_group: ['aws_security_group.workers', 'id'],
  cluster_iam_role: ['aws_iam_role.cluster', 'name', 'arn'],
  worker_iam_role: ['aws_iam_role.workers', 'name', 'arn'],
  fargate_iam_role: ['module.fargate.aws_iam_role.eks_fargate_pod', 'name', 'arn'],
};

function instancesOf({ source }: Adoption, ...resources: string[]): StateObject[] {
  return resources.flatMap((resource) =>
    source.objects.filter(({ module, type, name }) => `${module}.${type}.${name}` === `${source.address}.${resource}`),
  );
}

/** `absent` is what the module gives for a resource that it didn't make. */
function tableOutputs(adoption: Adoption, table: Table, absent: Value): Body {
  const outputs: Body = {};
  for (const [prefix, [resource, ...attributes]] of Object.entries(table)) {
    const [object] = instancesOf(adoption, resource);
    for (const name of attributes) outputs[`${prefix}_${name}`] = object ? attributeOf(adoption, object, name) : absent;
  }
  return outputs;
}

function version17Outputs(adoption: Adoption): Body {
  const each = (name: string | undefined, ...resources: string[]): Ref[] =>
    instancesOf(adoption, ...resources).map((object) => attributeOf(adoption, object, name));
  const profiles = ['aws_iam_instance_profile.workers', 'aws_iam_instance_profile.workers_launch_template'];
  const fargate = 'module.fargate.aws_eks_fargate_profile.this';
  // In place of a role or a security group of its own, this version gives the user's, which the state may not show.
  const own = tableOutputs(adoption, IN_17, undefined);
  return {
    ...tableOutputs(adoption, COMMON, ''),
    ...own,
    oidc_provider_arn: tableOutputs(adoption, COMMON, null).oidc_provider_arn,
    cluster_iam_role_arn: own.cluster_iam_role_arn ?? ref(`${CLUSTER}.role_arn`),
    worker_iam_instance_profile_arns: each('arn', ...profiles),
    worker_iam_instance_profile_names: each('name', ...profiles),
    fargate_profile_ids: each('id', fargate),
    fargate_profile_arns: each('arn', fargate),
    security_group_rule_cluster_https_worker_ingress: each(
      undefined,
      'aws_security_group_rule.cluster_https_worker_ingress',
    ),
  };
}

function fargateProfile(adoption: Adoption, profile: StateObject): Body {
  const fields = ['arn', 'id', 'status', 'pod_execution_role_arn'];
  return {
    iam_role_arn: attributeOf(adoption, profile, 'pod_execution_role_arn'),
    ...neighbourFields(adoption, profile),
    ...Object.fromEntries(fields.map((name) => [`fargate_profile_${name}`, attributeOf(adoption, profile, name)])),
  };
}

function laterOutputs(adoption: Adoption): Body {
  const { source, major } = adoption;
  const byKey = (...resources: string[]): Body =>
    Object.fromEntries(instancesOf(adoption, ...resources).map((it) => [it.index, attributeOf(adoption, it)]));
  const profiles = source.objects.filter(({ type }) => type === 'aws_eks_fargate_profile');
  const issuer = call(
    'replace',
    ref('local.eksmith.cluster_oidc_issuer_url'),
    'https://oidc.eks.',
    'https://oidc-eks.',
  );
  const certificate = source.state.objects.find((it) => it.module === source.address && it.type === 'tls_certificate');
  const chain = certificate?.attributes.certificates as { sha1_fingerprint: string }[] | undefined;
  const absent = major === 18 ? '' : null;
  return {
    ...tableOutputs(adoption, { ...COMMON, ...SINCE_18 }, absent),
    cluster_dualstack_oidc_issuer_url: call('replace', issuer, '.amazonaws.com/', '.api.aws/'),
    cluster_control_plane_scaling_tier: ref(`try(${CLUSTER}.control_plane_scaling_config[0].tier, null)`),
    cluster_tls_certificate_sha1_fingerprint: chain?.[0]?.sha1_fingerprint ?? absent,
    cluster_addons: byKey('aws_eks_addon.this', 'aws_eks_addon.before_compute'),
    cluster_identity_providers: byKey('aws_eks_identity_provider_config.this'),
    access_entries: byKey('aws_eks_access_entry.this'),
    access_policy_associations: byKey('aws_eks_access_policy_association.this'),
    fargate_profiles: Object.fromEntries(profiles.map((it) => [submoduleKey(it), fargateProfile(adoption, it)])),
  };
}

/** An output that can't be supplied is absent. */
export function moduleOutputs(adoption: Adoption): Map<string, Value> {
  const outputs: Body = {
    ...Object.fromEntries(SAME_MEANING.map((name) => [name, ref(`local.eksmith.${name}`)])),
    // Version 19 made this the id of a cluster on an Outpost, and null elsewhere.
    cluster_id: ref(adoption.major < 19 ? 'local.eksmith.cluster_name' : `${CLUSTER}.cluster_id`),
    ...(adoption.major === 17 ? version17Outputs(adoption) : laterOutputs(adoption)),
    ...groupOutputs(adoption),
  };
  return new Map(Object.entries(outputs).filter(([, value]) => value !== undefined));
}
