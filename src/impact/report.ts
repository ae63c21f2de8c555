// The one report of diff, plan and explain.
import type { ResourceChange } from '../terraform/plan.ts';

/** Mildest first. */
export const ACTIONS = ['none', 'create', 'update', 'resize', 'roll', 'replace', 'remove'] as const;
export type GroupAction = (typeof ACTIONS)[number];

export interface GroupImpact {
  action: GroupAction;
  /** The nodes to be drained or terminated. Null when that can't be known. */
  nodes: number | null;
  /** What a null counts as: the group's maximum. */
  maxNodes: number;
  /** Whether a hold or a pinned template version postpones a change. */
  pending: boolean;
  /** False when the change only may do this. */
  certain: boolean;
  /** Whether nodes would go without a drain, or with one that ignores disruption budgets. */
  undrained: boolean;
  reasons: string[];
  notes: string[];
}

export interface Report {
  groups: Record<string, GroupImpact>;
  /** The sum over all groups, with an unknown count taken as that group's maximum. */
  disturbedNodes: number;
  resources: ResourceChange[];
  resourceChanges: number;
  /** Why this must not be applied. */
  refusals: string[];
  /** Pods and budgets that would stop the drain. */
  blockers: string[];
  notes: string[];
  /** The engine's own rendering of the plan, if it was asked for. */
  fullPlan?: string;
}

export type Findings = Partial<Omit<Report, 'disturbedNodes' | 'resourceChanges'>>;

export function severity({ action }: { action: GroupAction }): number {
  return ACTIONS.indexOf(action);
}

export function disturbedBy({ nodes, maxNodes }: GroupImpact): number {
  return nodes ?? maxNodes;
}

export function toReport({
  groups = {},
  resources = [],
  refusals = [],
  blockers = [],
  notes = [],
  fullPlan,
}: Findings): Report {
  const disturbedNodes = Object.values(groups).reduce((sum, group) => sum + disturbedBy(group), 0);
  return { groups, disturbedNodes, resourceChanges: resources.length, resources, refusals, blockers, notes, fullPlan };
}

export function hasChanges({ groups, resourceChanges }: Report): boolean {
  return resourceChanges > 0 || Object.values(groups).some(({ action }) => action !== 'none');
}
