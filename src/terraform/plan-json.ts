// Reads what `show -json` prints for a saved plan.
import { EksmithError } from '../errors.ts';
import { isObject, stableJson } from './expression.ts';
import type { Action, ResourceChange } from './plan.ts';

export type Attributes = Record<string, unknown>;

/** One object of a plan, changed or not. */
export interface PlannedObject extends Omit<ResourceChange, 'action'> {
  action: Action | 'none';
  /** Such as `module.eks`; empty in the root module. */
  module: string;
  type: string;
  name: string;
  index?: string | number;
  /** Left over from a replacement that didn't finish. */
  deposed: boolean;
  /** Whether a replacement is made before the old object goes. */
  createsFirst: boolean;
  before?: Attributes;
  /** Without the values that `unknown` marks. */
  after?: Attributes;
  /** These two mirror the attributes' structure, with true at each place that they mark. */
  unknown: unknown;
  sensitive: [before: unknown, after: unknown];
}

interface RawChange {
  address: string;
  previous_address?: string;
  module_address?: string;
  mode: string;
  type: string;
  name: string;
  index?: string | number;
  deposed?: string;
  action_reason?: string;
  change: { actions: string[]; before: Attributes | null; after: Attributes | null } & Record<string, unknown>;
}

const HOW = 'Run `terraform plan -out=plan.bin`, then `terraform show -json plan.bin > plan.json`, and give that file.';

export function readPlan(text: string): PlannedObject[] {
  let plan: unknown;
  try {
    plan = JSON.parse(text);
  } catch {
    throw new EksmithError('invalid-input', `This is not complete JSON. ${HOW}`);
  }
  if (!isObject(plan) || !plan.format_version) throw new EksmithError('invalid-input', `This is not a plan. ${HOW}`);
  return ((plan.resource_changes ?? []) as RawChange[]).filter(({ mode }) => mode === 'managed').map(toObject);
}

function actionOf({ change: { actions, importing }, previous_address }: RawChange): PlannedObject['action'] {
  if (actions.includes('create') && actions.includes('delete')) return 'replace';
  if (actions[0] !== 'no-op') return actions[0] as Action;
  return importing ? 'import' : previous_address ? 'move' : 'none';
}

function toObject(raw: RawChange): PlannedObject {
  const { address, type, name, index, change } = raw;
  return {
    address,
    action: actionOf(raw),
    movedFrom: raw.previous_address,
    reason: raw.action_reason?.replace('replace_because_', ''),
    module: raw.module_address ?? '',
    type,
    name,
    index,
    deposed: !!raw.deposed,
    createsFirst: change.actions[0] === 'create',
    before: change.before ?? undefined,
    after: change.after ?? undefined,
    unknown: change.after_unknown,
    sensitive: [change.before_sensitive, change.after_sensitive],
  };
}

export function changesIn(objects: PlannedObject[]): ResourceChange[] {
  return objects.flatMap(({ address, action, movedFrom, reason }) =>
    action === 'none' ? [] : [{ address, action, movedFrom, reason }],
  );
}

/** The value at a dotted path. A block that can't repeat is a list of one in a plan, and the path leaves the 0 out. */
export function valueIn(attributes: unknown, path: string): unknown {
  return path.split('.').reduce((value, key) => {
    const block = Array.isArray(value) ? value[0] : value;
    return block === true ? true : (block as Attributes | undefined)?.[key];
  }, attributes);
}

export function isMarked(marks: unknown): boolean {
  return marks === true || (typeof marks === 'object' && marks !== null && Object.values(marks).some(isMarked));
}

/** The provider writes an unset value as null, as empty text or as an empty list, and moves between them. */
export function sameValue(a: unknown, b: unknown): boolean {
  const essence = (value: unknown): unknown => {
    if (typeof value !== 'object' || value === null) return value === '' || value === null ? undefined : value;
    const entries = Object.entries(value).map(([key, item]) => [key, essence(item)]);
    return entries.some(([, item]) => item !== undefined) ? Object.fromEntries(entries) : undefined;
  };
  return stableJson(essence(a)) === stableJson(essence(b));
}
