import type { Architecture, Hardware } from './instance-types.ts';

export const IMAGE_FAMILIES = ['al2023', 'bottlerocket'] as const;
export type ImageFamily = (typeof IMAGE_FAMILIES)[number];

/** One line of AWS's images, whose releases the lock pins. */
export interface ImageLine {
  family: ImageFamily;
  architecture: Architecture;
  variant: string;
  version: string;
}

interface FamilyFacts {
  /** The device that holds images and containers. */
  device: string;
  variant(hardware: Hardware): string;
  amiType(line: ImageLine): string;
  /** The public SSM parameters that hold a release's name and image id; the newest release's, without one. */
  parameters(line: ImageLine, release?: string): { release: string; id: string };
}

const AMI_ARCHITECTURE = { x86_64: 'x86_64', arm64: 'ARM_64' };

export const FAMILIES: Record<ImageFamily, FamilyFacts> = {
  al2023: {
    device: '/dev/xvda',
    variant: ({ accelerator }) => accelerator ?? 'standard',
    amiType: ({ architecture, variant }) => `AL2023_${AMI_ARCHITECTURE[architecture]}_${variant.toUpperCase()}`,
    parameters({ architecture, variant, version }, release) {
      const name = release
        ? `amazon-eks-node-al2023-${architecture}-${variant}-${version}-v${release.split('-')[1]}`
        : 'recommended';
      const path = `/aws/service/eks/optimized-ami/${version}/amazon-linux-2023/${architecture}/${variant}/${name}`;
      return { release: `${path}/release_version`, id: `${path}/image_id` };
    },
  },
  bottlerocket: {
    device: '/dev/xvdb',
    variant: ({ accelerator }) => (accelerator === 'nvidia' ? 'nvidia' : 'standard'),
    amiType: ({ architecture, variant }) =>
      `BOTTLEROCKET_${AMI_ARCHITECTURE[architecture]}${suffix(variant).replaceAll('-', '_').toUpperCase()}`,
    parameters({ architecture, variant, version }, release) {
      const path = `/aws/service/bottlerocket/aws-k8s-${version}${suffix(variant)}/${architecture}/${release ?? 'latest'}`;
      return { release: `${path}/image_version`, id: `${path}/image_id` };
    },
  },
};

function suffix(variant: string): string {
  return variant === 'standard' ? '' : `-${variant}`;
}
