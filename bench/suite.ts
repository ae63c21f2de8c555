import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Row } from './table.ts';

export interface Settings {
  /** The suite's own folder. */
  folder: string;
  runs: number;
  /** A Terraform root to compare plans with. */
  peer?: string;
}

/** The sandbox's variables are in `process.env` when a suite runs. */
export type Suite = (settings: Settings) => Promise<Row[]>;

export function progress(message: string): void {
  console.error(`${process.uptime().toFixed(0).padStart(4)} s  ${message}`);
}

export async function writeFiles(folder: string, files: Record<string, string>): Promise<string> {
  await mkdir(folder, { recursive: true });
  for (const [name, text] of Object.entries(files)) await writeFile(join(folder, name), text);
  return folder;
}
