// Says which image a group runs, and pins it.
import { readImageName } from '../../settle/versions.ts';
import type { GroupInput } from '../../spec/group-schema.ts';
import { FAMILIES, type ImageFamily, type ImageLine } from '../../spec/images.ts';
import { imageKey } from '../../spec/lock.ts';
import { imageLineOf, resolve } from '../../spec/resolve.ts';
import type { ClusterInput } from '../../spec/schema.ts';
import type { StateObject } from '../../terraform/state.ts';
import { type Context, compact, type Note, unless } from './attributes.ts';
import { familyOf } from './user-data.ts';

/** From an EKS AMI type, or the name of one of AWS's images. */
function familyNamed(name: string): ImageFamily | undefined {
  if (/^(AL2023_|amazon-eks-node-al2023-)/.test(name)) return 'al2023';
  if (/^(AL2_|amazon-eks-)/.test(name)) return 'al2';
  if (/^bottlerocket[_-]/i.test(name)) return 'bottlerocket';
  if (!/^windows_/i.test(name)) return undefined;
  return `windows-${/20\d\d/.exec(name)?.[0]}-${/full/i.test(name) ? 'full' : 'core'}` as ImageFamily;
}

export function imageFamily(amiType: string, imageName: string, userData: string, note: Note): ImageFamily {
  const [named, joins] = [familyNamed(imageName), familyOf(userData)];
  const windows = named?.startsWith('windows') ? named : undefined;
  const family = familyNamed(amiType) ?? (joins === 'windows' ? windows : (joins ?? named));
  if (family) return family;
  const assumed = joins === 'windows' ? 'windows-2022-core' : 'al2023';
  note(`nothing tells the family of its image, so ${assumed} is assumed. Check it before you lift the hold.`);
  return assumed;
}

export interface Running {
  object: StateObject;
  family: ImageFamily;
  imageId?: string;
  instanceTypes: string[];
}

type Image = Pick<GroupInput, 'image' | 'version'>;

export function pinImage(context: Context, file: ClusterInput, running: Running, note: Note): Image {
  const { object, family, imageId, instanceTypes } = running;
  const managed = object.type === 'aws_eks_node_group';
  const custom = { image: { family, id: imageId } };
  if (managed && imageId) return custom;
  const name = String(managed ? object.attributes.ami_type : (context.facts.imageNames.get(imageId ?? '') ?? ''));
  const version = managed ? String(object.attributes.version) : readImageName(name).version;
  if (!version) return custom;
  const fields = {
    image: compact({ family: unless(family, 'al2023'), fips: /fips/i.test(name) || undefined }),
    version: unless(version, file.version),
  };
  const [group] = resolve({ ...file, nodeGroups: { group: { ...fields, instanceTypes } } }).groups;
  const line = group && imageLineOf(group);
  if (!line) return managed ? fields : custom;
  if (!managed) return pinNamed(context, line, name, { [file.region]: imageId ?? '' }) ? fields : custom;
  const ours = FAMILIES[family].amiType(line);
  if (ours !== name) note(`it runs ${name}, but its instance types get ${ours}. Lifting the hold replaces the group.`);
  pinRelease(context, line, String(object.attributes.release_version), note);
  return fields;
}

/** Groups of one line share a release. The newest wins, because EKS refuses to go back. */
function pinRelease({ lock }: Context, line: ImageLine, release: string, note: Note): void {
  const key = imageKey(line);
  const other = lock.images[key]?.release ?? release;
  const newest = other.localeCompare(release, 'en', { numeric: true }) > 0 ? other : release;
  if (other !== release) note(`it runs ${release}, and another group ${other}. The lock pins ${newest} for both.`);
  lock.images[key] = { release: newest, ids: {} };
}

/** False if the image is not of this line, or the lock already pins another of its releases. */
function pinNamed({ lock }: Context, line: ImageLine, name: string, ids: Record<string, string>): boolean {
  const { release: stamp = '' } = readImageName(name);
  const variant = /nvidia|gpu|neuron/.test(name);
  const sameChip = /arm64|aarch64/.test(name) === (line.architecture === 'arm64');
  if (familyNamed(name) !== line.family || !sameChip || variant !== /nvidia|gpu|neuron/.test(line.variant))
    return false;
  const pinned = lock.images[imageKey(line)];
  if (pinned && !pinned.release.endsWith(stamp)) return false;
  const release = pinned?.release ?? (line.family === 'bottlerocket' ? stamp : `${line.version}-${stamp}`);
  lock.images[imageKey(line)] = { release, ids };
  return true;
}
