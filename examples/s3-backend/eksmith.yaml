# State in S3, encrypted and locked, at eksmith/us-east-1/s3-backend.tfstate.
name: s3-backend
region: us-east-1
version: "1.35"
network: { cidr: 10.0.0.0/16 }
backend:
  s3: { bucket: my-state } # Put your own bucket here.

nodeGroups:
  system: { instanceTypes: [m7g.large] }
