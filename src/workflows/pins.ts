// Chooses the lock's entries from what AWS offers.
import type { Catalogue } from '../aws/catalogue.ts';
import { EksmithError } from '../errors.ts';
import type { ImageLine } from '../spec/images.ts';
import { imageKey, type Lock, missingEntries } from '../spec/lock.ts';
import type { Cluster } from '../spec/resolve.ts';

export interface Source {
  cluster: Cluster;
  catalogue: Catalogue;
}

/** Pins the named release of a line of images, or its newest. */
export async function pinImage(
  lock: Lock,
  { cluster, catalogue }: Source,
  line: ImageLine,
  release?: string,
): Promise<void> {
  const key = imageKey(line);
  const image = await catalogue.image(line, release);
  if (!image) {
    const problem = release ? `has no release ${release} of ${key}` : `publishes no ${key} image`;
    throw new EksmithError(
      'invalid-input',
      `AWS ${problem} in ${cluster.region}. Check the ${release ? 'name' : 'Kubernetes version'}.`,
    );
  }
  const elsewhere = lock.images[key]?.release === image.release ? lock.images[key].ids : {};
  lock.images[key] = { release: image.release, ids: { ...elsewhere, [cluster.region]: image.id } };
}

export async function pinAddon(
  lock: Lock,
  { cluster, catalogue }: Source,
  key: string,
  name: string,
  version?: string,
): Promise<void> {
  const offered = await catalogue.addonVersions(name, cluster.version);
  const chosen = version ?? offered[0];
  if (!chosen || !offered.includes(chosen)) {
    const remedy = version && offered[0] ? `It offers ${offered.slice(0, 5).join(', ')}.` : 'Check both.';
    const what = [name, version].filter(Boolean).join(' ');
    throw new EksmithError(
      'invalid-input',
      `EKS has no add-on ${what} for Kubernetes ${cluster.version} in ${cluster.region}. ${remedy}`,
    );
  }
  lock.addons[key] = chosen;
}

/** Adds what the lock lacks, and moves nothing. */
export async function completeLock(lock: Lock, source: Source): Promise<void> {
  const { images, addons, zones } = missingEntries(source.cluster, lock);
  const pinZones = async (): Promise<void> => {
    lock.zones[source.cluster.region] = (await source.catalogue.zones()).slice(0, 3);
  };
  await Promise.all([
    ...[...images].map(([key, line]) => pinImage(lock, source, line, lock.images[key]?.release)),
    ...[...addons].map(([key, name]) => pinAddon(lock, source, key, name)),
    zones && pinZones(),
  ]);
}
