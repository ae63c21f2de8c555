provider "aws" {
  region = "us-east-1"

  # These reach the instances and their volumes too.
  default_tags {
    tags = { team = "platform", managed-by = "terraform" }
  }
}

data "aws_vpc" "main" {
  tags = { Name = "main" }
}

data "aws_subnets" "private" {
  tags = { "kubernetes.io/role/internal-elb" = "1" }

  filter {
    name   = "vpc-id"
    values = [data.aws_vpc.main.id]
  }
}

# local.eksmith is the way back. This opens the private API to the rest of the VPC.
resource "aws_vpc_security_group_ingress_rule" "api" {
  security_group_id = local.eksmith.cluster_primary_security_group_id
  cidr_ipv4         = data.aws_vpc.main.cidr_block
  ip_protocol       = "tcp"
  from_port         = 443
  to_port           = 443
}
