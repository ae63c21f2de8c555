# What dev and prod share. Each has its own folder, lock and state.
region: us-east-1
version: "1.35"
tags: { team: platform }

nodeGroups:
  system: { instanceTypes: [m7g.large] }
  apps: { instanceTypes: [m7i.xlarge, m6i.xlarge] }
