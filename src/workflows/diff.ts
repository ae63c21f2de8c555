import { realpath } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';
import { EksmithError } from '../errors.ts';
import { type Description, diffClusters } from '../impact/diff.ts';
import type { Report } from '../impact/report.ts';
import { findFile, findInAnyFormat, loadCluster } from '../project/load.ts';
import { readLock } from '../project/lock-file.ts';
import { openRevision } from '../project/revision.ts';
import { disk, type Source } from '../project/source.ts';
import type { Options } from './host.ts';

export interface DiffOptions extends Pick<Options, 'config'> {
  /** The earlier file, or its folder. */
  from?: string;
  /** The git revision that has the earlier file. Default, without `from`: HEAD. */
  base?: string;
}

async function describe(file: string, source: Source): Promise<Description> {
  return { cluster: await loadCluster(file, undefined, source), lock: await readLock(dirname(file), source) };
}

/** Says what an edit of the file does to nodes. It needs no engine and no AWS, and writes nothing. */
export async function diff({ config, from, base }: DiffOptions = {}): Promise<Report> {
  if (from !== undefined && base !== undefined)
    throw new EksmithError('invalid-input', 'Give either --from or --base, not both.');
  // An unset shell variable would otherwise compare this folder with itself.
  if (from === '') throw new EksmithError('invalid-input', '--from is empty. Give a file or a folder.');
  const file = findFile(config);
  const after = await describe(file, disk);
  if (from !== undefined) return diffClusters(await describe(findFile(from), disk), after);

  const folder = await realpath(dirname(file));
  const path = join(folder, basename(file));
  const revision = openRevision(folder, base ?? 'HEAD');
  const former = await findInAnyFormat(path, revision);
  if (former) return diffClusters(await describe(former, revision), after);
  const report = diffClusters(undefined, after);
  return { ...report, notes: [`There is no ${revision.name(path)}, so everything counts as new.`, ...report.notes] };
}
