# A managed and a self-managed group take the same fields.
name: mixed
region: us-east-1
version: "1.35"
network: { cidr: 10.0.0.0/16, nat: single }
endpoint: { public: true } # So that kubectl works from outside the VPC.
tags: { team: platform }

nodeGroups:
  system:
    instanceTypes: [m7g.large]
    size: 2
  batch:
    type: self-managed
    instanceTypes: [c7i.2xlarge, c6i.2xlarge]
    capacity: spot
    size: { min: 0, max: 40, initial: 1 } # An autoscaler owns the count.
    labels: { pool: batch }
    taints: [{ key: batch, value: "true", effect: NoSchedule }]
