# What nodes boot from, and how they are set up.
name: images
region: us-east-1
version: "1.35"
network: { cidr: 10.0.0.0/16 }

nodeGroups:
  bottlerocket:
    instanceTypes: [m7g.large]
    image: { family: bottlerocket }
    settings:
      kernel: { sysctl: { vm.max_map_count: "262144" } }
  gpu:
    instanceTypes: [g6.xlarge] # The NVIDIA image follows from the type.
    size: { min: 0, max: 4 }
  custom:
    instanceTypes: [m7i.large]
    image: { family: al2023, id: ami-0123456789abcdef0 } # Put your own image here.
    kubelet: { maxPods: 29 }
    bootScript: echo "${HOSTNAME}" > /etc/motd
