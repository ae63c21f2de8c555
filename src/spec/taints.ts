import type { Taint } from './group-schema.ts';

const EKS_EFFECTS = {
  NoSchedule: 'NO_SCHEDULE',
  PreferNoSchedule: 'PREFER_NO_SCHEDULE',
  NoExecute: 'NO_EXECUTE',
} as const;

export type EksTaint = { key: string; value?: string; effect: (typeof EKS_EFFECTS)[Taint['effect']] };

export function toEksTaint({ key, value, effect }: Taint): EksTaint {
  return { key, value: value || undefined, effect: EKS_EFFECTS[effect] };
}

export function fromEksTaint({ key = '', value, effect }: { key?: string; value?: string; effect?: string }): Taint {
  const [name] = Object.entries(EKS_EFFECTS).find(([, spelling]) => spelling === effect) ?? [];
  return { key, ...(value && { value }), effect: name as Taint['effect'] };
}

export function formatTaint({ key, value, effect }: Taint): string {
  return `${key}${value ? `=${value}` : ''}:${effect}`;
}

/** As Kubernetes' API has it, where the effect is any text. */
export interface NodeTaint {
  key: string;
  value?: string;
  effect: string;
}

export interface Toleration extends Partial<NodeTaint> {
  operator?: string;
  tolerationSeconds?: number;
}

export function tolerates(tolerations: Toleration[], taint: NodeTaint): boolean {
  return tolerations.some(
    ({ key, operator, value = '', effect }) =>
      (!effect || effect === taint.effect) &&
      (!key || key === taint.key) &&
      (operator === 'Exists' || value === (taint.value ?? '')),
  );
}
