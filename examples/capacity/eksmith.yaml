# A mix of on-demand and spot, a warm pool, and a group in one zone with a second volume.
name: capacity
region: us-east-1
version: "1.35"
network: { cidr: 10.0.0.0/16, nat: single }

nodeGroups:
  system:
    instanceTypes: [m7g.large]
    size: 1
  web:
    type: self-managed
    instanceTypes: [m7i.large, m6i.large]
    capacity: { onDemandBase: 1, onDemandPercent: 25 }
    size: { min: 0, max: 10 }
  bursts:
    type: self-managed
    instanceTypes: [c7i.large]
    size: { min: 0, max: 10 }
    warmPool: { size: 2 }
  cache:
    instanceTypes: [r7g.large]
    size: 1
    zones: [us-east-1b]
    volumes:
      /dev/xvdf: { size: 200, throughput: 250 }
