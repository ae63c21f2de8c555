# Windows nodes of both kinds, beside the Linux group that runs CoreDNS.
name: windows
region: us-east-1
version: "1.35"
network: { cidr: 10.0.0.0/16, nat: single }

nodeGroups:
  system:
    instanceTypes: [m7g.large]
    size: 1
  apps:
    instanceTypes: [m7i.large]
    image: { family: windows-2022-core }
    size: 1
  legacy:
    type: self-managed
    instanceTypes: [m7i.large]
    image: { family: windows-2019-full }
    size: 1
    bootScript: Set-TimeZone -Id UTC
