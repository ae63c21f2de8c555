// Edits several files as one change, which can be taken back.
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { EksmithError } from '../errors.ts';
import type { FileEdits } from '../migrate/types.ts';
import { isMissing, readText } from './text.ts';

export const UNDO_FILE = '.eksmith-undo/files.json';

/** Each file's former bytes in base64, or null if it wasn't there. */
type Originals = Record<string, string | null>;

async function put(folder: string, path: string, content: string | Buffer | null): Promise<void> {
  await (content === null ? rm(join(folder, path), { force: true }) : writeFile(join(folder, path), content));
}

async function bytesOf(file: string): Promise<string | null> {
  return readFile(file, 'base64').catch((error: unknown) => {
    if (isMissing(error)) return null;
    throw error;
  });
}

/** The originals are saved before any edit, so even a killed run can be undone. If `prove` fails, they come back. */
export async function withEdits<Result>(
  folder: string,
  edits: FileEdits,
  prove: () => Promise<Result>,
): Promise<Result> {
  const originals: Originals = {};
  for (const path of [...edits.keys(), '.terraform.lock.hcl']) originals[path] = await bytesOf(join(folder, path));
  const earlier = await bytesOf(join(folder, UNDO_FILE));
  await mkdir(dirname(join(folder, UNDO_FILE)), { recursive: true });
  await put(folder, UNDO_FILE, JSON.stringify(originals, null, 2));
  try {
    for (const [path, text] of edits) await put(folder, path, text);
    return await prove();
  } catch (error) {
    await undoEdits(folder);
    if (earlier) {
      await mkdir(dirname(join(folder, UNDO_FILE)));
      await put(folder, UNDO_FILE, Buffer.from(earlier, 'base64'));
    }
    throw error;
  }
}

/** Returns the paths that it restored or removed. */
export async function undoEdits(folder: string): Promise<string[]> {
  const text = await readText(join(folder, UNDO_FILE), 500);
  if (!text) throw new EksmithError('invalid-input', `There is nothing to undo: ${UNDO_FILE} is not here.`);
  const originals: Originals = JSON.parse(text);
  for (const [path, bytes] of Object.entries(originals))
    await put(folder, path, bytes === null ? null : Buffer.from(bytes, 'base64'));
  await rm(dirname(join(folder, UNDO_FILE)), { recursive: true });
  return Object.keys(originals);
}
