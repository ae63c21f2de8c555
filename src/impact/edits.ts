// Finds the changed attributes of one object in a plan.
import { withoutGroupLabel } from '../settle/versions.ts';
import { isObject } from '../terraform/expression.ts';
import { isMarked, isSensitive, type PlannedObject, sameValue, valueIn } from '../terraform/plan-json.ts';
import type { Edit } from './classify.ts';
import { isSplit, type Subject } from './rules.ts';

const MAX_SHOWN = 80;

/** `ignoresRenames` is for eksmith's own templates, whose user data has the group's key in a label. */
export function editsOf(object: PlannedObject, { ignoresRenames = false } = {}): Edit[] {
  const subject = object.type as Subject;
  const sides = [object.before, object.after, object.unknown];
  const keysOf = (values: unknown[]): string[] => [
    ...new Set(values.flatMap((value) => (isObject(value) ? Object.keys(value) : []))),
  ];
  const paths = keysOf(sides).flatMap((name) => {
    const blocks = isSplit(subject, name)
      ? sides.map((side) => (valueIn(side, name) as unknown[] | undefined)?.[0])
      : [];
    return blocks[0] && blocks[1] ? keysOf(blocks).map((field) => `${name}.${field}`) : [name];
  });
  return paths.sort().flatMap((path): Edit[] => {
    const read = (side: unknown): unknown => {
      const value = valueIn(side, path);
      return ignoresRenames && path === 'user_data' && value
        ? withoutGroupLabel(Buffer.from(String(value), 'base64').toString('latin1'))
        : value;
    };
    const [from, to] = [read(object.before), read(object.after)];
    const unknown = isMarked(valueIn(object.unknown, path));
    if (!unknown && sameValue(from, to)) return [];
    const hidden = path.startsWith('user_data') || isSensitive(object, path);
    const [was, is] = hidden ? [] : [shown(from), shown(to)];
    const change = unknown ? 'known after apply' : was && is ? `${was} → ${is}` : 'changed';
    return [{ subject, path, unknown, reason: `${path}: ${change}` }];
  });
}

function shown(value: unknown): string | undefined {
  const items = [value ?? []].flat();
  const text = items.some((item) => typeof item === 'object') ? undefined : items.join(', ') || 'none';
  return text && text.length <= MAX_SHOWN ? text : undefined;
}
