# EKS runs the nodes, the pod network, block storage and load balancers.
name: auto-mode
region: us-east-1
version: "1.35"
network: { cidr: 10.0.0.0/16, nat: single }

autoMode:
  nodePools: [general-purpose, system]
