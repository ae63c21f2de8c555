extends: ../base.yaml
name: dev
network: { cidr: 10.1.0.0/16, nat: single }
tags: { environment: dev }

nodeGroups:
  apps: { capacity: spot, size: 1 }
