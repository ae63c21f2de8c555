// The effects of a plan on one group that settle doesn't look after.
import { GROUP_RESOURCES } from '../compile/addresses.ts';
import { formatTaint, fromEksTaint } from '../spec/taints.ts';
import { blocksIn, isSensitive, type PlannedObject, valueIn } from '../terraform/plan-json.ts';
import { plural } from '../words.ts';
import { type Edit, type Effect, effectOf, type Roller, sizeEffect, taintEffect } from './classify.ts';
import { editsOf } from './edits.ts';
import { moveEffects, movesVersion, stayEffects } from './foreign-template.ts';
import { sizeOf } from './own-plan.ts';
import { ruleOf } from './rules.ts';

/** The provider starts an instance refresh for these, besides the block's own triggers. */
const REFRESH_TRIGGERS = ['launch_configuration', 'launch_template', 'mixed_instances_policy'];

function isManaged({ type }: PlannedObject): boolean {
  return type === GROUP_RESOURCES.managed;
}

export function groupEffects(group: PlannedObject, template: PlannedObject | undefined): Effect[] {
  switch (group.action) {
    case 'create':
      return [{ action: 'create' }];
    case 'delete':
      return [{ ...deletionEffect(group), reason: 'the group is deleted' }];
    case 'replace':
      return replacementEffects(group);
    case 'forget':
      return [{ action: 'none', note: 'Terraform forgets this group. Its nodes keep running.' }];
    default:
      return inPlaceEffects(group, template);
  }
}

export function deletionEffect(group: PlannedObject): Effect {
  const note = isManaged(group)
    ? 'EKS drains all the old nodes at once, and ignores disruption budgets after 5 minutes.'
    : 'Auto Scaling terminates the old nodes without a drain.';
  return { action: 'remove', undrained: true, note };
}

function sizePaths(group: PlannedObject): string[] {
  return isManaged(group)
    ? ['min_size', 'max_size', 'desired_size'].map((field) => `scaling_config.${field}`)
    : ['min_size', 'max_size', 'desired_capacity'];
}

function sizesIn(group: PlannedObject, side: unknown): { min: number; max: number; desired?: number } {
  const [min, max, desired] = sizePaths(group).map((path) => valueIn(side, path) ?? undefined);
  return { min: Number(min), max: Number(max), desired: desired === undefined ? undefined : Number(desired) };
}

/** Empty when the plan names no attribute, as for a tainted object. */
function replacementReasons(object: PlannedObject): string[] {
  return editsOf(object).flatMap(({ path, unknown, reason }) => {
    const [attribute = ''] = path.split('.');
    // A new object's computed fields are all unknown, and force nothing.
    const forces = object.forcedBy.includes(attribute) && !(unknown && path === 'launch_template.name');
    return forces && reason ? [reason] : [];
  });
}

function replacementEffects(group: PlannedObject): Effect[] {
  const reasons = replacementReasons(group);
  if (reasons.length === 0)
    reasons.push(group.reason === 'tainted' ? 'the group is tainted' : 'the plan replaces the group');
  const effects = reasons.map((reason): Effect => ({ ...deletionEffect(group), action: 'replace', reason }));
  const { count } = sizeOf(group);
  const { min, desired = min } = sizesIn(group, group.after);
  if (desired < count) {
    const start = sizePaths(group).some((path) => isSensitive(group, path)) ? 'fewer nodes' : plural(desired, 'node');
    effects.push({ action: 'replace', note: `The new group starts with ${start}; the old one has ${count}.` });
  }
  if (!group.createsFirst)
    effects.push({ action: 'replace', note: 'The old group is deleted before the new one exists.' });
  return effects;
}

function inPlaceEffects(group: PlannedObject, template: PlannedObject | undefined): Effect[] {
  const refreshes =
    blocksIn(group.after, 'instance_refresh').length > 0 || valueIn(group.unknown, 'instance_refresh') === true;
  const roller: Roller = isManaged(group) ? 'eks' : refreshes ? 'instance-refresh' : 'nobody';
  const edits = group.action === 'update' ? editsOf(group) : [];
  const effects = edits.flatMap((edit) =>
    movesVersion(group, edit) ? moveEffects(group, edit, template, roller) : editEffects(group, edit, template, roller),
  );
  if (!edits.some(({ path }) => path.includes('launch_template')))
    effects.push(...stayEffects(group, template, roller));
  if (group.action === 'update') effects.push({ action: 'update' });
  // A taint evicts pods, but replaces no node.
  const rolls = effects.some(({ action, reason }) => action === 'roll' && !reason?.startsWith('taint:'));
  if (rolls && roller === 'eks' && group.after?.force_update_version) {
    const note = 'force_update_version is set, so EKS ends a drain that disruption budgets block.';
    effects.push({ action: 'roll', uncertain: true, undrained: true, note });
  }
  if (rolls && roller === 'instance-refresh')
    effects.push({ action: 'update', note: 'An instance refresh terminates nodes without a drain.' });
  return effects;
}

function editEffects(group: PlannedObject, edit: Edit, template: PlannedObject | undefined, roller: Roller): Effect[] {
  const { subject, path, unknown, reason } = edit;
  const triggers = [REFRESH_TRIGGERS, valueIn(group.after, 'instance_refresh.triggers')].flat();
  const rule = ruleOf(subject, path);
  if (roller === 'instance-refresh' && rule !== 'node' && triggers.includes(path.split('.')[0]))
    return [{ action: 'roll', reason, uncertain: unknown, undrained: true }];
  if (rule === 'size' && !unknown) return [{ ...resizeEffect(group), reason }];
  if (rule === 'taints' && !unknown) {
    const had = new Set(blocksIn(group.before, path).map(fromEksTaint).map(formatTaint));
    const taints = blocksIn(group.after, path).map(fromEksTaint);
    return [{ ...taintEffect(taints.filter((taint) => !had.has(formatTaint(taint)))), reason }];
  }
  if (rule === 'node' && path.includes('launch_') && template?.action === 'replace') {
    const reasons = [...replacementReasons(template), `${path}: replaced`];
    return reasons.map((each) => effectOf({ subject, path, reason: each }, roller));
  }
  // The plan shows an update, so the provider doesn't mean to replace the group.
  return [effectOf(rule === 'replace' ? { ...edit, unknown: true } : edit, roller)];
}

function resizeEffect(group: PlannedObject): Effect {
  const effect = sizeEffect(sizesIn(group, group.before), sizesIn(group, group.after), sizeOf(group).count);
  if (!effect.nodes) return effect;
  const note = isManaged(group)
    ? 'EKS ignores disruption budgets when it scales in.'
    : 'Auto Scaling scales in without a drain.';
  return { ...effect, undrained: true, note };
}
