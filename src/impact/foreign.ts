import type { PlannedObject } from '../terraform/plan-json.ts';
import type { Findings } from './report.ts';

export function foreignFindings(_objects: PlannedObject[]): Findings {
  return {};
}
