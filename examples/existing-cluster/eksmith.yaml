# One group, on a cluster that something else manages.
name: theirs
region: us-east-1
version: "1.35"
existing: true

nodeGroups:
  batch: { instanceTypes: [c7i.2xlarge], size: 1 }
