# A cluster with no nodes of its own. CoreDNS runs on Fargate too.
name: fargate
region: us-east-1
version: "1.35"
network: { cidr: 10.0.0.0/16, nat: single }

fargate:
  dns:
    selectors: [{ namespace: kube-system, labels: { k8s-app: kube-dns } }]
  apps:
    selectors: [{ namespace: default }, { namespace: team-* }]
