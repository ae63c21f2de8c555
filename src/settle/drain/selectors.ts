// Kubernetes' rules for matching labels, and for the taints that evict.
import { tolerates } from '../../spec/taints.ts';
import type { Alternatives, Labels, NodeTaint, Requirement, Toleration } from '../kubernetes.ts';

function holds({ key, operator, values = [] }: Requirement, labels: Labels): boolean {
  const value = Object.hasOwn(labels, key) ? labels[key] : undefined;
  if (value === undefined) return operator === 'NotIn' || operator === 'DoesNotExist';
  if (operator === 'In' || operator === 'NotIn') return values.includes(value) === (operator === 'In');
  if (operator === 'Gt') return Number(value) > Number(values[0]);
  if (operator === 'Lt') return Number(value) < Number(values[0]);
  return operator === 'Exists';
}

export function selects(selector: Requirement[], labels: Labels): boolean {
  return selector.every((requirement) => holds(requirement, labels));
}

export function selectsAny(alternatives: Alternatives, labels: Labels): boolean {
  return alternatives.some((selector) => selects(selector, labels));
}

/** A toleration with a time limit only delays the eviction. */
export function isThrownOff(tolerations: Toleration[], taints: NodeTaint[]): boolean {
  const lasting = tolerations.filter(({ tolerationSeconds }) => tolerationSeconds === undefined);
  return taints.some((taint) => taint.effect === 'NoExecute' && !tolerates(lasting, taint));
}
