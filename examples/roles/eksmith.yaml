# A boundary on every role, extra policies, a group's own role, and an existing one.
name: roles
region: us-east-1
version: "1.35"
network: { cidr: 10.0.0.0/16, nat: single }

permissionsBoundary: arn:aws:iam::aws:policy/PowerUserAccess
clusterRole: { arn: { $ref: aws_iam_role.control_plane.arn } }
nodeRole: { policies: [AmazonSSMManagedInstanceCore] }

addons:
  aws-efs-csi-driver: {} # It gets the role that it needs.
  coredns: { configuration: { replicaCount: 3 } }

nodeDefaults: { instanceTypes: [m7g.large], size: 1 }
nodeGroups:
  system: {}
  reports:
    role: { policies: [AmazonS3ReadOnlyAccess] }
