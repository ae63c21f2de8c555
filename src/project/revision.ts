// Reads files as a git revision has them. Calls block, since a TypeScript file's `require` can't wait.
import { spawnSync } from 'node:child_process';
import { isAbsolute, relative, sep } from 'node:path';
import { EksmithError } from '../errors.ts';
import type { Source } from './source.ts';
import { decodeText, isMissing } from './text.ts';
import { MAX_MEGABYTES } from './yaml-layer.ts';

const HEADER_BYTES = 128;

function invalid(message: string): EksmithError {
  return new EksmithError('invalid-input', message);
}

/** The repository's root, and the id of the revision's commit. */
function locate(folder: string, revision: string): { root: string; commit: string } {
  if (/^(-|\^|$)/.test(revision)) throw invalid(`"${revision}" is not a git revision. Give a branch, tag or commit.`);
  const query = ['--show-toplevel', '--is-shallow-repository', '--verify', '--quiet', `${revision}^{commit}`];
  const { error, status, stdout, stderr } = spawnSync('git', ['rev-parse', ...query], {
    cwd: folder,
    encoding: 'utf8',
  });
  const instead = 'To compare two files without git, use --from.';
  if (error) throw invalid(`Can't run git: ${isMissing(error) ? 'it is not on PATH' : error.message}. ${instead}`);
  const [root, shallow, commit] = stdout.split('\n');
  if (!root) throw invalid(`Can't read a git repository at ${folder}: ${stderr.trim()}\n${instead}`);
  if (status === 0 && commit) return { root, commit };
  throw invalid(
    shallow === 'true'
      ? `This shallow clone has no revision ${revision}. Fetch it; with actions/checkout, set fetch-depth: 0.`
      : `This repository has no revision ${revision}. Name a branch, tag or commit that it has, or fetch it.`,
  );
}

/** `folder` is any folder of the repository, by its real path. */
export function openRevision(folder: string, revision: string): Source {
  const { root, commit } = locate(folder, revision);
  const name = (path: string): string => `${revision}:${relative(root, path).replaceAll(sep, '/')}`;
  const outside = (path: string): EksmithError =>
    invalid(`${path} leads outside the repository, so ${revision} doesn't have it. Use --from with a copy.`);

  function read(path: string, maxMegabytes: number): string | undefined {
    const parts = relative(root, path).split(sep);
    if (parts[0] === '..' || isAbsolute(parts.join(sep))) throw outside(path);
    const { error, status, stdout, stderr } = spawnSync('git', ['cat-file', '--batch', '--follow-symlinks'], {
      cwd: root,
      input: `${commit}:${parts.join('/')}\n`,
      maxBuffer: maxMegabytes * 2 ** 20 + HEADER_BYTES,
    });
    if ((error as NodeJS.ErrnoException | undefined)?.code === 'ENOBUFS')
      throw invalid(`${name(path)} is larger than the limit of ${maxMegabytes} MB.`);
    if (status !== 0) throw invalid(`Can't read ${name(path)}: ${error?.message ?? String(stderr).trim()}`);
    const start = stdout.indexOf('\n') + 1;
    const header = stdout.toString('utf8', 0, start);
    if (header.startsWith('symlink ')) throw outside(path);
    return /^\w+ blob \d+\n/.test(header) ? decodeText(stdout.subarray(start, -1), name(path)) : undefined;
  }

  return { name, read: async (path, limit) => read(path, limit), readImport: (path) => read(path, MAX_MEGABYTES) };
}
