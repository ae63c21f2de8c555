// Written by `npm run generate` from the schema of hashicorp/aws.
export const providerShapes = {
  "aws_autoscaling_group": {
    "availability_zones": [
      "string"
    ],
    "capacity_rebalance": "bool",
    "context": "string",
    "default_cooldown": "number",
    "default_instance_warmup": "number",
    "desired_capacity": "number",
    "desired_capacity_type": "string",
    "enabled_metrics": [
      "string"
    ],
    "force_delete": "bool",
    "force_delete_warm_pool": "bool",
    "health_check_grace_period": "number",
    "health_check_type": "string",
    "id": "string",
    "ignore_failed_scaling_activities": "bool",
    "launch_configuration": "string",
    "load_balancers": [
      "string"
    ],
    "max_instance_lifetime": "number",
    "max_size": "number",
    "metrics_granularity": "string",
    "min_elb_capacity": "number",
    "min_size": "number",
    "name": "string",
    "name_prefix": "string",
    "placement_group": "string",
    "protect_from_scale_in": "bool",
    "region": "string",
    "service_linked_role_arn": "string",
    "suspended_processes": [
      "string"
    ],
    "target_group_arns": [
      "string"
    ],
    "termination_policies": [
      "string"
    ],
    "vpc_zone_identifier": [
      "string"
    ],
    "wait_for_capacity_timeout": "string",
    "wait_for_elb_capacity": "number",
    "availability_zone_distribution": {
      "capacity_distribution_strategy": "string"
    },
    "capacity_reservation_specification": {
      "capacity_reservation_preference": "string",
      "capacity_reservation_target": {
        "capacity_reservation_ids": [
          "string"
        ],
        "capacity_reservation_resource_group_arns": [
          "string"
        ]
      }
    },
    "initial_lifecycle_hook": [
      {
        "default_result": "string",
        "heartbeat_timeout": "number",
        "lifecycle_transition": "string",
        "name": "string",
        "notification_metadata": "string",
        "notification_target_arn": "string",
        "role_arn": "string"
      }
    ],
    "instance_maintenance_policy": {
      "max_healthy_percentage": "number",
      "min_healthy_percentage": "number"
    },
    "instance_refresh": {
      "strategy": "string",
      "triggers": [
        "string"
      ],
      "preferences": {
        "auto_rollback": "bool",
        "checkpoint_delay": "string",
        "checkpoint_percentages": [
          "number"
        ],
        "instance_warmup": "string",
        "max_healthy_percentage": "number",
        "min_healthy_percentage": "number",
        "scale_in_protected_instances": "string",
        "skip_matching": "bool",
        "standby_instances": "string",
        "alarm_specification": {
          "alarms": [
            "string"
          ]
        }
      }
    },
    "launch_template": {
      "id": "string",
      "name": "string",
      "version": "string"
    },
    "mixed_instances_policy": {
      "instances_distribution": {
        "on_demand_allocation_strategy": "string",
        "on_demand_base_capacity": "number",
        "on_demand_percentage_above_base_capacity": "number",
        "spot_allocation_strategy": "string",
        "spot_instance_pools": "number",
        "spot_max_price": "string"
      },
      "launch_template": {
        "launch_template_specification": {
          "launch_template_id": "string",
          "launch_template_name": "string",
          "version": "string"
        },
        "override": [
          {
            "instance_type": "string",
            "weighted_capacity": "string",
            "instance_requirements": {
              "accelerator_manufacturers": [
                "string"
              ],
              "accelerator_names": [
                "string"
              ],
              "accelerator_types": [
                "string"
              ],
              "allowed_instance_types": [
                "string"
              ],
              "bare_metal": "string",
              "burstable_performance": "string",
              "cpu_manufacturers": [
                "string"
              ],
              "excluded_instance_types": [
                "string"
              ],
              "instance_generations": [
                "string"
              ],
              "local_storage": "string",
              "local_storage_types": [
                "string"
              ],
              "max_spot_price_as_percentage_of_optimal_on_demand_price": "number",
              "on_demand_max_price_percentage_over_lowest_price": "number",
              "require_hibernate_support": "bool",
              "spot_max_price_percentage_over_lowest_price": "number",
              "accelerator_count": {
                "max": "number",
                "min": "number"
              },
              "accelerator_total_memory_mib": {
                "max": "number",
                "min": "number"
              },
              "baseline_ebs_bandwidth_mbps": {
                "max": "number",
                "min": "number"
              },
              "memory_gib_per_vcpu": {
                "max": "number",
                "min": "number"
              },
              "memory_mib": {
                "max": "number",
                "min": "number"
              },
              "network_bandwidth_gbps": {
                "max": "number",
                "min": "number"
              },
              "network_interface_count": {
                "max": "number",
                "min": "number"
              },
              "total_local_storage_gb": {
                "max": "number",
                "min": "number"
              },
              "vcpu_count": {
                "max": "number",
                "min": "number"
              }
            },
            "launch_template_specification": {
              "launch_template_id": "string",
              "launch_template_name": "string",
              "version": "string"
            }
          }
        ]
      }
    },
    "tag": [
      {
        "key": "string",
        "propagate_at_launch": "bool",
        "value": "string"
      }
    ],
    "timeouts": {
      "delete": "string",
      "update": "string"
    },
    "traffic_source": [
      {
        "identifier": "string",
        "type": "string"
      }
    ],
    "warm_pool": {
      "max_group_prepared_capacity": "number",
      "min_size": "number",
      "pool_state": "string",
      "instance_reuse_policy": {
        "reuse_on_scale_in": "bool"
      }
    }
  },
  "aws_eks_cluster": {
    "bootstrap_self_managed_addons": "bool",
    "deletion_protection": "bool",
    "enabled_cluster_log_types": [
      "string"
    ],
    "force_update_version": "bool",
    "id": "string",
    "name": "string",
    "region": "string",
    "role_arn": "string",
    "tags": "map",
    "tags_all": "map",
    "version": "string",
    "access_config": {
      "authentication_mode": "string",
      "bootstrap_cluster_creator_admin_permissions": "bool"
    },
    "compute_config": {
      "enabled": "bool",
      "node_pools": [
        "string"
      ],
      "node_role_arn": "string"
    },
    "control_plane_scaling_config": {
      "tier": "string"
    },
    "encryption_config": {
      "resources": [
        "string"
      ],
      "provider": {
        "key_arn": "string"
      }
    },
    "kubernetes_network_config": {
      "ip_family": "string",
      "service_ipv4_cidr": "string",
      "elastic_load_balancing": {
        "enabled": "bool"
      }
    },
    "outpost_config": {
      "control_plane_instance_type": "string",
      "outpost_arns": [
        "string"
      ],
      "control_plane_placement": {
        "group_name": "string"
      }
    },
    "remote_network_config": {
      "remote_node_networks": {
        "cidrs": [
          "string"
        ]
      },
      "remote_pod_networks": {
        "cidrs": [
          "string"
        ]
      }
    },
    "storage_config": {
      "block_storage": {
        "enabled": "bool"
      }
    },
    "timeouts": {
      "create": "string",
      "delete": "string",
      "update": "string"
    },
    "upgrade_policy": {
      "support_type": "string"
    },
    "vpc_config": {
      "endpoint_private_access": "bool",
      "endpoint_public_access": "bool",
      "public_access_cidrs": [
        "string"
      ],
      "security_group_ids": [
        "string"
      ],
      "subnet_ids": [
        "string"
      ]
    },
    "zonal_shift_config": {
      "enabled": "bool"
    }
  },
  "aws_eks_node_group": {
    "ami_type": "string",
    "capacity_type": "string",
    "cluster_name": "string",
    "disk_size": "number",
    "force_update_version": "bool",
    "id": "string",
    "instance_types": [
      "string"
    ],
    "labels": "map",
    "node_group_name": "string",
    "node_group_name_prefix": "string",
    "node_role_arn": "string",
    "region": "string",
    "release_version": "string",
    "subnet_ids": [
      "string"
    ],
    "tags": "map",
    "tags_all": "map",
    "version": "string",
    "launch_template": {
      "id": "string",
      "name": "string",
      "version": "string"
    },
    "node_repair_config": {
      "enabled": "bool",
      "max_parallel_nodes_repaired_count": "number",
      "max_parallel_nodes_repaired_percentage": "number",
      "max_unhealthy_node_threshold_count": "number",
      "max_unhealthy_node_threshold_percentage": "number",
      "node_repair_config_overrides": [
        {
          "min_repair_wait_time_mins": "number",
          "node_monitoring_condition": "string",
          "node_unhealthy_reason": "string",
          "repair_action": "string"
        }
      ]
    },
    "remote_access": {
      "ec2_ssh_key": "string",
      "source_security_group_ids": [
        "string"
      ]
    },
    "scaling_config": {
      "desired_size": "number",
      "max_size": "number",
      "min_size": "number"
    },
    "taint": [
      {
        "effect": "string",
        "key": "string",
        "value": "string"
      }
    ],
    "timeouts": {
      "create": "string",
      "delete": "string",
      "update": "string"
    },
    "update_config": {
      "max_unavailable": "number",
      "max_unavailable_percentage": "number",
      "update_strategy": "string"
    }
  },
  "aws_launch_template": {
    "default_version": "number",
    "description": "string",
    "disable_api_stop": "bool",
    "disable_api_termination": "bool",
    "ebs_optimized": "string",
    "id": "string",
    "image_id": "string",
    "instance_initiated_shutdown_behavior": "string",
    "instance_type": "string",
    "kernel_id": "string",
    "key_name": "string",
    "name": "string",
    "name_prefix": "string",
    "ram_disk_id": "string",
    "region": "string",
    "security_group_names": [
      "string"
    ],
    "tags": "map",
    "tags_all": "map",
    "update_default_version": "bool",
    "user_data": "string",
    "vpc_security_group_ids": [
      "string"
    ],
    "block_device_mappings": [
      {
        "device_name": "string",
        "no_device": "string",
        "virtual_name": "string",
        "ebs": {
          "delete_on_termination": "string",
          "encrypted": "string",
          "iops": "number",
          "kms_key_id": "string",
          "snapshot_id": "string",
          "throughput": "number",
          "volume_initialization_rate": "number",
          "volume_size": "number",
          "volume_type": "string"
        }
      }
    ],
    "capacity_reservation_specification": {
      "capacity_reservation_preference": "string",
      "capacity_reservation_target": {
        "capacity_reservation_id": "string",
        "capacity_reservation_resource_group_arn": "string"
      }
    },
    "cpu_options": {
      "amd_sev_snp": "string",
      "core_count": "number",
      "nested_virtualization": "string",
      "threads_per_core": "number"
    },
    "credit_specification": {
      "cpu_credits": "string"
    },
    "enclave_options": {
      "enabled": "bool"
    },
    "hibernation_options": {
      "configured": "bool"
    },
    "iam_instance_profile": {
      "arn": "string",
      "name": "string"
    },
    "instance_market_options": {
      "market_type": "string",
      "spot_options": {
        "block_duration_minutes": "number",
        "instance_interruption_behavior": "string",
        "max_price": "string",
        "spot_instance_type": "string",
        "valid_until": "string"
      }
    },
    "instance_requirements": {
      "accelerator_manufacturers": [
        "string"
      ],
      "accelerator_names": [
        "string"
      ],
      "accelerator_types": [
        "string"
      ],
      "allowed_instance_types": [
        "string"
      ],
      "bare_metal": "string",
      "burstable_performance": "string",
      "cpu_manufacturers": [
        "string"
      ],
      "excluded_instance_types": [
        "string"
      ],
      "instance_generations": [
        "string"
      ],
      "local_storage": "string",
      "local_storage_types": [
        "string"
      ],
      "max_spot_price_as_percentage_of_optimal_on_demand_price": "number",
      "on_demand_max_price_percentage_over_lowest_price": "number",
      "require_hibernate_support": "bool",
      "spot_max_price_percentage_over_lowest_price": "number",
      "accelerator_count": {
        "max": "number",
        "min": "number"
      },
      "accelerator_total_memory_mib": {
        "max": "number",
        "min": "number"
      },
      "baseline_ebs_bandwidth_mbps": {
        "max": "number",
        "min": "number"
      },
      "memory_gib_per_vcpu": {
        "max": "number",
        "min": "number"
      },
      "memory_mib": {
        "max": "number",
        "min": "number"
      },
      "network_bandwidth_gbps": {
        "max": "number",
        "min": "number"
      },
      "network_interface_count": {
        "max": "number",
        "min": "number"
      },
      "total_local_storage_gb": {
        "max": "number",
        "min": "number"
      },
      "vcpu_count": {
        "max": "number",
        "min": "number"
      }
    },
    "license_specification": [
      {
        "license_configuration_arn": "string"
      }
    ],
    "maintenance_options": {
      "auto_recovery": "string"
    },
    "metadata_options": {
      "http_endpoint": "string",
      "http_protocol_ipv6": "string",
      "http_put_response_hop_limit": "number",
      "http_tokens": "string",
      "instance_metadata_tags": "string"
    },
    "monitoring": {
      "enabled": "bool"
    },
    "network_interfaces": [
      {
        "associate_carrier_ip_address": "string",
        "associate_public_ip_address": "string",
        "delete_on_termination": "string",
        "description": "string",
        "device_index": "number",
        "interface_type": "string",
        "ipv4_address_count": "number",
        "ipv4_addresses": [
          "string"
        ],
        "ipv4_prefix_count": "number",
        "ipv4_prefixes": [
          "string"
        ],
        "ipv6_address_count": "number",
        "ipv6_addresses": [
          "string"
        ],
        "ipv6_prefix_count": "number",
        "ipv6_prefixes": [
          "string"
        ],
        "network_card_index": "number",
        "network_interface_id": "string",
        "primary_ipv6": "string",
        "private_ip_address": "string",
        "security_groups": [
          "string"
        ],
        "subnet_id": "string",
        "connection_tracking_specification": {
          "tcp_established_timeout": "number",
          "udp_stream_timeout": "number",
          "udp_timeout": "number"
        },
        "ena_srd_specification": {
          "ena_srd_enabled": "bool",
          "ena_srd_udp_specification": {
            "ena_srd_udp_enabled": "bool"
          }
        }
      }
    ],
    "network_performance_options": {
      "bandwidth_weighting": "string"
    },
    "placement": {
      "affinity": "string",
      "availability_zone": "string",
      "group_id": "string",
      "group_name": "string",
      "host_id": "string",
      "host_resource_group_arn": "string",
      "partition_number": "number",
      "spread_domain": "string",
      "tenancy": "string"
    },
    "private_dns_name_options": {
      "enable_resource_name_dns_a_record": "bool",
      "enable_resource_name_dns_aaaa_record": "bool",
      "hostname_type": "string"
    },
    "secondary_interfaces": [
      {
        "delete_on_termination": "bool",
        "device_index": "number",
        "interface_type": "string",
        "network_card_index": "number",
        "private_ip_address_count": "number",
        "private_ip_addresses": [
          "string"
        ],
        "secondary_subnet_id": "string"
      }
    ],
    "tag_specifications": [
      {
        "resource_type": "string",
        "tags": "map"
      }
    ]
  }
} as const;
