// Reads YAML, and so JSON, keeping each key's line and the text of whatever the schema wants as text.
import {
  CST,
  isAlias,
  isMap,
  isScalar,
  isSeq,
  Lexer,
  LineCounter,
  type ParsedNode,
  parseAllDocuments,
  type Scalar,
  type YAMLMap,
} from 'yaml';
import * as z from 'zod';
import { formatPath, InvalidFileError, type LocatedProblem, type Path } from '../spec/problems.ts';
import { clusterSchema } from '../spec/schema.ts';
import { alternatives, childSchemas } from '../spec/schema-walk.ts';
import { isObject } from '../terraform/expression.ts';
import type { Layer } from './layer.ts';

export const MAX_VALUES = 200_000;
export const MAX_MEGABYTES = 5;
const MAX_DEPTH = 40;

const TOO_LARGE = {
  message: `The file expands to more than ${MAX_VALUES} values, ${MAX_MEGABYTES} MB or ${MAX_DEPTH} levels`,
  remedy: 'Make it smaller. Keys count as values, and an alias counts each time.',
};

/** Slips that the parser's own message doesn't name, by the look of the line. */
const SLIPS: [line: RegExp, remedy: string][] = [
  [/^\s*\/[/*]/, 'Remove this comment. JSON has none, and in YAML one starts with #.'],
  [/^\s*```/, 'Remove the ``` lines, which are Markdown.'],
  [/\u00a0/, 'This line has a no-break space (U+00A0). Type a plain space in its place.'],
];

const VALUE_TOKENS = new Set<CST.TokenType | null>([
  'scalar',
  'single-quoted-scalar',
  'double-quoted-scalar',
  'alias',
  'flow-map-start',
  'flow-seq-start',
]);

type Schemas = z.core.$ZodType[];

function syntaxRemedy(code: string, line: string): string {
  if (code === 'TAB_AS_INDENT') return 'Indent with spaces, not with a tab.';
  return (
    SLIPS.find(([look]) => look.test(line))?.[1] ?? 'Fix the syntax here. Text with : # ! or * in it needs quotes.'
  );
}

/** Splitting text into tokens is many times quicker than parsing it, and can stop at the limit. */
function hasTooManyValues(text: string): boolean {
  if (text.length <= MAX_VALUES) return false;
  let values = 0;
  for (const token of new Lexer().lex(text)) {
    if (VALUE_TOKENS.has(CST.tokenType(token)) && ++values > MAX_VALUES) return true;
  }
  return false;
}

export function readYaml(file: string, saved: string): Layer {
  // YAML counts a lone CR as a line break, and the parser doesn't.
  const text = saved.replace(/\r(?!\n)/g, '\n');
  if (hasTooManyValues(text)) throw new InvalidFileError([{ file, line: 1, path: '', ...TOO_LARGE }]);
  const lines = new LineCounter();
  const fail = (offset: number, message: string, remedy: string): InvalidFileError =>
    new InvalidFileError([{ file, line: lines.linePos(offset).line, path: '', message, remedy }]);
  const documents = parseAllDocuments(text, {
    lineCounter: lines,
    prettyErrors: false,
    uniqueKeys: false,
    schema: 'core',
  });
  // One slip confuses the parser for the rest of the file, so only the first is reported.
  const [error] = documents.flatMap(({ errors, warnings }) => [...errors, ...warnings]);
  if (error) {
    const line = text.split('\n')[lines.linePos(error.pos[0]).line - 1] ?? '';
    throw fail(error.pos[0], error.message, syntaxRemedy(error.code, line));
  }
  const [first, second] = documents.filter(({ contents }) => !isScalar(contents) || contents.source !== '');
  if (second) {
    throw fail(
      second.range[0],
      'A second document starts here',
      'Keep one cluster in a file, and share settings with extends.',
    );
  }
  return new YamlLayer(file, lines, first?.contents ?? null);
}

class YamlLayer implements Layer {
  readonly file: string;
  readonly data: unknown;
  readonly problems: LocatedProblem[] = [];
  private readonly lines: LineCounter;
  private readonly offsets = new WeakMap<object, Map<string | number, number>>();
  private readonly anchors = new Map<string, ParsedNode>();
  private readonly targets = new Map<ParsedNode, ParsedNode | undefined>();
  private values = 0;
  private characters = 0;
  private aliasDepth = 0;

  constructor(file: string, lines: LineCounter, root: ParsedNode | null) {
    this.file = file;
    this.lines = lines;
    this.data = root && this.read(root, [], alternatives(clusterSchema));
  }

  find(path: Path): { line: number; depth: number } {
    let [value, offset, depth] = [this.data, 0, 0];
    for (const key of path) {
      const at = this.offsets.get(value as object)?.get(key);
      if (at === undefined) break;
      [value, offset, depth] = [(value as Record<string, unknown>)[key], at, depth + 1];
    }
    return { line: this.lines.linePos(offset).line || 1, depth };
  }

  private problem(node: ParsedNode, path: Path, message: string, remedy: string): LocatedProblem {
    return { file: this.file, line: this.lines.linePos(node.range[0]).line, path: formatPath(path), message, remedy };
  }

  private count(node: ParsedNode, path: Path): void {
    this.characters += (isScalar(node) ? node.source.length : 0) + String(path.at(-1) ?? '').length;
    const tooLarge = ++this.values > MAX_VALUES || this.characters > MAX_MEGABYTES * 2 ** 20;
    if (tooLarge || path.length + this.aliasDepth > MAX_DEPTH) {
      throw new InvalidFileError([this.problem(node, [], TOO_LARGE.message, TOO_LARGE.remedy)]);
    }
  }

  private read(node: ParsedNode | null, path: Path, schemas: Schemas): unknown {
    if (!node) return emptyValue(schemas, '');
    this.count(node, path);
    if (node.anchor && this.aliasDepth === 0) this.anchors.set(node.anchor, node);
    if (isAlias(node)) {
      if (!this.targets.has(node)) this.targets.set(node, this.anchors.get(node.source));
      const target = this.targets.get(node);
      if (!target) {
        throw new InvalidFileError([
          this.problem(
            node,
            path,
            `*${node.source} has no anchor`,
            `Define &${node.source} above it, or put the text in quotes.`,
          ),
        ]);
      }
      this.aliasDepth++;
      const value = this.read(target, path, schemas);
      this.aliasDepth--;
      return value;
    }
    if (isMap(node)) return this.readMap(node, path, schemas);
    if (!isSeq(node)) return scalarValue(node, schemas);
    const items = node.items.map((item, index) => this.read(item, [...path, index], childSchemas(schemas, index)));
    this.offsets.set(items, new Map(node.items.map((item, index) => [index, item.range[0]])));
    return items;
  }

  /** In YAML's free maps, such as labels, `null` is text like `true`. In a field, or in JSON, it means no value. */
  private meansNull(node: ParsedNode | null, value: unknown, parents: Schemas): boolean {
    if (!isScalar(node) || node.value !== null || !node.source || value !== node.source) return false;
    return /\.json$/i.test(this.file) || !parents.some((schema) => schema instanceof z.ZodRecord);
  }

  private readMap(node: YAMLMap.Parsed, path: Path, schemas: Schemas): Record<string, unknown> {
    const own = new Map<string, [value: unknown, offset: number]>();
    const inherited: typeof own = new Map();
    for (const { key, value } of node.items) {
      const name = isScalar(key) ? key.source : String(this.read(key, path, [z.string()]));
      if (name === '<<' && isScalar(key) && key.type === 'PLAIN') {
        const merged = isSeq(value) ? value.items : [value];
        for (const source of merged.map((item) => this.read(item, path, schemas))) {
          if (!isObject(source))
            throw new InvalidFileError([this.problem(key, path, '<< merges only maps', 'Point it at a map.')]);
          for (const [field, item] of Object.entries(source)) {
            if (!inherited.has(field)) inherited.set(field, [item, this.offsets.get(source)?.get(field) ?? 0]);
          }
        }
        continue;
      }
      // The schema would drop this key without a word.
      if (name === '__proto__')
        this.problems.push(this.problem(key, [...path, name], 'is reserved', 'Choose another key.'));
      const first = own.get(name);
      if (first && this.aliasDepth === 0) {
        const remedy = `Keep this one or the one on line ${this.lines.linePos(first[1]).line}.`;
        this.problems.push(this.problem(key, [...path, name], 'is a duplicate key', remedy));
      }
      const written = this.read(value, [...path, name], childSchemas(schemas, name));
      const item = this.meansNull(value, written, schemas) ? null : written;
      // Keys that start with x- are a place for anchors, as in Compose files.
      if (path.length > 0 || !name.startsWith('x-')) own.set(name, [item, key.range[0]]);
    }
    const entries = [...new Map([...inherited, ...own])];
    const map = Object.fromEntries(entries.map(([name, [item]]) => [name, item]));
    this.offsets.set(map, new Map(entries.map(([name, [, offset]]) => [name, offset])));
    return map;
  }
}

/** `1.30`, `0042` and `true` keep their text wherever text is wanted and their own type isn't. */
function scalarValue({ value, source }: Scalar.Parsed, schemas: Schemas): unknown {
  if (value === null) return emptyValue(schemas, source);
  const types = schemas.map((schema) => schema._zod.def.type as string);
  return types.includes('string') && !types.includes(typeof value) ? source : value;
}

/** A key with nothing after it is empty text or an empty map. An explicit null in an override stays null. */
function emptyValue(schemas: Schemas, source: string): unknown {
  if (schemas.some((schema) => schema instanceof z.ZodNull)) return null;
  if (schemas.some((schema) => schema instanceof z.ZodString)) return source;
  return schemas.length === 1 && ['object', 'record'].includes(schemas[0]?._zod.def.type ?? '') ? {} : null;
}
