# Pods and services get IPv6 addresses, in a new dual-stack VPC.
name: ipv6
region: us-east-1
version: "1.35"
network: { cidr: 10.0.0.0/16, nat: single, ipFamily: ipv6 }

nodeGroups:
  system: { instanceTypes: [m7g.large] }
# The sandbox can plan this, but not apply it: moto reports a malformed state for a subnet's IPv6 range.
