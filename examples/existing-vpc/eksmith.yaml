# A cluster beside your own Terraform, in the VPC that main.tf looks up.
name: existing-vpc
region: us-east-1
version: "1.35"
network:
  vpcId: { $ref: data.aws_vpc.main.id }
  subnetIds: { $ref: data.aws_subnets.private.ids }
tags: { team: payments } # Wins over the provider's default.

nodeGroups:
  system: { instanceTypes: [m7g.large] }
