// How a change of a launch template or launch configuration reaches a group that settle doesn't look after.
import { isMarked, type PlannedObject, sameValue, valueIn } from '../terraform/plan-json.ts';
import { type Edit, type Effect, effectOf, type Roller } from './classify.ts';
import { editsOf } from './edits.ts';
import { ruleOf } from './rules.ts';

const MIXED = 'mixed_instances_policy.launch_template.launch_template_specification';

function referenceIn(side: unknown): Record<'id' | 'name' | 'version', unknown> {
  const read = (plain: string, mixed: string): unknown =>
    valueIn(side, `launch_template.${plain}`) || valueIn(side, `${MIXED}.${mixed}`);
  return {
    id: read('id', 'launch_template_id'),
    name: read('name', 'launch_template_name'),
    version: read('version', 'version'),
  };
}

/** Links by id or name, as a plan may come without its configuration. Names repeat between regions; ids don't. */
export class Templates {
  readonly #objects = new Map<string, PlannedObject>();

  constructor(objects: PlannedObject[]) {
    for (const object of objects) {
      if (object.deposed || !object.type.startsWith('aws_launch_')) continue;
      for (const handle of [object.before?.id, object.before?.name]) {
        if (handle) this.#objects.set(`${object.type} ${handle}`, object);
      }
    }
  }

  /** What the group launches from before the change. */
  of({ before }: PlannedObject): PlannedObject | undefined {
    const { id, name } = referenceIn(before);
    return (
      this.#objects.get(`aws_launch_template ${id || name}`) ??
      this.#objects.get(`aws_launch_configuration ${before?.launch_configuration}`)
    );
  }
}

/** The edits that make a new version. */
function versionEdits(template: PlannedObject | undefined): Edit[] {
  if (template?.action !== 'update' || template.type !== 'aws_launch_template') return [];
  return editsOf(template).filter(({ subject, path }) => ruleOf(subject, path) !== 'harmless');
}

/** Whether an edit of the group only moves it to another version of the same template. */
export function movesVersion(group: PlannedObject, { path }: Edit): boolean {
  if (path === 'launch_template.version') return true;
  if (path !== 'launch_template' && path !== 'mixed_instances_policy.launch_template') return false;
  const [before, after, unknown] = [group.before, group.after, group.unknown].map((side) =>
    JSON.parse(JSON.stringify(valueIn(side, path) ?? null, (key, value) => (key === 'version' ? undefined : value))),
  );
  return !isMarked(unknown) && sameValue(before, after);
}

/** `move` is the edit of the group that `movesVersion` accepts. */
export function moveEffects(
  group: PlannedObject,
  move: Edit,
  template: PlannedObject | undefined,
  roller: Roller,
): Effect[] {
  const { version } = referenceIn(group.after);
  // EKS stores $Latest and $Default as a number, so every plan shows them as a change.
  const symbolic = roller === 'eks' && String(version).startsWith('$');
  if (!move.unknown && !symbolic) return [effectOf(move, roller)];
  const mayRoll = effectOf({ ...move, unknown: true }, roller);
  const edits = versionEdits(template);
  if (edits.length > 0) {
    // The group's version moves in this very plan, so even a description takes effect now.
    const effects = edits.map((edit) =>
      effectOf(
        ruleOf(edit.subject, edit.path) === 'hidden-version' ? { ...move, unknown: false, reason: edit.reason } : edit,
        roller,
      ),
    );
    return version === '$Default' && !movesDefault(template) ? [mayRoll] : effects;
  }
  const falseAlarm =
    template?.action === 'update' &&
    isMarked(valueIn(template.unknown, 'latest_version')) &&
    runsLatest(group, template);
  if (!falseAlarm) return [mayRoll];
  return [{ action: 'update', note: "The template's version shows as unknown, but this edit makes no new one." }];
}

/** For a group whose version the plan leaves as it is. */
export function stayEffects(group: PlannedObject, template: PlannedObject | undefined, roller: Roller): Effect[] {
  const edits = versionEdits(template);
  if (!template || edits.length === 0) return [];
  const version = referenceIn(group.before).version || '$Default';
  if (version === '$Latest' || (version === '$Default' && movesDefault(template)))
    return edits.map((edit) => effectOf(edit, roller === 'eks' ? roller : 'nobody'));
  // Had the plan seen the new version, a group that follows it would show an edit.
  if (runsLatest(group, template) && edits.every(({ subject, path }) => ruleOf(subject, path) === 'hidden-version'))
    return edits.map((edit) => effectOf(edit, roller));
  const note = "The group keeps its template version, so the template's edits don't reach it.";
  return edits.map(({ reason }) => ({ action: 'none', pending: true, reason, note }));
}

function runsLatest(group: PlannedObject, template: PlannedObject): boolean {
  return Number(referenceIn(group.before).version) === template.before?.latest_version;
}

function movesDefault(template: PlannedObject | undefined): boolean {
  return (
    !!template?.after?.update_default_version || template?.before?.default_version !== template?.after?.default_version
  );
}
