import { join } from 'node:path';
import { compile, render } from '../compile/index.ts';
import { EksmithError } from '../errors.ts';
import { editedSince } from '../migrate/first-apply.ts';
import { LOCK_FILE, writeLock } from '../project/lock-file.ts';
import { OUTPUT_FILE } from '../project/terraform-files.ts';
import { readText, writeText } from '../project/text.ts';
import { MARKS } from '../settle/marks.ts';
import { strandedDns, strandedGroups } from '../spec/first-pods.ts';
import { isEmpty, missingEntries } from '../spec/lock.ts';
import type { Document } from '../terraform/document.ts';
import { type Options, progress } from './host.ts';
import { completeLock } from './pins.ts';
import { awsOf, openProject, type Project } from './project.ts';

export interface SynthOptions extends Options {
  /** Writes nothing, and fails if the output is stale. */
  check?: boolean;
}

export interface Synthesised {
  file: string;
  changed: boolean;
}

/** Writes `eksmith.tf.json` beside the file. It calls AWS only for an entry that the lock lacks. */
export async function synth(options: SynthOptions = {}): Promise<Synthesised> {
  const { file, changed } = await synthesise(await openProject(options), options);
  return { file, changed };
}

export async function synthesise(
  project: Project,
  options: SynthOptions,
): Promise<Synthesised & { document: Document }> {
  const { folder, cluster, lock, root } = project;
  const stale = (name: string): EksmithError =>
    new EksmithError('stale-output', `${name} is out of date. Run \`eksmith synth\`.`);
  const edited = editedSince(lock.migrated ?? {}, cluster);
  if (edited.length > 0) await confirmMigration(project, edited);
  const incomplete = !isEmpty(missingEntries(cluster, lock));
  if (incomplete) {
    if (options.check) throw stale(LOCK_FILE);
    progress(options, `Pinning versions in ${LOCK_FILE}`);
    await completeLock(lock, { cluster, catalogue: (await awsOf(project)).catalogue });
  }
  const document = compile(cluster, lock, root);
  const [file, text] = [join(folder, OUTPUT_FILE), render(document)];
  // Git may have checked the file out with other line ends.
  const changed = (await readText(file, 200))?.replaceAll('\r\n', '\n') !== text;
  if (changed && options.check) throw stale(OUTPUT_FILE);
  if (incomplete || (edited.length > 0 && !options.check)) await writeLock(folder, lock);
  if (changed) {
    await writeText(file, text);
    for (const warning of [...strandedDns(cluster), ...strandedGroups(cluster)]) progress(options, warning);
  }
  return { file, changed, document };
}

/** Plain applies read only the output, so refusing to write it guards them too. */
async function confirmMigration(project: Project, edited: string[]): Promise<void> {
  const groups = await (await awsOf(project)).cloud.groups();
  if (!groups.some(({ key = '', tags }) => project.lock.migrated?.[key] && MARKS.settled in tags)) {
    const remedy = 'Until then nothing would drain its nodes. Revert the edit, apply, and make it again.';
    throw new EksmithError(
      'refused',
      `${edited.join(', ')} can't be edited before the migration has been applied. ${remedy}`,
    );
  }
  delete project.lock.migrated;
}
