import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { EksmithError, messageOf } from '../errors.ts';
import type { TerraformFile } from '../terraform/root.ts';
import { readText } from './text.ts';

export const OUTPUT_FILE = 'eksmith.tf.json';

/** The user's own Terraform files in a folder. */
export async function readTerraformFiles(folder: string): Promise<TerraformFile[]> {
  const names = (await readdir(folder)).filter(
    (name) => /^[^.].*\.(tf|tofu)(\.json)?$/.test(name) && name !== OUTPUT_FILE,
  );
  const files: TerraformFile[] = [];
  for (const name of names.sort()) {
    const text = (await readText(join(folder, name), 50)) ?? '';
    try {
      const body = name.endsWith('.json')
        ? JSON.parse(text)
        : await (await import('@cdktn/hcl2json')).parse(name, text);
      files.push({ name, text, body });
    } catch (cause) {
      throw new EksmithError('invalid-input', `Can't read ${name}: ${messageOf(cause)}`, { cause });
    }
  }
  return files;
}
