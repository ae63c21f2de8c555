// Turns zod's issues into problems that say what to write instead.
import { distance } from 'fastest-levenshtein';
import * as z from 'zod';
import { isObject, isRef } from '../terraform/expression.ts';
import { valueAt } from './merge.ts';
import type { Path, Problem } from './problems.ts';
import { clusterSchema } from './schema.ts';
import { schemasAt } from './schema-walk.ts';

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'a map',
  record: 'a map',
};

/** What people who know other tools are likely to write. */
const SYNONYMS: Record<string, string> = {
  minsize: 'size',
  maxsize: 'size',
  desiredsize: 'size',
  desiredcapacity: 'size',
  disksize: 'disk',
  volumesize: 'disk',
  spot: 'capacity',
  capacitytype: 'capacity',
  amitype: 'image',
  amifamily: 'image',
  userdata: 'bootScript',
  managednodegroups: 'nodeGroups',
  kubernetesversion: 'version',
};

function closestWord(word: string, choices: readonly string[]): string | undefined {
  const plain = (text: string): string => text.toLowerCase().replace(/[-_ ]/g, '');
  const synonym = choices.find((choice) => choice === SYNONYMS[plain(word)]);
  const near = choices
    .map((choice) => ({ choice, edits: distance(plain(word), plain(choice)) }))
    .filter(({ edits }) => edits <= Math.max(2, word.length / 3))
    .sort((a, b) => a.edits - b.edits);
  return synonym ?? near[0]?.choice;
}

function suggest(word: string, choices: readonly string[]): string {
  const closest = closestWord(word, choices);
  return closest ? `Did you mean ${closest}?` : `Use one of: ${choices.join(', ')}.`;
}

function shown(value: unknown): string {
  if (Array.isArray(value)) return 'this list';
  if (isObject(value)) return 'this map';
  const text = typeof value === 'string' ? JSON.stringify(value) : String(value);
  return text.length > 60 ? `${text.slice(0, 57)}...` : text;
}

function groupsAsMap(groups: unknown[]): string {
  const entries = groups.slice(0, 3).map((group, index) => {
    const { name = `group-${index + 1}`, ...fields } = isObject(group) ? group : { name: group };
    return `  ${String(name)}: ${JSON.stringify(fields)}`;
  });
  return ["Write a map, in which each key is a group's identity:", 'nodeGroups:', ...entries].join('\n');
}

function takesNoRef(path: Path): Problem {
  return {
    path,
    message: 'takes no $ref',
    remedy: 'Write the value out. The reference lists the fields that take one.',
  };
}

function wrongType(path: Path, value: unknown, expected: string[]): Problem {
  const kinds = [...new Set(expected.filter((type) => type !== 'null').map((type) => KINDS[type] ?? type))].join(
    ', or ',
  );
  if (value === undefined) return { path, message: 'is missing', remedy: `Add ${path.at(-1)}, as ${kinds}.` };
  if (isRef(value)) return takesNoRef(path);
  if (path.join() === 'nodeGroups' && Array.isArray(value))
    return { path, message: 'is a list', remedy: groupsAsMap(value) };
  const quote = expected.includes('string') && typeof value !== 'object';
  return { path, message: `${shown(value)} is not ${kinds}`, remedy: quote ? 'Put it in quotes.' : `Write ${kinds}.` };
}

function explainUnion(options: z.core.$ZodIssue[][], path: Path, data: unknown): Problem[] {
  const value = valueAt(data, path);
  // A fraction has the right type for a whole number, and only the wrong value.
  const mismatch = ([first]: z.core.$ZodIssue[]): boolean =>
    first?.code === 'invalid_type' && first.path.length === 0 && first.expected !== 'int';
  const wantsRef = (issues: z.core.$ZodIssue[]): boolean => issues.some(({ path }) => path[0] === '$ref');
  const candidates = options.filter((issues) => !mismatch(issues));
  const meant = candidates.find((issues) => wantsRef(issues) === (isObject(value) && '$ref' in value));
  if (meant) return meant.flatMap((issue) => explainIssue(issue, data, path));
  const types = schemasAt(clusterSchema, path).flatMap((schema) =>
    schema instanceof z.ZodObject && '$ref' in schema.shape ? ['{ $ref: ... }'] : [schema._zod.def.type],
  );
  return [wrongType(path, value, types)];
}

export function explainIssue(issue: z.core.$ZodIssue, data: unknown, parent: Path = []): Problem[] {
  const path = [...parent, ...(issue.path as Path)];
  const value = valueAt(data, path);
  switch (issue.code) {
    case 'unrecognized_keys': {
      if (isRef(value)) return [takesNoRef(path)];
      const known = schemasAt(clusterSchema, path).flatMap((schema) =>
        schema instanceof z.ZodObject ? Object.keys(schema.shape) : [],
      );
      return issue.keys.map((key) => ({
        path: [...path, key],
        message: 'is not a known key',
        remedy: suggest(key, known),
      }));
    }
    case 'invalid_type':
      return [wrongType(path, value, [issue.expected])];
    case 'invalid_value':
      if (isRef(value)) return [takesNoRef(path)];
      return [
        {
          path,
          message: value === undefined ? 'is missing' : `${shown(value)} is not one of the choices`,
          remedy: suggest(String(value), issue.values.map(String)),
        },
      ];
    case 'invalid_union':
      return explainUnion(issue.errors, path, data);
    case 'invalid_key':
      if (path.at(-1) === '$ref') return [takesNoRef(path.slice(0, -1))];
      return [{ path, message: 'is not a valid key', remedy: issue.issues[0]?.message ?? issue.message }];
    default:
      return [{ path, message: `${shown(value)} is not valid here`, remedy: issue.message }];
  }
}
