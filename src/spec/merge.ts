import { isObject, isRef } from '../terraform/expression.ts';

/** The one way that settings combine: maps merge, and anything else in `over` wins. */
export function merge<Base, Over>(base: Base, over: Over): Base & Over {
  if (over === undefined) return base as Base & Over;
  if (!isObject(base) || !isObject(over) || isRef(base) || isRef(over)) return over as Base & Over;
  const merged = Object.entries(over).map(([key, value]) => [
    key,
    merge(Object.hasOwn(base, key) ? base[key] : undefined, value),
  ]);
  return { ...base, ...Object.fromEntries(merged) };
}

export function valueAt(data: unknown, path: readonly PropertyKey[]): unknown {
  return path.reduce((value, key) => (value as Record<PropertyKey, unknown> | undefined)?.[key], data);
}
