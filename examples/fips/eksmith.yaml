# Bottlerocket's FIPS variant.
name: fips
region: us-east-1
version: "1.35"
network: { cidr: 10.0.0.0/16, nat: single }

nodeGroups:
  system:
    instanceTypes: [m7g.large]
    size: 1
    image: { family: bottlerocket, fips: true }
