// The images that AWS publishes for EKS, and the public SSM parameters that name them. All releases are invented.
import { createHash } from 'node:crypto';
import type { Image, Images } from './context.ts';
import { AwsError } from './protocol.ts';

/** A series of releases: one image type for one Kubernetes version. */
interface Series extends Pick<Image, 'family' | 'amiType' | 'architecture' | 'kubernetesVersion'> {
  /** Where its parameters are, under `/aws/service/`. */
  path: string;
  /** What its images' names start with. */
  stem: string;
}

const MINORS = [30, 31, 32, 33, 34, 35, 36, 37];
const FIRST_RELEASES = 3;
const DAY_MS = 86_400_000;
const ARCHITECTURES = { x86_64: 'x86_64', arm64: 'ARM_64' } as const;

function linuxSeries(version: string, architecture: Image['architecture']): Series[] {
  const common = { architecture, kubernetesVersion: version };
  const al2023 = ['standard', 'nvidia', ...(architecture === 'x86_64' ? ['neuron'] : [])].map((variant) => ({
    ...common,
    family: 'al2023' as const,
    amiType: `AL2023_${ARCHITECTURES[architecture]}_${variant.toUpperCase()}`,
    path: `eks/optimized-ami/${version}/amazon-linux-2023/${architecture}/${variant}`,
    stem: `amazon-eks-node-al2023-${architecture}-${variant}-${version}`,
  }));
  const bottlerocket = ['', '-fips', '-nvidia', '-nvidia-fips'].map((variant) => ({
    ...common,
    family: 'bottlerocket' as const,
    amiType: `BOTTLEROCKET_${ARCHITECTURES[architecture]}${variant.replaceAll('-', '_').toUpperCase()}`,
    path: `bottlerocket/aws-k8s-${version}${variant}/${architecture}`,
    stem: `bottlerocket-aws-k8s-${version}${variant}-${architecture === 'arm64' ? 'aarch64' : architecture}`,
  }));
  return [...al2023, ...bottlerocket];
}

function al2Series(version: string): Series[] {
  return Object.entries({ AL2_x86_64: '', AL2_x86_64_GPU: '-gpu', AL2_ARM_64: '-arm64' }).map(([amiType, variant]) => ({
    family: 'al2',
    amiType,
    architecture: variant === '-arm64' ? 'arm64' : 'x86_64',
    kubernetesVersion: version,
    path: `eks/optimized-ami/${version}/amazon-linux-2${variant}`,
    stem: `amazon-eks${variant}-node-${version}`,
  }));
}

function windowsSeries(version: string, year: number): Series[] {
  return ['Core', 'Full'].map((edition) => {
    const stem = `Windows_Server-${year}-English-${edition}-EKS_Optimized-${version}`;
    const amiType = `WINDOWS_${edition.toUpperCase()}_${year}_x86_64`;
    const path = `ami-windows-latest/${stem}`;
    return { family: 'windows', amiType, architecture: 'x86_64', kubernetesVersion: version, path, stem };
  });
}

const SERIES = MINORS.flatMap((minor) => {
  const version = `1.${minor}`;
  return [
    ...linuxSeries(version, 'x86_64'),
    ...linuxSeries(version, 'arm64'),
    ...(minor <= 32 ? al2Series(version) : []),
    ...[2019, 2022, ...(minor >= 35 ? [2025] : [])].flatMap((year) => windowsSeries(version, year)),
  ];
});

function digest(text: string, length: number): string {
  return createHash('sha256').update(text).digest('hex').slice(0, length);
}

/** Releases come a fortnight apart. An id's last four digits stand for the region. */
function releaseOf({ path: _, stem, ...series }: Series, index: number, region: string): Image {
  const created = new Date(Date.UTC(series.family === 'al2' ? 2025 : 2026, 9, 4) + index * 14 * DAY_MS);
  const day = (separator: string): string => created.toISOString().slice(0, 10).replaceAll('-', separator);
  const kubeletVersion = `${series.kubernetesVersion}.${3 + index}`;
  const osVersion = `1.${50 + index}.0-${digest(String(index), 8)}`;
  const amazonLinux = { release: `${kubeletVersion}-${day('')}`, name: `${stem}-v${day('')}` };
  const { release, name } = {
    al2023: amazonLinux,
    al2: amazonLinux,
    bottlerocket: { release: osVersion, name: `${stem}-v${osVersion}` },
    windows: { release: `${series.kubernetesVersion}-${day('.')}`, name: `${stem}-${day('.')}` },
  }[series.family];
  const rootDevice = series.family === 'windows' ? '/dev/sda1' : '/dev/xvda';
  const id = `ami-0${digest(name, 12)}${digest(region, 4)}`;
  return { ...series, id, name, release, kubeletVersion, rootDevice, created };
}

/** The parameters that a release sets, those that follow the newest release included. */
function parametersOf({ path }: Series, image: Image): [name: string, value: string][] {
  const under = (folder: string, fields: object): [string, string][] =>
    Object.entries(fields).map(([field, value]) => [`${folder}/${field}`, value]);
  if (image.family === 'bottlerocket') {
    const fields = { image_id: image.id, image_version: image.release };
    return ['latest', image.release, image.release.split('-')[0]].flatMap((each) => under(`${path}/${each}`, fields));
  }
  const fields = { schema_version: '2', image_id: image.id, image_name: image.name, release_version: image.release };
  const folders = image.family === 'windows' ? [path] : [`${path}/recommended`, `${path}/${image.name}`];
  return folders.flatMap((folder) => [[folder, JSON.stringify(fields)], ...under(folder, fields)]);
}

export interface Parameter {
  value: string;
  version: number;
  modified: Date;
}

export class ImageCatalogue implements Images {
  readonly parameters = new Map<string, Parameter>();
  readonly #images = new Map<string, Image>();
  readonly #region: string;

  constructor(region: string) {
    this.#region = region;
    for (const series of SERIES) {
      for (let index = 0; index < FIRST_RELEASES; index++) this.#add(series, index);
    }
  }

  all(): Image[] {
    return [...this.#images.values()];
  }

  releases(amiType: string, kubernetesVersion: string): Image[] {
    return this.all().filter((image) => image.amiType === amiType && image.kubernetesVersion === kubernetesVersion);
  }

  byId(id: string): Image | undefined {
    return this.#images.get(id);
  }

  /** Any well-formed id stands for a custom image, unless it is another region's id for a published one. */
  exists(id: string): boolean {
    if (!/^ami-([0-9a-f]{8}|[0-9a-f]{17})$/.test(id)) return false;
    return this.#images.has(id) || !this.#images.has(id.slice(0, -4) + digest(this.#region, 4));
  }

  publish(amiType: string, kubernetesVersion: string): Image {
    const series = SERIES.find((each) => each.amiType === amiType && each.kubernetesVersion === kubernetesVersion);
    if (!series) throw new AwsError('NoSuchImage', `There is no ${amiType} image for Kubernetes ${kubernetesVersion}`);
    return this.#add(series, this.releases(amiType, kubernetesVersion).length);
  }

  #add(series: Series, index: number): Image {
    const image = releaseOf(series, index, this.#region);
    this.#images.set(image.id, image);
    for (const [path, value] of parametersOf(series, image)) {
      const name = `/aws/service/${path}`;
      const version = (this.parameters.get(name)?.version ?? 0) + 1;
      this.parameters.set(name, { value, version, modified: image.created });
    }
    return image;
  }
}
