import { readFile, rename, stat, writeFile } from 'node:fs/promises';
import { EksmithError, messageOf } from '../errors.ts';

export function isMissing(error: unknown): boolean {
  return (error as NodeJS.ErrnoException).code === 'ENOENT';
}

export function decodeText(bytes: Uint8Array, file: string): string {
  try {
    return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
  } catch (cause) {
    throw new EksmithError('invalid-input', `${file} is not UTF-8 text. Save it as UTF-8.`, { cause });
  }
}

/** A file's text, or undefined if there is no such file. */
export async function readText(file: string, maxMegabytes: number): Promise<string | undefined> {
  try {
    if ((await stat(file)).size > maxMegabytes * 2 ** 20) {
      throw new EksmithError('invalid-input', `${file} is larger than the limit of ${maxMegabytes} MB.`);
    }
    return decodeText(await readFile(file), file);
  } catch (error) {
    if (isMissing(error)) return undefined;
    if (error instanceof EksmithError) throw error;
    throw new EksmithError('invalid-input', `Can't read ${file}: ${messageOf(error)}`, { cause: error });
  }
}

/** Writes a file whole or not at all. */
export async function writeText(file: string, text: string): Promise<void> {
  const draft = `${file}.${process.pid}.tmp`;
  await writeFile(draft, text);
  await rename(draft, file);
}
