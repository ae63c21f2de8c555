# Your own key, a narrow public endpoint, every log, and no deletion by accident.
name: hardened
region: us-east-1
version: "1.35"
network: { cidr: 10.0.0.0/16, nat: single }
endpoint: { public: true, cidrs: [203.0.113.0/24] }
kmsKeyArn: { $ref: aws_kms_key.cluster.arn }
logs: { types: [api, audit, authenticator, controllerManager, scheduler], retentionDays: 365 }
deletionProtection: true
supportPolicy: standard
zonalShift: true

nodeGroups:
  system: { instanceTypes: [m7g.large] }
