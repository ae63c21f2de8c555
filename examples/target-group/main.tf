resource "aws_lb_target_group" "ingress" {
  vpc_id   = aws_vpc.eksmith.id
  port     = 30080
  protocol = "TCP"
}

resource "aws_security_group" "ingress" {
  vpc_id = aws_vpc.eksmith.id
}
