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
  /** The attributes that force a replacement. */
  forcedBy: string[];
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

const SHOW = '`terraform show -json plan.bin > plan.json`';
const HOW = `Run \`terraform plan -out=plan.bin\`, then ${SHOW}, and give that file.`;

function invalid(message: string): EksmithError {
  return new EksmithError('invalid-input', message);
}

/** A saved plan is a zip archive. */
export function refuseSavedPlan(bytes: Buffer): void {
  if (bytes.toString('latin1', 0, 4) === 'PK\x03\x04')
    throw invalid(`This is a binary plan file. Run ${SHOW} on it, and give that file.`);
}

function parse(text: string): unknown {
  const start = text.trimStart();
  if (!start) throw invalid(`The plan is empty. ${HOW}`);
  if (/^\{\s*"@level"/.test(start)) throw invalid(`This is the log of \`plan -json\`, which has no values. ${HOW}`);
  try {
    return JSON.parse(start);
  } catch {
    // The parser's own message quotes the text, which may be a secret.
    throw invalid(`${start.startsWith('{') ? 'This JSON is cut short or damaged.' : 'This is not JSON.'} ${HOW}`);
  }
}

function isRawChange(raw: unknown): raw is RawChange {
  if (!isObject(raw) || !isObject(raw.change)) return false;
  const { actions } = raw.change;
  const texts = [raw.address, raw.mode, raw.type, raw.name, Array.isArray(actions) && actions[0]];
  return texts.every((text) => typeof text === 'string');
}

export function readPlan(text: string): PlannedObject[] {
  const plan = parse(text);
  if (!isObject(plan)) throw invalid(`This is not a plan. ${HOW}`);
  if (plan.errored) throw invalid(`Planning failed, so this plan leaves changes out. Fix its errors. ${HOW}`);
  if (!plan.format_version || !(plan.planned_values || plan.resource_changes))
    throw invalid(`${plan.lineage || plan.values ? 'This is a state, not a plan.' : 'This is not a plan.'} ${HOW}`);
  const changes = plan.resource_changes ?? [];
  if (!Array.isArray(changes) || !changes.every(isRawChange))
    throw invalid(`This plan's resource_changes are damaged. ${HOW}`);
  return changes.filter(({ mode }) => mode === 'managed').map(toObject);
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
    forcedBy: Array.isArray(change.replace_paths) ? change.replace_paths.map((path) => String(path?.[0])) : [],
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

export function isSensitive({ sensitive }: PlannedObject, path: string): boolean {
  return sensitive.some((marks) => isMarked(valueIn(marks, path)));
}

/** The blocks of a kind that can repeat. */
export function blocksIn(attributes: unknown, path: string): Attributes[] {
  return [valueIn(attributes, path)].flat().filter(isObject);
}
