# Nodes that register with a load balancer's target group, and carry a security group for it.
name: target-group
region: us-east-1
version: "1.35"
network: { cidr: 10.0.0.0/16, nat: single }

nodeGroups:
  ingress:
    type: self-managed
    instanceTypes: [m7g.large]
    size: 1
    targetGroupArns: [{ $ref: aws_lb_target_group.ingress.arn }]
    securityGroupIds: [{ $ref: aws_security_group.ingress.id }]
