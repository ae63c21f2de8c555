# The AWS side of Karpenter, and a small group for its controller.
name: karpenter
region: us-east-1
version: "1.35"
network: { cidr: 10.0.0.0/16, nat: single }

karpenter: {}

nodeGroups:
  system:
    instanceTypes: [m7g.large]
    size: 2
