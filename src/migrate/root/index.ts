// Edits the user's own Terraform, so that it works without the module. Every other byte stays as it is.
import type { Names, Source } from '../source.ts';
import type { Facts, FileEdits, Translation } from '../types.ts';
import { fixedArgumentNotes, majorVersion, networkReferences } from './arguments.ts';
import { moduleOutputs } from './outputs.ts';
import { References } from './references.ts';
import { setProviderVersion, withoutAwsLock } from './settings.ts';
import { blocksIn, contentsOf, expressionOf, type Located, type RootFiles, readTree, type Tree } from './tree.ts';

export { backendText } from './settings.ts';
export type { RootFiles } from './tree.ts';

/** The module call's own expressions for the cluster's VPC and subnets, where they are valid in the root. */
export async function networkOf(files: RootFiles, source: Source): Promise<Facts['network']> {
  return networkReferences(await readTree(files, source));
}

export async function editRoot(
  files: RootFiles,
  source: Source,
  names: Names,
  translation: Translation,
): Promise<{ edits: FileEdits; notes: string[] }> {
  const tree = await readTree(files, source);
  for (const { draft, item } of [...tree.call.blocks, ...blocksIntoModule(tree)]) {
    draft.splices.push(draft.hcl.removal(item));
  }
  const major = majorVersion(tree.call, source);
  const references = new References(tree, moduleOutputs({ source, names, translation, major }));
  const edits = references.rewrite();
  const notes = [...fixedArgumentNotes(tree), ...references.notes, ...tree.folders.flatMap(setProviderVersion)];
  if (tree.parents.length > 0)
    notes.push(`${tree.call.folder.path} no longer makes a cluster. No other root should call it as it is now.`);

  for (const { path: folder, drafts } of tree.folders) {
    for (const { path, hcl, splices } of drafts.filter((draft) => draft.splices.length > 0)) {
      const text = hcl.edited(splices);
      // A child module's last file stays, as version control would drop an empty folder.
      edits.set(path, text.trim() || (folder !== '.' && drafts.length === 1) ? text : null);
    }
  }
  const lock = files.lockFile && withoutAwsLock(files.lockFile);
  if (lock !== undefined && lock !== files.lockFile) edits.set('.terraform.lock.hcl', lock);
  return { edits, notes };
}

/** The `moved` and `import` blocks whose target is in the module. */
function blocksIntoModule({ parents, call }: Tree): Located[] {
  return [...parents, call].flatMap(({ folder }, depth, calls) => {
    const prefix = calls.slice(depth).reduce((path, { name }) => `${path}module.${name}.`, '');
    const pointsIn = (target: Located): boolean =>
      target.item.name === 'to' && `${expressionOf(target).replace(/\[.*?\]/g, '')}.`.startsWith(prefix);
    return [...blocksIn(folder, 'moved'), ...blocksIn(folder, 'import')].filter((block) =>
      contentsOf([block]).some(pointsIn),
    );
  });
}
