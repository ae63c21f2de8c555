import { merge } from '../spec/merge.ts';
import { type Body, isObject } from '../terraform/expression.ts';

function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isObject(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (item === null ? [] : [[key, withoutNulls(item)]])),
  );
}

export function overridden(body: Body, overrides: object | undefined): Body {
  return overrides ? (withoutNulls(merge(body, overrides)) as Body) : body;
}
