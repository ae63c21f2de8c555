import type { ResourceChange } from '../terraform/plan.ts';

export interface Report {
  resources: ResourceChange[];
  resourceChanges: number;
  /** Why this must not be applied. */
  refusals: string[];
  fullPlan?: string;
}
