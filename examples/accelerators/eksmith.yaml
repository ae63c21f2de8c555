# EFA, a capacity block and a reservation. The NVIDIA and Neuron images follow from the types.
name: accelerators
region: us-east-1
version: "1.35"
network: { cidr: 10.0.0.0/16, nat: single }

nodeGroups:
  system:
    instanceTypes: [m7g.large]
    size: 1
  training:
    instanceTypes: [trn1.32xlarge]
    size: { min: 0, max: 2 }
    zones: [us-east-1a]
    efa: { interfaces: 8 }
  block:
    type: self-managed
    instanceTypes: [p5.48xlarge]
    size: 0 # Raise it once the block has begun.
    zones: [us-east-1a]
    capacity: capacity-block
    reservation: { id: cr-0123456789abcdef0 }
  inference:
    instanceTypes: [g6.xlarge]
    size: { min: 0, max: 2 }
    zones: [us-east-1b]
    reservation: { id: cr-0fedcba9876543210 }
# The sandbox can plan this, but not apply it: it has no placement groups.
