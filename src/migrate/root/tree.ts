// The user's root and its local modules, and the way through them to the module call.
import { posix } from 'node:path';
import { EksmithError } from '../../errors.ts';
import { Hcl, type Item, type Splice } from '../../terraform/hcl-scan.ts';
import type { TerraformFile } from '../../terraform/root.ts';
import { blocksOf } from '../../terraform/root.ts';
import type { Source } from '../source.ts';

export interface RootFiles {
  root: TerraformFile[];
  /** Reads a local module, by its folder from the root's. */
  read(folder: string): Promise<TerraformFile[]>;
  /** The text of .terraform.lock.hcl. */
  lockFile?: string;
}

/** A file in native syntax, with the changes gathered for it. */
export interface Draft {
  path: string;
  hcl: Hcl;
  splices: Splice[];
}

export interface Folder {
  path: string;
  files: TerraformFile[];
  drafts: Draft[];
  /** The local modules that it calls, by the call's name. */
  children: Map<string, Folder>;
  timesCalled: number;
}

export interface Located {
  draft: Draft;
  item: Item;
}

/** One `module.name` of the source's address. */
export interface Call {
  name: string;
  counted: boolean;
  /** Where the call is written. */
  folder: Folder;
  /** Several, where an override file adds to it. The one with `source` is first. */
  blocks: [Located, ...Located[]];
}

export interface Tree {
  folders: Folder[];
  /** The calls of local modules that lead to `call`, from the root down. */
  parents: Call[];
  call: Call;
}

export function isJson({ name }: TerraformFile): boolean {
  return name.endsWith('.json');
}

export function blocksIn({ drafts }: Folder, name: string): Located[] {
  return drafts.flatMap((draft) => draft.hcl.named(name).map((item) => ({ draft, item })));
}

export function contentsOf(blocks: Located[]): Located[] {
  return blocks.flatMap(({ draft, item }) => draft.hcl.items(item).map((inner) => ({ draft, item: inner })));
}

export function argumentOf({ blocks }: Call, name: string): Located | undefined {
  return contentsOf(blocks).findLast(({ item }) => item.name === name);
}

export function expressionOf({ draft, item }: Located): string {
  return draft.hcl.slice(item.inner);
}

export function placeOf({ path, hcl }: Draft, at: number): string {
  return `${path}:${hcl.lineOf(at)}`;
}

export function refuse(message: string): never {
  throw new EksmithError('refused', message);
}

async function load(files: RootFiles, path: string, loaded: Map<string, Folder>): Promise<Folder> {
  const own = path === '.' ? files.root : await files.read(path);
  const drafts = own
    .filter((file) => !isJson(file))
    .map(({ name, text }) => ({ path: posix.join(path, name), hcl: new Hcl(text), splices: [] }));
  const folder: Folder = { path, files: own, drafts, children: new Map(), timesCalled: 0 };
  loaded.set(path, folder);
  for (const calls of own.flatMap(({ body }) => blocksOf([body], 'module'))) {
    for (const name of Object.keys(calls)) {
      const source = blocksOf([calls], name)[0]?.source;
      if (typeof source !== 'string' || !/^\.\.?\//.test(source)) continue;
      const target = posix.join(path, source, '.').replace(/\/$/, '');
      const child = loaded.get(target) ?? (await load(files, target, loaded));
      child.timesCalled++;
      folder.children.set(name, child);
    }
  }
  return folder;
}

function callIn(folder: Folder, name: string, counted: boolean, address: string): Call {
  const json = folder.files.find(
    (file) => isJson(file) && blocksOf([file.body], 'module').some((calls) => name in calls),
  );
  if (json) refuse(`module.${name} is called in ${json.name}, and JSON is not edited. Move the call to a .tf file.`);
  const hasSource = ({ draft, item }: Located): number => draft.hcl.named('source', item).length;
  const [first, ...others] = blocksIn(folder, 'module')
    .filter(({ item }) => item.labels[0] === name)
    .sort((a, b) => hasSource(b) - hasSource(a));
  if (!first) {
    const where = folder.path === '.' ? 'this folder' : folder.path;
    throw new EksmithError(
      'invalid-input',
      `The state has ${address}, but no file in ${where} has a module "${name}" block. Run this in the root that the state belongs to, with the call in place.`,
    );
  }
  const call: Call = { name, counted, folder, blocks: [first, ...others] };
  if (argumentOf(call, 'for_each'))
    refuse(`module.${name} has for_each. Give this cluster a module call of its own, with a moved block, and apply.`);
  const alias = contentsOf(contentsOf(call.blocks).filter(({ item }) => item.name === 'providers')).find(
    (entry) => entry.item.name === 'aws' && expressionOf(entry) !== 'aws',
  );
  if (alias)
    refuse(`module.${name} uses the provider ${expressionOf(alias)}. eksmith uses the root's default aws provider.`);
  return call;
}

function refuseSeveralInstances({ address, state }: Source): void {
  const plain = (module: string): string => `${module.replace(/\[.*?\]/g, '')}.`;
  const other = state.objects.find(
    ({ module }) => plain(module).startsWith(plain(address)) && !`${module}.`.startsWith(`${address}.`),
  );
  if (other)
    refuse(
      `The call of ${address} also makes ${other.module}. Give this cluster a module call of its own, with a moved block, and apply.`,
    );
}

export async function readTree(files: RootFiles, source: Source): Promise<Tree> {
  refuseSeveralInstances(source);
  const loaded = new Map<string, Folder>();
  let folder = await load(files, '.', loaded);
  const steps = [...source.address.matchAll(/module\.([^.[]+)(\[.*?\])?/g)];
  const parents: Call[] = [];
  for (const [position, [, name = '', index]] of steps.entries()) {
    const call = callIn(folder, name, index !== undefined, source.address);
    if (position === steps.length - 1) {
      // A local copy of terraform-aws-eks goes out of use, and is left as it is.
      folder.children.delete(name);
      return { folders: [...reachable(parents[0]?.folder ?? folder)], parents, call };
    }
    parents.push(call);
    folder =
      folder.children.get(name) ??
      refuse(`${source.address} is inside the remote module.${name}, which can't be edited. Use a local copy of it.`);
    if (folder.timesCalled > 1)
      refuse(`${folder.path} is called more than once. Give module.${name} a copy of its own first.`);
    if (blocksIn(folder, 'provider').some(({ item }) => item.labels[0] === 'aws'))
      refuse(`${folder.path} configures its own aws provider. Move that to the root first.`);
  }
  return refuse(`${source.address} is not a module.`);
}

function reachable(folder: Folder, seen = new Set<Folder>()): Set<Folder> {
  if (seen.has(folder)) return seen;
  seen.add(folder);
  for (const child of folder.children.values()) reachable(child, seen);
  return seen;
}
