import { join } from 'node:path';
import * as z from 'zod';
import { EksmithError, messageOf } from '../errors.ts';
import { emptyLock, type Lock, lockSchema } from '../spec/lock.ts';
import { stableJson } from '../terraform/expression.ts';
import { disk, type Source } from './source.ts';
import { writeText } from './text.ts';

export const LOCK_FILE = 'eksmith.lock.json';

export async function readLock(folder: string, source: Source = disk): Promise<Lock> {
  const file = join(folder, LOCK_FILE);
  const text = await source.read(file, 5);
  if (text === undefined) return emptyLock();
  try {
    const data = JSON.parse(text);
    if (data?.format > 1) throw new Error('a newer eksmith wrote it, so upgrade eksmith');
    return lockSchema.parse(data);
  } catch (cause) {
    const reason = cause instanceof z.ZodError ? z.prettifyError(cause) : messageOf(cause);
    const remedy = 'Restore it from version control. A lock made afresh takes the newest images, which rolls nodes.';
    throw new EksmithError('invalid-input', `Can't read ${source.name(file)}: ${reason}\n${remedy}`, { cause });
  }
}

export function lockText(lock: Lock): string {
  return `${JSON.stringify(JSON.parse(stableJson(lock)), null, 2)}\n`;
}

export async function writeLock(folder: string, lock: Lock): Promise<void> {
  await writeText(join(folder, LOCK_FILE), lockText(lock));
}
