// What eksmith does to a Node. One patch makes a mark and records it as ours, so only ours are ever undone.
import type { Node, NodeEdit, NodeTaint } from '../kubernetes.ts';

const RECORD = 'eksmith/marks';
const EXCLUDE = 'node.kubernetes.io/exclude-from-external-load-balancers';
const SHIELD = 'cluster-autoscaler.kubernetes.io/scale-down-disabled';

export const DRAINING: NodeTaint = { key: 'eksmith/draining', effect: 'NoSchedule' };
export const CORDONED: NodeTaint = { key: 'node.kubernetes.io/unschedulable', effect: 'NoSchedule' };
const STALE: NodeTaint = { key: 'eksmith/stale', effect: 'PreferNoSchedule' };

export const NODE_ANNOTATIONS = [RECORD, SHIELD];

const ROLES = {
  none: [],
  /** It is empty for now, and the autoscaler must not take it away. */
  new: ['shield'],
  /** Its turn will come, so pods should go elsewhere if they can. */
  stale: ['avoid'],
  draining: ['cordon', 'taint'],
  drained: ['cordon', 'exclude', 'taint'],
} satisfies Record<string, string[]>;

export type NodeRole = keyof typeof ROLES;

function marksOn(node: Node): string[] {
  return node.annotations[RECORD]?.split(',') ?? [];
}

export function isDraining({ taints }: Node): boolean {
  return taints.some(({ key }) => key === DRAINING.key);
}

/** The edit that leaves a node with exactly this role's marks, if it needs one. */
export function editFor(role: NodeRole, node: Node): NodeEdit | undefined {
  const ours = marksOn(node);
  const has = (taint: NodeTaint): boolean => node.taints.some(({ key }) => key === taint.key);
  const present: Record<string, boolean> = {
    avoid: has(STALE),
    cordon: node.unschedulable,
    exclude: EXCLUDE in node.labels,
    shield: SHIELD in node.annotations,
    taint: has(DRAINING),
  };
  const next: string[] = ROLES[role].filter((mark) => ours.includes(mark) || !present[mark]);
  if (next.join() === ours.join() && next.every((mark) => present[mark])) return undefined;
  const entry = (mark: string, key: string): Record<string, string | null> =>
    next.includes(mark) ? { [key]: 'true' } : ours.includes(mark) ? { [key]: null } : {};
  return {
    unschedulable: next.includes('cordon') || (node.unschedulable && !ours.includes('cordon')),
    taints: [
      ...node.taints.filter(({ key }) => key !== DRAINING.key && key !== STALE.key),
      ...(role === 'stale' ? [STALE] : role === 'draining' || role === 'drained' ? [DRAINING] : []),
    ],
    labels: entry('exclude', EXCLUDE),
    annotations: { ...entry('shield', SHIELD), [RECORD]: next.join() || null },
  };
}

/** Whether a node would take pods, once any cordon of ours is lifted. */
export function isOpen(node: Node): boolean {
  return node.health === 'ready' && (!node.unschedulable || marksOn(node).includes('cordon'));
}

/** A taint that a node has only until its network or storage agents are up. */
export function isStartupTaint({ key }: NodeTaint): boolean {
  return /(not-ready|uninitialized|network-unavailable)$/.test(key);
}
