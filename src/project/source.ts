import { relative } from 'node:path';
import { readText } from './text.ts';

/** Where a description is read from: the disk, or a git revision. Paths are absolute. */
export interface Source {
  /** What messages call a file. */
  name(path: string): string;
  /** Undefined if there is no such file. */
  read(path: string, maxMegabytes: number): Promise<string | undefined>;
  /** Reads what a TypeScript file imports by a relative path. Without it, imports come from the disk. */
  readImport?(path: string): string | undefined;
}

export const disk: Source = {
  name: (path) => relative('.', path),
  read: readText,
};
