// Reads a state's attributes in the form that `overrides` takes, whichever provider version wrote them.
import { isDeepStrictEqual } from 'node:util';
import type { Lock } from '../../spec/lock.ts';
import type { ResourceType, Shape } from '../../spec/overrides.ts';
import { providerShapes } from '../../spec/provider.generated.ts';
import type { Address } from '../../terraform/document.ts';
import { isObject } from '../../terraform/expression.ts';
import type { StateObject } from '../../terraform/state.ts';
import type { Names, Source } from '../source.ts';
import type { Facts } from '../types.ts';

/** What every part of a translation reads, and what it adds to. */
export interface Context {
  source: Source;
  names: Names;
  facts: Facts;
  lock: Lock;
  modelled: Map<string, Address>;
  notes: string[];
}

export type Note = (text: string) => void;
export type Tags = Record<string, string>;

type Scalars = { string: string; number: number; bool: boolean; map: Tags };
type Read<S> = S extends keyof Scalars
  ? Scalars[S]
  : S extends readonly [infer Item]
    ? Read<Item>[]
    : { -readonly [Name in keyof S]?: Read<S[Name]> };
export type Attributes<Type extends ResourceType> = Read<(typeof providerShapes)[Type]>;

/** Leaves out what is empty or only computed, and unwraps blocks that can't repeat. */
export function read<Type extends ResourceType>(type: Type, attributes: unknown): Attributes<Type> {
  return (shaped(attributes, providerShapes[type]) ?? {}) as Attributes<Type>;
}

function shaped(value: unknown, shape: Shape): unknown {
  if (value === null || value === undefined || value === '') return undefined;
  if (typeof shape === 'string') return isObject(value) ? unlessEmpty(value) : value;
  if (Array.isArray(shape)) return unlessEmpty((value as unknown[]).flatMap((item) => shaped(item, shape[0]) ?? []));
  const block = Array.isArray(value) ? value[0] : value;
  return compact(
    Object.fromEntries(Object.entries(shape).map(([name, inner]) => [name, shaped(block?.[name], inner)])),
  );
}

export function unlessEmpty<Value extends object>(value: Value): Value | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}

/** Without its undefined fields, and undefined if none is left. */
export function compact<Value extends object>(value: Value): Value | undefined {
  return unlessEmpty(Object.fromEntries(Object.entries(value).filter(([, item]) => item !== undefined)) as Value);
}

export function unless<Value>(value: Value, usual: unknown): Value | undefined {
  return isDeepStrictEqual(value, usual) ? undefined : value;
}

/** State has 0 for a number that was never set, but for these it is a choice. */
const ZERO_COUNTS = ['health_check_grace_period', 'min_healthy_percentage'];

/** The attributes that say more than `usual` does, with references in place of ids. */
export function beyond(value: unknown, usual: unknown, names: Names): unknown {
  if (value === false || isDeepStrictEqual(value, usual)) return undefined;
  if (Array.isArray(value)) return unlessEmpty(value.flatMap((item) => beyond(item, undefined, names) ?? []));
  if (!isObject(value)) return /^(arn:|sg-|subnet-)/.test(String(value)) ? names.refer(value) : value;
  const entries = Object.entries(value).filter(([name, item]) => item !== 0 || ZERO_COUNTS.includes(name));
  const inner = isObject(usual) ? usual : {};
  return compact(Object.fromEntries(entries.map(([name, item]) => [name, beyond(item, inner[name], names)])));
}

export function omit<Value extends object>(value: Value, names: string[]): Partial<Value> {
  return Object.fromEntries(Object.entries(value).filter(([name]) => !names.includes(name))) as Partial<Value>;
}

export function ofType(objects: StateObject[], type: string): StateObject[] {
  return objects.filter((object) => object.type === type && !object.deposed);
}

export function tagsOf({ attributes }: StateObject, name = 'tags'): Tags {
  return (attributes[name] ?? {}) as Tags;
}

/** Turns a name into a valid key that no other entry has. */
export function freeKey(name: string, taken: Set<string>): string {
  const plain = name.replace(/[^\w-]+/g, '-').slice(0, 63);
  const stem = plain.replace(/^[_-]+|[_-]+$/g, '') || 'unnamed';
  let key = stem;
  for (let count = 2; taken.has(key); count++) key = `${stem.slice(0, 58)}-${count}`;
  taken.add(key);
  return key;
}
