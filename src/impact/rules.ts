// What a change of each provider attribute does to nodes. diff, plan and explain all read this one table.

export type Subject = 'aws_launch_template' | 'aws_eks_node_group' | 'aws_autoscaling_group';

/**
 * - `harmless`: no node is touched.
 * - `node`: nodes must be replaced for it to take effect.
 * - `version`: makes a template version that boots the same node. EKS rolls for it; settle doesn't.
 * - `hidden-version`: the same, but the plan misses the version, so it reaches groups at the next apply.
 * - `size`, `taints`: depends on the values.
 * - `kills`: Auto Scaling terminates nodes to apply it. eksmith replaces the group instead.
 * - `replace`: needs a new group.
 * - `risky`: Auto Scaling may terminate nodes because of it, later or in some cases.
 */
export type Rule =
  'harmless' | 'node' | 'version' | 'hidden-version' | 'size' | 'taints' | 'kills' | 'replace' | 'risky';

/** Attributes that the provider computes are listed too, as plans show them. A dotted path wins over its parent. */
const TABLE: Record<Subject, Partial<Record<Rule, string>>> = {
  aws_launch_template: {
    harmless: `arn default_version id latest_version maintenance_options name name_prefix region tags tags_all
      update_default_version`,
    version: 'tag_specifications',
    'hidden-version': 'description',
    node: `block_device_mappings capacity_reservation_specification cpu_options credit_specification disable_api_stop
      disable_api_termination ebs_optimized elastic_gpu_specifications elastic_inference_accelerator enclave_options
      hibernation_options iam_instance_profile image_id instance_initiated_shutdown_behavior instance_market_options
      instance_requirements instance_type kernel_id key_name license_specification metadata_options monitoring
      network_interfaces network_performance_options placement private_dns_name_options ram_disk_id
      secondary_interfaces security_group_names user_data vpc_security_group_ids`,
  },
  aws_eks_node_group: {
    harmless:
      'arn force_update_version id labels node_repair_config resources status tags tags_all timeouts update_config',
    node: 'launch_template.version release_version version',
    size: 'scaling_config',
    taints: 'taint',
    replace: `ami_type capacity_type cluster_name disk_size instance_types launch_template node_group_name
      node_group_name_prefix node_role_arn region remote_access subnet_ids`,
  },
  aws_autoscaling_group: {
    harmless: `arn capacity_reservation_specification context default_cooldown default_instance_warmup enabled_metrics
      force_delete force_delete_warm_pool health_check_grace_period id ignore_failed_scaling_activities
      instance_maintenance_policy instance_refresh load_balancers metrics_granularity min_elb_capacity placement_group
      predicted_capacity protect_from_scale_in service_linked_role_arn tag tags target_group_arns termination_policies
      timeouts traffic_source wait_for_capacity_timeout wait_for_elb_capacity warm_pool warm_pool_size
      availability_zone_distribution`,
    node: 'launch_configuration launch_template mixed_instances_policy.launch_template',
    size: 'desired_capacity max_size min_size',
    kills: 'availability_zones mixed_instances_policy vpc_zone_identifier',
    risky: 'capacity_rebalance desired_capacity_type health_check_type max_instance_lifetime suspended_processes',
    replace: 'initial_lifecycle_hook name name_prefix region',
  },
};

const RULES = new Map(
  Object.entries(TABLE).flatMap(([subject, rules]) =>
    Object.entries(rules).flatMap(([rule, paths]) =>
      paths.split(/\s+/).map((path) => [`${subject}.${path}`, rule as Rule]),
    ),
  ),
);

/** Undefined for an attribute that the table doesn't know, which may therefore disturb. */
export function ruleOf(subject: Subject, path: string): Rule | undefined {
  return RULES.get(`${subject}.${path}`) ?? RULES.get(`${subject}.${path.split('.')[0]}`);
}

/** The blocks whose attributes have rules of their own, and so are compared one by one. */
export function isSplit(subject: Subject, attribute: string): boolean {
  return subject === 'aws_eks_node_group' ? attribute === 'launch_template' : attribute === 'mixed_instances_policy';
}
