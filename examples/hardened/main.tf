resource "aws_kms_key" "cluster" {
  enable_key_rotation = true
}
