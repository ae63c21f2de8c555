import { minorOf } from './fields.ts';
import { isWindows } from './images.ts';
import { hardwareOf } from './instance-types.ts';
import type { Report } from './problems.ts';
import type { Cluster, Group } from './resolve.ts';

const TOO_OLD = /^(c3|c4|d2|i2|r3|m4(?!\.16xlarge))\./;

export function checkWindows(group: Group, report: Report, cluster: Cluster): void {
  if (!isWindows(group.image)) return;
  const family = ['image', 'family'];
  if (cluster.network.ipFamily === 'ipv6') report(family, "can't join an IPv6 cluster", 'Use a Linux family.');
  if (group.image.family.includes('2025') && minorOf(group.version) < 35)
    report(family, 'needs Kubernetes 1.35 or later', 'Use Windows Server 2022, or upgrade first.');
  const linux =
    cluster.existing || cluster.autoMode || cluster.fargate || cluster.groups.some(({ image }) => !isWindows(image));
  if (!linux) report(family, 'needs a Linux node beside it, to run CoreDNS', 'Add a Linux group.');
  const unfit = group.instanceTypes.find((type) => {
    const { architecture, accelerator } = hardwareOf(type);
    return architecture === 'arm64' || accelerator === 'neuron' || TOO_OLD.test(type);
  });
  if (unfit) report(['instanceTypes'], `${unfit} can't be a Windows node`, 'Use a recent x86 type, such as m7i.large.');
  if (group.repair && group.type === 'managed') report(['repair'], 'is only for Linux nodes', 'Remove it.');
  checkBoot(group, report);
}

function checkBoot({ settings, kubelet = {}, type, image }: Group, report: Report): void {
  if (settings) report(['settings'], "doesn't apply to Windows", 'Use bootScript or kubelet.flags.');
  for (const field of Object.keys(kubelet)) {
    if (type === 'managed' && !image.id)
      report(
        ['kubelet', field],
        "has no effect, as EKS starts a managed Windows node's kubelet",
        'Set type: self-managed.',
      );
    else if (field !== 'flags') report(['kubelet', field], "doesn't apply to Windows", 'Use kubelet.flags.');
  }
}
