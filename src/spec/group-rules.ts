// Rules about a group that involve more than one field. A field takes effect for its group, or is an error.

import { checkAdoption } from './adoption.ts';
import { checkCapacity, checkEfa, checkNetworking, checkReservation, checkWarmPool } from './capacity-rules.ts';
import { checkOverrides } from './cluster-rules.ts';
import { minorOf } from './fields.ts';
import type { Disk } from './group-schema.ts';
import { FAMILIES, IMAGE_FAMILIES } from './images.ts';
import { hardwareOf } from './instance-types.ts';
import { checkLabels, checkTaints } from './label-rules.ts';
import { valueAt } from './merge.ts';
import { below, type Path, type Report } from './problems.ts';
import type { Cluster, Group } from './resolve.ts';
import type { ClusterInput } from './schema.ts';
import { checkWindows } from './windows-rules.ts';

/** How many minor versions a kubelet may trail the API server. */
export const MAX_SKEW = 3;

const RULES: ((group: Group, report: Report, cluster: Cluster) => void)[] = [
  checkInstanceTypes,
  checkSize,
  checkVersion,
  checkAdoption,
  checkFips,
  checkWindows,
  checkCapacity,
  checkReservation,
  checkEfa,
  checkWarmPool,
  checkNetworking,
  checkDisk,
  checkVolumes,
  checkKubelet,
  checkSettings,
  checkKind,
  checkRollout,
  checkLabels,
  checkTaints,
  (group, report) => checkOverrides(group.overrides, below(report, 'overrides')),
];

export function checkGroups(cluster: Cluster, report: Report): void {
  const taken = new Set(cluster.groups.map(({ key }) => key));
  for (const group of cluster.groups) {
    const here = below(report, 'nodeGroups', group.key);
    for (const rule of RULES) rule(group, here, cluster);
    if (!group.renamedFrom) continue;
    if (taken.has(group.renamedFrom)) {
      here(
        ['renamedFrom'],
        `${group.renamedFrom} is still in use`,
        'Apply the rename and remove renamedFrom before using the old key again.',
      );
    }
    taken.add(group.renamedFrom);
  }
}

/** Reads the input, as resolving fills in the default family. */
export function checkCustomImages({ nodeDefaults, nodeGroups = {} }: ClusterInput, report: Report): void {
  for (const [key, group] of Object.entries(nodeGroups)) {
    const { id, family } = { ...nodeDefaults?.image, ...group.image };
    if (id && !family) {
      report(
        ['nodeGroups', key, 'image'],
        'has an id but no family, which decides how its nodes join',
        `Add family: one of ${IMAGE_FAMILIES.join(', ')}.`,
      );
    }
  }
}

function checkInstanceTypes({ instanceTypes, type, image }: Group, report: Report): void {
  const path = ['instanceTypes'];
  const [first, ...others] = instanceTypes;
  if (!first) {
    report(path, 'is missing', 'List at least one here or in nodeDefaults, such as [m7g.large].');
    return;
  }
  const hardware = hardwareOf(first);
  const { variant } = FAMILIES[image.family];
  const otherChip = others.find((other) => hardwareOf(other).architecture !== hardware.architecture);
  const otherImage = others.find((other) => !image.id && variant(hardwareOf(other)) !== variant(hardware));
  if (otherChip) {
    const architectures = `${first} is ${hardware.architecture}, ${otherChip} is ${hardwareOf(otherChip).architecture}`;
    report(path, `mixes architectures: ${architectures}`, 'Make one group for each architecture.');
  } else if (otherImage) {
    report(path, `${first} and ${otherImage} need different images`, 'Make one group for each kind of accelerator.');
  }
  if (new Set(instanceTypes).size < instanceTypes.length) report(path, 'lists a type twice', 'List each type once.');
  if (type === 'managed' && instanceTypes.length > 20)
    report(path, 'is too long for a managed group', 'List at most 20.');
}

function checkSize({ size: { min, max, initial } }: Group, report: Report): void {
  if (Number.isNaN(min + max))
    report(['size'], 'needs both min and max', 'Write { min: 0, max: 10 }, or one number for a fixed size.');
  else if (min > max) report(['size', 'min'], `min ${min} is above max ${max}`, 'Lower min, or raise max.');
  else if (initial < min || initial > max)
    report(['size', 'initial'], `${initial} is outside the range`, `Use ${min} to ${max}.`);
}

function checkVersion(group: Group, report: Report, cluster: Cluster): void {
  const behind = minorOf(cluster.version) - minorOf(group.version);
  if (behind < 0 || behind > MAX_SKEW) {
    report(
      ['version'],
      `nodes on ${group.version} can't join a ${cluster.version} control plane`,
      `Use ${cluster.version}, or up to ${MAX_SKEW} minor versions below it.`,
    );
  } else if (behind > 0 && group.image.id) {
    report(['version'], 'has no effect with a custom image, which brings its own kubelet', 'Remove it.');
  }
}

function checkFips({ image }: Group, report: Report): void {
  if (!image.fips) return;
  if (image.id) report(['image', 'fips'], 'has no effect with a custom image', 'Remove it.');
  else if (image.family !== 'bottlerocket')
    report(
      ['image', 'fips'],
      `has no effect, as AWS publishes no FIPS image of ${image.family}`,
      'Set family: bottlerocket.',
    );
}

function checkSpeed(
  { size, iops = 3000, throughput = 0 }: Disk & { size: number },
  path: string[],
  report: Report,
): void {
  const name = path.join('.');
  if (iops > Math.max(3000, size * 500))
    report([...path, 'iops'], 'needs a larger disk', `Set ${name}.size to ${Math.ceil(iops / 500)} or more.`);
  if (throughput > iops / 4)
    report([...path, 'throughput'], 'needs more IOPS', `Set ${name}.iops to ${throughput * 4} or more.`);
}

function checkDisk({ disk, image }: Group, report: Report): void {
  checkSpeed(disk, ['disk'], report);
  if (image.id) return;
  const { minDisk, device } = FAMILIES[image.family];
  if (disk.size < minDisk) report(['disk', 'size'], "is smaller than AWS's image", `Use ${minDisk} GiB or more.`);
  if (disk.device !== device) report(['disk', 'device'], 'applies only to a custom image', 'Remove it.');
}

function checkVolumes({ volumes = {}, disk }: Group, report: Report): void {
  // /dev/sdf, /dev/xvdf and xvdf are one place, and the first place is the root's.
  const slotOf = (device: string): string => device.replace(/^(\/dev\/)?(sd|xvd)|\d$/g, '');
  const taken = new Set(['a', slotOf(disk.device)]);
  for (const [device, volume] of Object.entries(volumes)) {
    if (taken.has(slotOf(device)))
      report(['volumes', device], 'is the device of another volume', 'Use a free one, from /dev/xvdf on.');
    taken.add(slotOf(device));
    checkSpeed(volume, ['volumes', device], report);
  }
}

function checkKubelet({ kubelet = {}, image }: Group, report: Report): void {
  for (const field of ['config', 'flags'] as const) {
    if (kubelet[field] && image.family === 'bottlerocket') {
      report(['kubelet', field], "doesn't apply to Bottlerocket", 'Use settings.kubernetes.');
    }
  }
  if (kubelet.flags?.some((flag) => /^--(node-labels|register-with-taints)\b/.test(flag))) {
    report(
      ['kubelet', 'flags'],
      'sets labels or taints',
      'Use the labels and taints fields, which autoscalers and drains can see.',
    );
  }
  const graceless = Object.keys(kubelet.evictionSoft ?? {}).find(
    (signal) => !kubelet.evictionSoftGracePeriod?.[signal],
  );
  if (graceless) {
    report(
      ['kubelet', 'evictionSoft', graceless],
      'has no grace period, which stops the kubelet',
      'Add it to evictionSoftGracePeriod.',
    );
  }
  if ((kubelet.imageGCLowThresholdPercent ?? 80) >= (kubelet.imageGCHighThresholdPercent ?? 85)) {
    report(
      ['kubelet'],
      "has a low image GC threshold that isn't below the high one, which stops the kubelet",
      'Set both. They default to 80 and 85.',
    );
  }
}

function checkSettings({ settings = {}, image }: Group, report: Report): void {
  if (image.family === 'bottlerocket') {
    for (const path of nullsIn(settings, ['settings'])) report(path, 'is null, which TOML lacks', 'Give it a value.');
  } else if (valueAt(settings, ['kubelet', 'flags']) !== undefined) {
    report(
      ['settings', 'kubelet', 'flags'],
      'would replace the flags that set labels and taints',
      'Use kubelet.flags.',
    );
  }
}

function nullsIn(value: unknown, path: Path): Path[] {
  if (value === null) return [path];
  if (typeof value !== 'object') return [];
  return Object.entries(value).flatMap(([key, item]) =>
    nullsIn(item, [...path, Array.isArray(value) ? Number(key) : key]),
  );
}

const ONLY_FOR: Record<Group['type'], string[]> = {
  managed: ['repair', 'overrides.nodeGroup'],
  'self-managed': [
    'targetGroupArns',
    'warmPool',
    'overrides.autoScalingGroup',
    'overrides.launchTemplate.iam_instance_profile',
    'overrides.launchTemplate.instance_market_options',
    'overrides.launchTemplate.hibernation_options',
    'overrides.launchTemplate.credit_specification',
    'overrides.launchTemplate.instance_initiated_shutdown_behavior',
  ],
};

function checkKind(group: Group, report: Report): void {
  const other = group.type === 'managed' ? 'self-managed' : 'managed';
  for (const path of ONLY_FOR[other].map((field) => field.split('.'))) {
    if (valueAt(group, path) !== undefined)
      report(path, `applies only to ${other} groups`, `Set it on those groups alone; ${group.key} is ${group.type}.`);
  }
}

function checkRollout({ rollout, type, hold, launchTemplateVersion }: Group, report: Report): void {
  if (rollout.maxSurge === 0 && !rollout.maxUnavailable) {
    report(['rollout', 'maxSurge'], 'is 0, so no node could ever be replaced', 'Set maxUnavailable to 1 or more.');
  } else if (type === 'managed' && rollout.maxUnavailable === 0) {
    report(['rollout', 'maxUnavailable'], 'is 0, which EKS refuses', 'Use 1 or more. EKS adds new nodes first.');
  }
  if (hold && launchTemplateVersion) {
    report(
      ['launchTemplateVersion'],
      'contradicts hold, which keeps the version that is running',
      'Keep one of the two.',
    );
  }
}
