// Rewrites what reads the module, and defines what it reads instead.
import { posix } from 'node:path';
import { isRef, ref, toHcl, type Value } from '../../terraform/expression.ts';
import type { Item, Span } from '../../terraform/hcl-scan.ts';
import type { FileEdits } from '../types.ts';
import { LOST_FIELDS } from './group-outputs.ts';
import { blocksIn, contentsOf, type Draft, isJson, placeOf, refuse, type Tree } from './tree.ts';

const OUTPUTS_FILE = 'eks-outputs.tf';
const HEADER = '# Values that used to be outputs of terraform-aws-eks. This file is yours to edit.\n';
const GROUP_MAPS = ['eks_managed_node_groups', 'self_managed_node_groups', 'node_groups'];
const INSTANCE = String.raw`(?<instance>\s*\[[^[\]]*\]|\.\*|\.0)`;
const OUTPUT = String.raw`(?:\s*\.\s*(?<output>[a-zA-Z_][\w-]*)|\[(?<quoted>"[^"{]*")\])`;

function within(spans: Span[], at: number): boolean {
  return spans.some(({ start, end }) => start <= at && at < end);
}

export class References {
  readonly notes = new Set<string>();
  readonly #tree: Tree;
  readonly #outputs: Map<string, Value>;
  readonly #taken: Set<string>;
  readonly #defined = new Map<string, { name: string; value: Value }>();
  readonly #problems: string[] = [];

  constructor(tree: Tree, outputs: Map<string, Value>) {
    this.#tree = tree;
    this.#outputs = outputs;
    const folders = [...tree.parents, tree.call].map(({ folder }) => folder);
    this.#taken = new Set([
      ...folders.flatMap((folder) => contentsOf(blocksIn(folder, 'locals'))).map(({ item }) => item.name),
      ...folders.slice(1).flatMap((folder) => blocksIn(folder, 'variable').flatMap(({ item }) => item.labels)),
    ]);
  }

  /** Call this once the blocks that go have been spliced out. Returns the new files. */
  rewrite(): FileEdits {
    const { name, counted, folder } = this.#tree.call;
    const module = String.raw`(?<![\w-]|[^.]\.)module\s*\.\s*${name}(?![\w-])`;
    const inJson = new RegExp(String.raw`(?:[$%]\{[^}]*|")${module}`);
    for (const file of folder.files.filter((it) => isJson(it) && inJson.test(it.text))) {
      this.#problems.push(`${file.name} reads module.${name}, and JSON is not edited. Move that to a .tf file.`);
    }
    const pattern = new RegExp(`${module}${counted ? `${INSTANCE}?` : ''}${OUTPUT}?`, 'g');
    for (const draft of folder.drafts) {
      for (const block of draft.hcl.items()) {
        if (!within(draft.splices, block.start)) this.#rewriteBlock(draft, block, pattern);
      }
    }
    if (this.#problems.length > 0) refuse(this.#problems.join('\n'));
    return this.#definitions();
  }

  #rewriteBlock(draft: Draft, block: Item, pattern: RegExp): void {
    const { hcl } = draft;
    const items = hcl.items(block);
    const isAddress = ({ name }: Item): boolean =>
      ['moved', 'import', 'removed'].includes(block.name) && ['from', 'to'].includes(name);
    const ordering = [...items, ...hcl.named('data', block).flatMap((data) => hcl.items(data))].filter(
      ({ name }) => name === 'depends_on',
    );
    const code = hcl.codeIn(block);
    for (const { 0: whole, index, groups = {} } of code.matchAll(pattern)) {
      const start = block.start + index;
      const end = start + whole.length;
      if (within(items.filter(isAddress), start)) continue;
      const place = placeOf(draft, start);
      const output = groups.quoted ? hcl.text.slice(end - groups.quoted.length, end - 2) : groups.output;
      let text: string;
      if (within(ordering, start)) text = this.#dependency(output);
      else if (output) text = this.#read(output, groups.instance, place, hcl.code.charAt(end));
      else text = this.#whole(place) + (groups.instance ?? '');
      const lost = GROUP_MAPS.includes(output ?? '') && new RegExp(`\\.(${LOST_FIELDS.join('|')})\\b`).exec(code);
      if (lost) this.#problems.push(this.#unsupplied(place, `${output}[...].${lost[1]}`));
      draft.splices.push({ start, end, text });
    }
  }

  #unsupplied(place: string, output: string): string {
    return `${place} reads module.${this.#tree.call.name}.${output}, which nothing can supply once the module is gone. Replace it with its value or a data source, or remove it.`;
  }

  #read(output: string, instance: string | undefined, place: string, next: string): string {
    if (!this.#outputs.has(output)) this.#problems.push(this.#unsupplied(place, output));
    if (GROUP_MAPS.includes(output))
      this.notes.add(`${place} reads ${output}, which keeps each group's ids, names and role, but not its settings.`);
    const value = this.#supply(output, this.#outputs.get(output));
    if (!instance?.includes('*')) return value;
    // After `[*]`, further steps apply to each element. After `.*`, an index applies to the list.
    return next === '.' || (next === '[' && instance !== '.*') ? `[${value}][*]` : `[${value}]`;
  }

  #whole(place: string): string {
    const { name, counted } = this.#tree.call;
    this.notes.add(`${place} takes module.${name} as a whole. It now has the outputs that ${OUTPUTS_FILE} lists.`);
    const outputs = Object.fromEntries(this.#outputs);
    return this.#supply('module', counted ? [outputs] : outputs);
  }

  /** `depends_on` takes a whole local or variable, and no attribute of one. */
  #dependency(output?: string): string {
    if (output && this.#outputs.has(output))
      return this.#supply(output, this.#outputs.get(output)).split('.', 2).join('.');
    return this.#supply('cluster_and_groups', [ref('local.eksmith'), ref('local.eksmith_groups')]);
  }

  #supply(output: string, value: Value): string {
    const nested = this.#tree.parents.length > 0;
    if (!nested && isRef(value) && /^local\.eksmith\.\w+$/.test(value.$ref)) return value.$ref;
    let name = this.#defined.get(output)?.name;
    if (!name) {
      name = `eks_${output}`;
      for (let count = 2; this.#taken.has(name); count++) name = `eks_${output}_${count}`;
      this.#defined.set(output, { name, value });
    }
    return `${nested ? 'var' : 'local'}.${name}`;
  }

  /** Each value goes down as a variable of its own, so that a provider that reads one doesn't wait for the groups. */
  #definitions(): FileEdits {
    const edits: FileEdits = new Map();
    const defined = [...this.#defined.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
    if (defined.length === 0) return edits;
    const width = Math.max(...defined.map(({ name }) => name.length));
    const locals = defined.map(({ name, value }) => `  ${name.padEnd(width)} = ${toHcl(value)}\n`).join('');
    const variables = defined.map(({ name }) => `\nvariable "${name}" {\n  type = any\n}\n`).join('');
    const { parents, call } = this.#tree;
    for (const { folder } of [...parents, call]) {
      const path = posix.join(folder.path, OUTPUTS_FILE);
      if (folder.files.some(({ name }) => name === OUTPUTS_FILE)) refuse(`${path} exists already. Rename it first.`);
      edits.set(path, HEADER + (folder.path === '.' ? `\nlocals {\n${locals}}\n` : variables));
    }
    for (const { folder, blocks } of parents) {
      const [{ draft, item }] = blocks;
      const scope = folder.path === '.' ? 'local' : 'var';
      const lines = defined.map(({ name }) => `${name.padEnd(width)} = ${scope}.${name}`);
      draft.splices.push(...draft.hcl.addition(item, lines));
    }
    return edits;
  }
}
