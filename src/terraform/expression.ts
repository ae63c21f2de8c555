// The one place where values become Terraform syntax. Text is always escaped; only a Ref is evaluated.

/** A Terraform expression, such as `module.vpc.private_subnets`. */
export interface Ref {
  $ref: string;
}

export type Value = string | number | boolean | null | undefined | Ref | readonly Value[] | Body;
export interface Body {
  [key: string]: Value;
}
export type Text = string | Ref;
export type Json = string | number | boolean | null | Json[] | { [key: string]: Json };

/** Refers to the Terraform around the file. Plain strings are never evaluated. */
export function ref(expression: string): Ref {
  return { $ref: expression };
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isRef(value: unknown): value is Ref {
  return isObject(value) && typeof value.$ref === 'string' && Object.keys(value).length === 1;
}

export function containsRef(value: unknown): boolean {
  return isRef(value) || (typeof value === 'object' && value !== null && Object.values(value).some(containsRef));
}

/** The entries of a body that are set, in an order that doesn't depend on how the file was written. */
export function sortedEntries<T>(body: Record<string, T | undefined>): [string, T][] {
  return Object.keys(body)
    .sort()
    .flatMap((key): [string, T][] => (body[key] === undefined ? [] : [[key, body[key]]]));
}

/** The engines misread some runs of signs before a brace, however they are doubled, so such text is quoted instead. */
function escapeTemplate(text: string): string {
  if (/[$%]{2}\{/.test(text)) return `\${${toHcl(text)}}`;
  return text.replace(/[$%](?=\{)/g, (sign) => sign + sign);
}

/** A value as it stands in a `.tf.json` file, where strings and map keys are templates. */
export function toJson(value: Value): Json {
  if (value === undefined) return null;
  if (typeof value === 'string') return escapeTemplate(value);
  if (typeof value !== 'object' || value === null) return value;
  if (isRef(value)) return `\${${value.$ref}}`;
  if (Array.isArray(value)) return value.map(toJson);
  return Object.fromEntries(sortedEntries(value as Body).map(([key, item]) => [escapeTemplate(key), toJson(item)]));
}

const ESCAPES: Record<string, string> = { '"': '\\"', '\\': '\\\\', '\n': '\\n' };

/** A sign at the very end is escaped too, as it would join an interpolation that follows. */
function escapeQuoted(text: string): string {
  return text.replace(
    /["\\\p{Cc}]|[$%](?=[$%]*(\{|$))/gu,
    (char) => ESCAPES[char] ?? `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** A value in Terraform's native syntax, for use inside an expression. */
export function toHcl(value: Value): string {
  if (typeof value === 'string') return `"${escapeQuoted(value)}"`;
  if (typeof value !== 'object' || value === null) return String(value ?? null);
  if (isRef(value)) return value.$ref;
  if (Array.isArray(value)) return `[${value.map(toHcl).join(', ')}]`;
  const entries = sortedEntries(value as Body).map(([key, item]) => `${toHcl(key)} = ${toHcl(item)}`);
  return `{${entries.join(', ')}}`;
}

export function call(name: string, ...args: Value[]): Ref {
  return ref(`${name}(${args.map(toHcl).join(', ')})`);
}

/** Writes an expression whose interpolated values are quoted: expr`${list}[0] == ${name}`. */
export function expr(source: TemplateStringsArray, ...values: Value[]): Ref {
  return ref(String.raw({ raw: source }, ...values.map(toHcl)));
}

/** Joins text and references. Text alone stays text. */
export function concat(...parts: Text[]): Text {
  if (!parts.some(isRef)) return parts.join('');
  return ref(`"${parts.map((part) => (isRef(part) ? `\${${part.$ref}}` : escapeQuoted(part))).join('')}"`);
}

/** JSON text with sorted keys, left to the engine when the value holds a reference. */
export function jsonText(value: Value): Text {
  return containsRef(value) ? call('jsonencode', value) : stableJson(value);
}

export function stableJson(value: unknown): string {
  return JSON.stringify(value, (_, item) => (isObject(item) ? Object.fromEntries(sortedEntries(item)) : item));
}
