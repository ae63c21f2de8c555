// The `terraform` and `provider` blocks of the user's files.

import { PROVIDER_VERSION } from '../../compile/settings.ts';
import { isObject } from '../../terraform/expression.ts';
import { Hcl } from '../../terraform/hcl-scan.ts';
import type { TerraformFile } from '../../terraform/root.ts';
import { blocksOf } from '../../terraform/root.ts';
import { blocksIn, contentsOf, expressionOf, type Folder, isJson, type Located, placeOf, refuse } from './tree.ts';

const CONSTRAINT = `"${PROVIDER_VERSION}"`;
const STATE_BLOCKS = ['backend', 'cloud', 'encryption'];

/** Such as ">= 4.0", which admits our version already. */
function isLowerBound(constraint: string): boolean {
  return /^"?\s*>=?\s*[\d.]+\s*"?$/.test(constraint);
}

/** Sets the aws provider's version. A child module, which other roots may share, is changed only if it must be. */
export function setProviderVersion(folder: Folder): string[] {
  refuseJsonConstraint(folder);
  const isRoot = folder.path === '.';
  const lists = contentsOf(blocksIn(folder, 'terraform')).filter(({ item }) => item.name === 'required_providers');
  const entries = contentsOf(lists).filter(({ item }) => item.name === 'aws');
  const providers = blocksIn(folder, 'provider').filter(({ item }) => item.labels[0] === 'aws');
  const isText = (entry: Located): boolean => expressionOf(entry).startsWith('"');
  const objects = entries.filter((entry) => !isText(entry));
  const stated = contentsOf([...objects, ...providers]).filter(({ item }) => item.name === 'version');
  const changed = [...entries.filter(isText), ...stated].filter(
    (entry) => expressionOf(entry) !== CONSTRAINT && (isRoot || !isLowerBound(expressionOf(entry))),
  );
  for (const { draft, item } of changed) draft.splices.push({ ...item.inner, text: CONSTRAINT });
  if (!isRoot) {
    return changed.map(
      ({ draft, item }) =>
        `${placeOf(draft, item.start)} now asks for aws provider ${PROVIDER_VERSION}. So will any other root that calls this module.`,
    );
  }
  for (const { draft, item } of objects) {
    if (draft.hcl.named('version', item).length > 0) continue;
    const at = item.inner.start + 1;
    const opening = draft.hcl.codeIn(item.inner).includes('\n')
      ? draft.hcl.addition({ ...item, inner: { start: at, end: item.inner.end - 1 } }, [`version = ${CONSTRAINT}`])
      : [{ start: at, end: at, text: ` version = ${CONSTRAINT},` }];
    draft.splices.push(...opening);
  }
  const [list] = lists;
  if (list && entries.length === 0) {
    const lines = ['aws = {', '  source  = "hashicorp/aws"', `  version = ${CONSTRAINT}`, '}'];
    list.draft.splices.push(...list.draft.hcl.addition(list.item, lines));
  }
  return [];
}

function refuseJsonConstraint({ files, path }: Folder): void {
  for (const { name, body } of files.filter(isJson)) {
    const entries = blocksOf(blocksOf([body], 'terraform'), 'required_providers').map(({ aws }) => aws);
    const stale = [...entries, ...blocksOf(blocksOf([body], 'provider'), 'aws')]
      .map((entry) => (isObject(entry) ? entry.version : entry))
      .some((version) => typeof version === 'string' && version !== PROVIDER_VERSION && !isLowerBound(version));
    if (stale) refuse(`JSON is not edited. Set the aws provider's version in ${path}/${name} to ${CONSTRAINT}.`);
  }
}

/** The lock file less its aws provider, which `init` then chooses anew. */
export function withoutAwsLock(text: string): string {
  const hcl = new Hcl(text);
  const entries = hcl.named('provider').filter(({ labels }) => labels[0]?.endsWith('/hashicorp/aws'));
  return hcl.edited(entries.map((entry) => hcl.removal(entry)));
}

/** A `terraform` block with only what reading the state takes. Undefined for plain local state. */
export function backendText(files: TerraformFile[]): string | undefined {
  const isOverride = ({ name }: TerraformFile): number => Number(/(^|_)override\.(tf|tofu)/.test(name));
  const blocks = new Map<string, string>();
  for (const file of [...files].sort((a, b) => isOverride(a) - isOverride(b))) {
    if (isJson(file)) {
      if (blocksOf([file.body], 'terraform').some((block) => STATE_BLOCKS.some((name) => block[name])))
        refuse(`The backend is set in ${file.name}. Move it to a .tf file, or give the state with --state.`);
      continue;
    }
    const hcl = new Hcl(file.text);
    for (const item of hcl.named('terraform').flatMap((block) => hcl.items(block))) {
      // An override file's backend replaces a cloud block too, and the reverse.
      if (STATE_BLOCKS.includes(item.name)) blocks.set(item.name === 'cloud' ? 'backend' : item.name, hcl.slice(item));
    }
  }
  if (blocks.size === 0) return undefined;
  return `terraform {\n${[...blocks.values()].map((block) => `  ${block}\n`).join('')}}\n`;
}
