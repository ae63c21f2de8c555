import { changesIn, type PlannedObject } from '../terraform/plan-json.ts';
import { foreignFindings } from './foreign.ts';
import { ownFindings } from './own.ts';
import { ByAddress, plannedChanges } from './own-plan.ts';
import { isOwnGroup, orderRefusals } from './refusals.ts';
import { type Report, toReport } from './report.ts';
import { uncountedInPlan } from './uncounted.ts';

/** What any plan does to EKS nodes. In a plan that goes round the gate, eksmith's groups fare like anyone's. */
export function explainPlan(objects: PlannedObject[]): Report {
  const changes = plannedChanges(new ByAddress(objects));
  const own = ownFindings(changes ?? new Map());
  const others = changes ? objects.filter((object) => !isOwnGroup(object)) : objects;
  const foreign = foreignFindings(others, Object.keys(own.groups));
  const uncounted = uncountedInPlan(objects);
  return toReport({
    groups: { ...foreign.groups, ...own.groups },
    resources: changesIn(objects),
    refusals: [...own.refusals, ...orderRefusals(objects), ...uncounted.refusals],
    notes: [...(foreign.notes ?? []), ...uncounted.notes],
  });
}
