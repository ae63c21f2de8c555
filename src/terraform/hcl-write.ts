// Writes Terraform's native syntax for people to read and edit.
import { type Body, isObject, isRef, type Ref, ref, toHcl, type Value } from './expression.ts';
import type { BlockSchema } from './provider-schema.ts';

const LIST_WIDTH = 80;
const KEYWORDS = new Set(['for', 'null', 'true', 'false']);

function indent(text: string): string {
  return text.replace(/(^|\n)(?=[^\n])/g, '$1  ');
}

function braces(text: string): string {
  return text ? `{\n${indent(text)}\n}` : '{}';
}

function setEntries(body: Body): [string, Value][] {
  return Object.entries(body).filter(([, value]) => value !== undefined);
}

/** The signs line up within each run of one-line values. */
function assignments(entries: [string, Value][]): string {
  const runs: { key: string; text: string }[][] = [[]];
  for (const [name, value] of entries) {
    const key = /^[a-z_][\w-]*$/i.test(name) && !KEYWORDS.has(name) ? name : toHcl(name);
    const line = { key, text: hclValue(value) };
    if (line.text.includes('\n')) runs.push([line], []);
    else runs.at(-1)?.push(line);
  }
  return runs
    .flatMap((run) => {
      const width = Math.max(...run.map(({ key }) => key.length));
      return run.map(({ key, text }) => `${key.padEnd(width)} = ${text}`);
    })
    .join('\n');
}

function hclValue(value: Value): string {
  if (Array.isArray(value)) {
    const items = value.map(hclValue);
    const line = `[${items.join(', ')}]`;
    if (line.length <= LIST_WIDTH && !line.includes('\n')) return line;
    return `[\n${indent(items.map((item) => `${item},`).join('\n'))}\n]`;
  }
  return isObject(value) && !isRef(value) ? braces(assignments(setEntries(value as Body))) : toHcl(value);
}

/** `jsonencode` of a value, over several lines. */
export function jsonencode(value: Value): Ref {
  return ref(`jsonencode(${hclValue(value)})`);
}

/** The document in a policy's text, if that is what it holds. */
export function policyDocument(name: string, value: unknown): Body | undefined {
  if (!name.endsWith('policy') || typeof value !== 'string' || !value.trimStart().startsWith('{')) return undefined;
  return JSON.parse(value);
}

/** One block, such as `resource "aws_vpc" "main"`. The schema tells nested blocks from attributes. */
export function hclBlock([kind, ...labels]: [string, ...string[]], body: Body, schema: BlockSchema = {}): string {
  const { depends_on, lifecycle, ...own } = body;
  const nested = schema.block_types ?? {};
  const entries = setEntries(own);
  const blocks = entries.flatMap(([name, value]) =>
    Object.hasOwn(nested, name) && value !== null
      ? [value].flat().map((item) => hclBlock([name], item as Body, nested[name]?.block))
      : [],
  );
  const sections = [
    assignments(entries.filter(([name]) => !Object.hasOwn(nested, name))),
    ...blocks,
    lifecycle && hclBlock(['lifecycle'], lifecycle as Body, LIFECYCLE),
    depends_on && assignments([['depends_on', depends_on]]),
  ];
  return [kind, ...labels.map(toHcl), braces(sections.filter(Boolean).join('\n\n'))].join(' ');
}

const CONDITION = { nesting_mode: 'list', block: {} };
const LIFECYCLE: BlockSchema = { block_types: { precondition: CONDITION, postcondition: CONDITION } };

export function hclFile(comment: string[], blocks: string[]): string {
  return `${[comment.map((line) => `# ${line}`).join('\n'), ...blocks].join('\n\n')}\n`;
}
