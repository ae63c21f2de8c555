shapes:
  eksmith_origin_batch_shape: ${substr(sha1(jsonencode({"mix" = {"on_demand_allocation_strategy" = "prioritized", "on_demand_base_capacity" = 0, "on_demand_percentage_above_base_capacity" = 0, "spot_allocation_strategy" = "price-capacity-optimized"}, "subnets" = sort(["subnet-1", "subnet-2"]), "type" = "self-managed"})), 0, 6)}
  eksmith_origin_system_shape: ${substr(sha1(jsonencode({"ami_type" = "AL2023_ARM_64_STANDARD", "capacity_type" = "ON_DEMAND", "instance_types" = ["m7g.large"], "subnets" = sort(["subnet-1", "subnet-2"]), "type" = "managed"})), 0, 6)}
aws_launch_template:
  eksmith_batch:
    block_device_mappings:
      - device_name: /dev/xvda
        ebs:
          delete_on_termination: true
          encrypted: true
          iops: 3000
          throughput: 125
          volume_size: 50
          volume_type: gp3
    iam_instance_profile:
      arn: ${aws_iam_instance_profile.eksmith_nodes_self-managed.arn}
    image_id: ami-0123456789abcdef0
    lifecycle:
      create_before_destroy: true
      ignore_changes:
        - name_prefix
    metadata_options:
      http_endpoint: enabled
      http_put_response_hop_limit: 1
      http_tokens: required
      instance_metadata_tags: disabled
    name_prefix: prod-batch-
    tag_specifications:
      - resource_type: instance
        tags: ${merge(local.eksmith_tags, {"Name" = "prod-batch", "eksmith:group" = "batch"})}
      - resource_type: volume
        tags: ${merge(local.eksmith_tags, {"Name" = "prod-batch", "eksmith:group" = "batch"})}
      - resource_type: network-interface
        tags: ${merge(local.eksmith_tags, {"Name" = "prod-batch", "eksmith:group" = "batch"})}
    tags: {}
    user_data: '${base64encode("MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"eksmith-part\"\n\n--eksmith-part\nContent-Type: application/node.eks.aws\n\n${jsonencode({"apiVersion" = "node.eks.aws/v1alpha1", "kind" = "NodeConfig", "spec" = {"cluster" = {"apiServerEndpoint" = aws_eks_cluster.eksmith.endpoint, "certificateAuthority" = aws_eks_cluster.eksmith.certificate_authority[0].data, "cidr" = aws_eks_cluster.eksmith.kubernetes_network_config[0].service_ipv4_cidr, "name" = "prod"}, "kubelet" = {"flags" = ["--node-labels=eksmith/group=batch,k8s.amazonaws.com/accelerator=nvidia"]}}})}\n--eksmith-part--\n")}'
    vpc_security_group_ids:
      - ${aws_eks_cluster.eksmith.vpc_config[0].cluster_security_group_id}
  eksmith_system:
    block_device_mappings:
      - device_name: /dev/xvda
        ebs:
          delete_on_termination: true
          encrypted: true
          iops: 3000
          throughput: 125
          volume_size: 50
          volume_type: gp3
    lifecycle:
      create_before_destroy: true
      ignore_changes:
        - name_prefix
    metadata_options:
      http_endpoint: enabled
      http_put_response_hop_limit: 1
      http_tokens: required
      instance_metadata_tags: disabled
    name_prefix: prod-system-
    tag_specifications:
      - resource_type: instance
        tags: ${merge(local.eksmith_tags, {"Name" = "prod-system", "eksmith:group" = "system"})}
      - resource_type: volume
        tags: ${merge(local.eksmith_tags, {"Name" = "prod-system", "eksmith:group" = "system"})}
      - resource_type: network-interface
        tags: ${merge(local.eksmith_tags, {"Name" = "prod-system", "eksmith:group" = "system"})}
    tags: {}
    vpc_security_group_ids:
      - ${aws_eks_cluster.eksmith.vpc_config[0].cluster_security_group_id}
aws_eks_node_group:
  eksmith_system:
    ami_type: AL2023_ARM_64_STANDARD
    capacity_type: ON_DEMAND
    cluster_name: ${aws_eks_cluster.eksmith.name}
    depends_on:
      - terraform_data.eksmith_guard
      - aws_eks_addon.eksmith_kube-proxy
      - aws_eks_addon.eksmith_vpc-cni
      - aws_iam_role_policy_attachment.eksmith_nodes_managed_AmazonEKSWorkerNodePolicy
      - aws_iam_role_policy_attachment.eksmith_nodes_managed_AmazonEC2ContainerRegistryPullOnly
      - aws_iam_role_policy_attachment.eksmith_nodes_managed_AmazonEKS_CNI_Policy
      - aws_eks_access_entry.eksmith_nodes_managed
    instance_types:
      - m7g.large
    labels:
      eksmith/group: system
    launch_template:
      id: ${aws_launch_template.eksmith_system.id}
      version: ${aws_launch_template.eksmith_system.latest_version}
    lifecycle:
      create_before_destroy: true
      ignore_changes:
        - scaling_config
        - launch_template[0].version
        - version
        - release_version
        - taint
    node_group_name_prefix: '${(terraform_data.eksmith_origin_system.input.shape == local.eksmith_origin_system_shape ? terraform_data.eksmith_origin_system.input.prefix : "${substr(coalesce(terraform_data.eksmith_origin_system.input.prefix, "system-"), 0, 30)}${local.eksmith_origin_system_shape}-") == "" ? null : (terraform_data.eksmith_origin_system.input.shape == local.eksmith_origin_system_shape ? terraform_data.eksmith_origin_system.input.prefix : "${substr(coalesce(terraform_data.eksmith_origin_system.input.prefix, "system-"), 0, 30)}${local.eksmith_origin_system_shape}-")}'
    node_repair_config:
      enabled: true
    node_role_arn: ${aws_iam_role.eksmith_nodes_managed.arn}
    release_version: 1.35.0-20260101
    scaling_config:
      desired_size: 2
      max_size: 2
      min_size: 2
    subnet_ids:
      - subnet-1
      - subnet-2
    tags:
      eksmith:group: system
      eksmith:owner: ${terraform_data.eksmith_owner.id}
    update_config:
      max_unavailable_percentage: 10
      update_strategy: DEFAULT
    version: "1.35"
aws_autoscaling_group:
  eksmith_batch:
    depends_on:
      - terraform_data.eksmith_guard
      - aws_eks_addon.eksmith_kube-proxy
      - aws_eks_addon.eksmith_vpc-cni
      - aws_iam_role_policy_attachment.eksmith_nodes_self-managed_AmazonEKSWorkerNodePolicy
      - aws_iam_role_policy_attachment.eksmith_nodes_self-managed_AmazonEC2ContainerRegistryPullOnly
      - aws_iam_role_policy_attachment.eksmith_nodes_self-managed_AmazonEKS_CNI_Policy
      - aws_eks_access_entry.eksmith_nodes_self-managed
    desired_capacity: 0
    lifecycle:
      create_before_destroy: true
      ignore_changes:
        - min_size
        - max_size
        - desired_capacity
        - mixed_instances_policy
        - tag
        - suspended_processes
        - launch_template
    max_size: 40
    min_size: 0
    mixed_instances_policy:
      instances_distribution:
        on_demand_allocation_strategy: prioritized
        on_demand_base_capacity: 0
        on_demand_percentage_above_base_capacity: 0
        spot_allocation_strategy: price-capacity-optimized
      launch_template:
        launch_template_specification:
          launch_template_id: ${aws_launch_template.eksmith_batch.id}
          version: ${aws_launch_template.eksmith_batch.latest_version}
        override:
          - instance_type: g5.xlarge
          - instance_type: g6.xlarge
    name_prefix: '${(terraform_data.eksmith_origin_batch.input.shape == local.eksmith_origin_batch_shape ? terraform_data.eksmith_origin_batch.input.prefix : "${substr(coalesce(terraform_data.eksmith_origin_batch.input.prefix, "batch-"), 0, 30)}${local.eksmith_origin_batch_shape}-") == "" ? null : (terraform_data.eksmith_origin_batch.input.shape == local.eksmith_origin_batch_shape ? terraform_data.eksmith_origin_batch.input.prefix : "${substr(coalesce(terraform_data.eksmith_origin_batch.input.prefix, "batch-"), 0, 30)}${local.eksmith_origin_batch_shape}-")}'
    suspended_processes:
      - AZRebalance
    tag:
      - key: Name
        propagate_at_launch: true
        value: prod-batch
      - key: eksmith:group
        propagate_at_launch: true
        value: batch
      - key: kubernetes.io/cluster/prod
        propagate_at_launch: true
        value: owned
      - key: eksmith:owner
        propagate_at_launch: false
        value: ${terraform_data.eksmith_owner.id}
      - key: k8s.io/cluster-autoscaler/enabled
        propagate_at_launch: false
        value: "true"
      - key: k8s.io/cluster-autoscaler/node-template/label/eksmith/group
        propagate_at_launch: false
        value: batch
      - key: k8s.io/cluster-autoscaler/node-template/label/k8s.amazonaws.com/accelerator
        propagate_at_launch: false
        value: nvidia
      - key: k8s.io/cluster-autoscaler/node-template/resources/ephemeral-storage
        propagate_at_launch: false
        value: 50Gi
      - key: k8s.io/cluster-autoscaler/prod
        propagate_at_launch: false
        value: owned
    vpc_zone_identifier:
      - subnet-1
      - subnet-2
