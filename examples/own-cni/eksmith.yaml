# You install the pod network. Self-managed groups don't wait for it; add CoreDNS once it runs.
name: own-cni
region: us-east-1
version: "1.35"
network: { cidr: 10.0.0.0/16, nat: single }

cni: own
addons: { coredns: false }

nodeGroups:
  system: { type: self-managed, instanceTypes: [m7g.large], size: 1 }
