# Provider attributes that have no field, checked against the provider's schema.
name: overrides
region: us-east-1
version: "1.35"
network: { cidr: 10.0.0.0/16 }
overrides:
  cluster: { upgrade_policy: { support_type: STANDARD } }

nodeGroups:
  system:
    instanceTypes: [m7g.large]
    overrides:
      launchTemplate: { monitoring: { enabled: true } }
