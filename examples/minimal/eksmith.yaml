# The smallest cluster: a new VPC, a private API, and two managed nodes.
name: minimal
region: us-east-1
version: "1.35"
network: { cidr: 10.0.0.0/16 }

nodeGroups:
  system: { instanceTypes: [m7g.large] }
