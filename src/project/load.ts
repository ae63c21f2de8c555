import { existsSync, statSync } from 'node:fs';
import { dirname, extname, join, parse, resolve } from 'node:path';
import { EksmithError } from '../errors.ts';
import { check } from '../spec/check.ts';
import { merge } from '../spec/merge.ts';
import { formatPath, InvalidFileError, type LocatedProblem, type Problem, type Report } from '../spec/problems.ts';
import type { Cluster } from '../spec/resolve.ts';
import { isObject } from '../terraform/expression.ts';
import type { Layer } from './layer.ts';
import { disk, type Source } from './source.ts';
import { readTypeScript } from './typescript-layer.ts';
import { MAX_MEGABYTES, readYaml } from './yaml-layer.ts';

export const FILE_NAMES = ['eksmith.yaml', 'eksmith.yml', 'eksmith.json', 'eksmith.ts'];

/** The file that `config` names. For a folder, the one eksmith file in it. */
export function findFile(config = '.'): string {
  const path = resolve(config);
  const found = statSync(path, { throwIfNoEntry: false });
  if (!found) throw new EksmithError('invalid-input', `There is no file ${config}.`);
  if (!found.isDirectory()) return path;
  const [name, other] = FILE_NAMES.filter((candidate) => existsSync(join(path, candidate)));
  if (!name)
    throw new EksmithError(
      'invalid-input',
      `There is no eksmith.yaml, .json or .ts in ${path}. Run \`eksmith init\`, or name a file with -c.`,
    );
  if (other)
    throw new EksmithError(
      'invalid-input',
      `Both ${name} and ${other} are here, and one folder is one cluster. Remove one, or choose with -c.`,
    );
  return join(path, name);
}

/** The file at `path`, or else one of the same name in another format. */
export async function findInAnyFormat(path: string, source: Source): Promise<string | undefined> {
  const { dir, name } = parse(path);
  for (const candidate of new Set([path, ...FILE_NAMES.map((each) => join(dir, name + extname(each)))])) {
    if ((await source.read(candidate, MAX_MEGABYTES)) !== undefined) return candidate;
  }
  return undefined;
}

async function readLayers(source: Source, path: string, text: string, children: string[] = []): Promise<Layer[]> {
  const file = source.name(path);
  const layer = /^\.[cm]?ts$/.test(extname(path)) ? await readTypeScript(source, path, text) : readYaml(file, text);
  const fail = (problem: Problem): InvalidFileError => new InvalidFileError([locate([layer], problem)]);
  if (!isObject(layer.data)) {
    const remedy =
      'Write a map of settings, as `eksmith init` does. In TypeScript: export default defineCluster({...}).';
    throw fail({ path: [], message: 'The file does not describe a cluster', remedy });
  }
  if (typeof layer.data.extends !== 'string') return [layer];
  const base = resolve(dirname(path), layer.data.extends);
  if ([path, ...children].includes(base)) {
    throw fail({
      path: ['extends'],
      message: 'leads back to a file that extends this one',
      remedy: 'Break the circle.',
    });
  }
  const isFolder = statSync(base, { throwIfNoEntry: false })?.isDirectory();
  const baseText = isFolder ? undefined : await source.read(base, MAX_MEGABYTES);
  if (baseText === undefined) {
    throw fail({
      path: ['extends'],
      message: `There is no file ${layer.data.extends}`,
      remedy: "Give a path from this file's folder.",
    });
  }
  return [layer, ...(await readLayers(source, base, baseText, [path, ...children]))];
}

/** Points at the place that set the value: the group or `nodeDefaults`, in this file or one that it extends. */
function locate(layers: Layer[], { path, message, remedy }: Problem): LocatedProblem {
  const places = layers.map((layer) => ({ layer, path, ...layer.find(path) }));
  if (path[0] === 'nodeGroups') {
    const inherited = ['nodeDefaults', ...path.slice(2)];
    for (const layer of layers) {
      const { line, depth } = layer.find(inherited);
      places.push({ layer, path: inherited, line, depth: depth + 1 });
    }
  }
  const best = places.reduce((deepest, place) => (place.depth > deepest.depth ? place : deepest));
  return { file: best.layer.file, line: best.line, path: formatPath(best.path), message, remedy };
}

/** Reads a file and those that it extends, and throws every problem that they have at once. */
export async function loadCluster(
  path: string,
  moreRules?: (cluster: Cluster, report: Report) => void,
  source: Source = disk,
): Promise<Cluster> {
  const layers = await readLayers(source, path, (await source.read(path, MAX_MEGABYTES)) ?? '');
  const data = layers.reduceRight((base, layer) => merge(base, layer.data), {});
  const { cluster, problems } = check(data, moreRules);
  const located = [...layers.flatMap((layer) => layer.problems), ...problems.map((problem) => locate(layers, problem))];
  // A slip in nodeDefaults is found once for each group.
  const distinct = [...new Map(located.map((problem) => [JSON.stringify(problem), problem])).values()];
  if (distinct.length > 0)
    throw new InvalidFileError(distinct.sort((a, b) => a.file.localeCompare(b.file) || a.line - b.line));
  return cluster;
}
