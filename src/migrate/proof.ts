// Judges the plan of a migration: it may move and retag, and must destroy nothing and disturb no node.
import { CLUSTER } from '../compile/addresses.ts';
import { editsOf } from '../impact/edits.ts';
import { explainPlan } from '../impact/explain.ts';
import { isOwnGroup } from '../impact/refusals.ts';
import { disturbedBy } from '../impact/report.ts';
import { ruleOf } from '../impact/rules.ts';
import { creates, destroys } from '../terraform/plan.ts';
import type { PlannedObject } from '../terraform/plan-json.ts';

/** Every fault names its resource, and the attribute if there is one. */
export function faultsOf(objects: PlannedObject[]): string[] {
  const faults = objects.flatMap((object): string[] => {
    const { address, action, type, forcedBy } = object;
    if (destroys(object) && /^(aws|kubernetes)_/.test(type)) {
      return [`${address} would be ${action}d${forcedBy.length > 0 ? `, because of ${forcedBy.join(', ')}` : ''}.`];
    }
    if (creates(object) && (address === CLUSTER || isOwnGroup(object))) {
      return [`${address} would be created, so the state that the engine uses is not the one that was read.`];
    }
    const edits = isOwnGroup(object) && action === 'update' ? editsOf(object) : [];
    return edits
      .filter(({ subject, path }) => ruleOf(subject, path) !== 'harmless')
      .map(({ reason }) => `${address} would change ${reason}.`);
  });
  if (faults.length > 0) return faults;
  const disturbed = Object.entries(explainPlan(objects).groups).filter(([, impact]) => disturbedBy(impact) > 0);
  return disturbed.map(([key, { action, reasons }]) => `The group ${key} would ${action}: ${reasons.join('; ')}.`);
}

/** The attributes that the first apply changes in place, for the user to review. Tags are left out. */
export function updatesOf(objects: PlannedObject[]): string[] {
  return objects.flatMap((object) => {
    if (object.action !== 'update' || object.type === 'aws_launch_template') return [];
    const paths = editsOf(object).flatMap(({ path, unknown }) => (unknown || path.startsWith('tags') ? [] : [path]));
    return paths.length > 0 ? [`${object.address}: ${paths.join(', ')}`] : [];
  });
}
