# Who may use the cluster, and what its pods may do in AWS.
name: access
region: us-east-1
version: "1.35"
network: { cidr: 10.0.0.0/16, nat: single }

access:
  developers:
    principal: arn:aws:iam::123456789012:role/developer
    policies: [view, { name: edit, namespaces: [dev-*] }]
oidc: { issuer: https://login.example.com, clientId: kubernetes }

serviceAccounts:
  reports: { namespace: shop, policies: [AmazonS3ReadOnlyAccess] }
  mailer: { namespace: shop, via: irsa, statements: [{ Action: ses:SendEmail, Resource: "*" }] }
addons:
  vpc-cni: { via: pod-identity }
  aws-ebs-csi-driver: {}

nodeGroups:
  system: { instanceTypes: [m7g.large], size: 1 }
