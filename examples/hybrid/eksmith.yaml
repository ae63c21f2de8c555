# Ranges for nodes outside AWS, and rules that let an office in.
name: hybrid
region: us-east-1
version: "1.35"
network:
  cidr: 10.0.0.0/16
  nat: single
  serviceCidr: 172.20.0.0/20
  remote: { nodes: [10.80.0.0/16], pods: [10.85.0.0/16] }
  rules:
    office-api: { from: { cidr: 192.168.0.0/20 }, port: 443 }
    office-ping: { from: { cidr: 192.168.0.0/20 }, protocol: icmp }

nodeGroups:
  system: { instanceTypes: [m7g.large] }
