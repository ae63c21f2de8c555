import type { Report } from './problems.ts';
import type { Group } from './resolve.ts';

/** The label that carries a group's key. */
export const GROUP_LABEL = 'eksmith/group';

const KUBERNETES_DOMAIN = /(^|\.)(kubernetes|k8s)\.io\//;

/** What the kubelet may set on its own node within Kubernetes' domains. It exits on anything else. */
const KUBELET_MAY_SET =
  /(^|\.)(kubelet|node)\.kubernetes\.io\/|^(kubernetes\.io\/(arch|os|hostname)|beta\.kubernetes\.io\/(arch|os|instance-type)|(topology|failure-domain\.beta)\.kubernetes\.io\/(zone|region))$/;

const EKS_REFUSES = /^(kubernetes\.io|k8s\.io|eks\.amazonaws\.com)\//;

export function checkLabels({ labels, type }: Group, report: Report): void {
  for (const [key, value] of Object.entries(labels)) {
    const path = ['labels', key];
    const instead = `Use a key of your own, such as ${key.startsWith('node-role.') ? 'role' : key.split('/').at(-1)}, or one under node.kubernetes.io/.`;
    if (key.startsWith('eksmith/')) report(path, 'is reserved', instead);
    else if (KUBERNETES_DOMAIN.test(key) && !KUBELET_MAY_SET.test(key))
      report(path, 'stops the kubelet from starting', instead);
    else if (type !== 'managed') continue;
    else if (EKS_REFUSES.test(key)) report(path, 'is refused by EKS on a managed group', instead);
    else if (key.length > 63) report(path, 'is too long for a managed group', 'Keep the whole key to 63 characters.');
    else if (value === '')
      report(path, 'is empty, which EKS refuses on a managed group', 'Give it a value, such as "true".');
  }
}

export function checkTaints({ taints, type }: Group, report: Report): void {
  taints.forEach(({ key, effect }, index) => {
    const previous = taints[index - 1];
    if (previous?.key === key && previous.effect === effect)
      report(['taints'], `has ${key}:${effect} twice`, 'Keep one of them.');
    if (key.startsWith('eksmith/')) report(['taints'], `${key} is reserved`, 'Use a key of your own.');
    if (type === 'managed' && key.length > 63)
      report(['taints'], `${key} is too long for a managed group`, 'Keep the whole key to 63 characters.');
  });
}
