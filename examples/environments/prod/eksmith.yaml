# `eksmith update --from ../dev` promotes the images and add-ons that dev pins.
extends: ../base.yaml
name: prod
network: { cidr: 10.2.0.0/16 }
tags: { environment: prod }

nodeGroups:
  system: { size: 3 }
  apps: { size: { min: 3, max: 30 } }
