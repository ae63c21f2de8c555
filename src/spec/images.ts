import type { Architecture, Hardware } from './instance-types.ts';

export const IMAGE_FAMILIES = [
  'al2023',
  'bottlerocket',
  'windows-2019-core',
  'windows-2019-full',
  'windows-2022-core',
  'windows-2022-full',
  'windows-2025-core',
  'windows-2025-full',
  'al2',
] as const;
export type ImageFamily = (typeof IMAGE_FAMILIES)[number];

/** One line of AWS's images, whose releases the lock pins. */
export interface ImageLine {
  family: ImageFamily;
  architecture: Architecture;
  variant: string;
  version: string;
}

export function isWindows({ family }: { family: ImageFamily }): boolean {
  return family.startsWith('windows');
}

/** Where AWS says which image a release is. */
export type ImageSource =
  /** Two public SSM parameters, which hold the release's name and its image id. */
  | { release: string; id: string }
  /** One that holds both, as JSON. */
  | { summary: string }
  /** No parameter: only the name of Amazon's image tells. */
  | { imageName: string };

interface FamilyFacts {
  /** The device that holds images and containers. */
  device: string;
  /** The size of that device in AWS's image, in GiB. */
  minDisk: number;
  variant(hardware: Hardware, image?: { fips?: boolean }): string;
  amiType(line: ImageLine): string;
  /** Without a release, the newest. */
  source(line: ImageLine, release?: string): ImageSource;
}

const AMI_ARCHITECTURE = { x86_64: 'x86_64', arm64: 'ARM_64' };

export const FAMILIES: Record<ImageFamily, FamilyFacts> = {
  al2023: {
    device: '/dev/xvda',
    minDisk: 20,
    variant: ({ accelerator }) => accelerator ?? 'standard',
    amiType: ({ architecture, variant }) => `AL2023_${AMI_ARCHITECTURE[architecture]}_${variant.toUpperCase()}`,
    source({ architecture, variant, version }, release) {
      const name = release
        ? `amazon-eks-node-al2023-${architecture}-${variant}-${version}-v${release.split('-').at(-1)}`
        : 'recommended';
      const path = `/aws/service/eks/optimized-ami/${version}/amazon-linux-2023/${architecture}/${variant}/${name}`;
      return { release: `${path}/release_version`, id: `${path}/image_id` };
    },
  },
  al2: {
    device: '/dev/xvda',
    minDisk: 20,
    variant: ({ accelerator }) => (accelerator ? 'gpu' : 'standard'),
    amiType: ({ architecture, variant }) => `AL2_${AMI_ARCHITECTURE[architecture]}${variant === 'gpu' ? '_GPU' : ''}`,
    source({ architecture, variant, version }, release) {
      const kind = architecture === 'arm64' ? '-arm64' : suffix(variant);
      const name = release ? `amazon-eks${kind}-node-${version}-v${release.split('-').at(-1)}` : 'recommended';
      const path = `/aws/service/eks/optimized-ami/${version}/amazon-linux-2${kind}/${name}`;
      return { release: `${path}/release_version`, id: `${path}/image_id` };
    },
  },
  bottlerocket: {
    device: '/dev/xvdb',
    minDisk: 20,
    variant: ({ accelerator }, image) =>
      [accelerator === 'nvidia' && 'nvidia', image?.fips && 'fips'].filter(Boolean).join('-') || 'standard',
    amiType: ({ architecture, variant }) =>
      `BOTTLEROCKET_${AMI_ARCHITECTURE[architecture]}${suffix(variant).replaceAll('-', '_').toUpperCase()}`,
    source({ architecture, variant, version }, release) {
      const path = `/aws/service/bottlerocket/aws-k8s-${version}${suffix(variant)}/${architecture}/${release ?? 'latest'}`;
      return { release: `${path}/image_version`, id: `${path}/image_id` };
    },
  },
  'windows-2019-core': windows(2019, 'Core'),
  'windows-2019-full': windows(2019, 'Full'),
  'windows-2022-core': windows(2022, 'Core'),
  'windows-2022-full': windows(2022, 'Full'),
  'windows-2025-core': windows(2025, 'Core'),
  'windows-2025-full': windows(2025, 'Full'),
};

/** SSM has only the newest release. Each is named like 1.31-2025.04.14, which also ends its image's name. */
function windows(year: number, edition: 'Core' | 'Full'): FamilyFacts {
  const stem = `Windows_Server-${year}-English-${edition}-EKS_Optimized`;
  return {
    device: '/dev/sda1',
    minDisk: 50,
    variant: () => 'standard',
    amiType: () => `WINDOWS_${edition.toUpperCase()}_${year}_x86_64`,
    source: ({ version }, release) =>
      release ? { imageName: `${stem}-${release}` } : { summary: `/aws/service/ami-windows-latest/${stem}-${version}` },
  };
}

function suffix(variant: string): string {
  return variant === 'standard' ? '' : `-${variant}`;
}
