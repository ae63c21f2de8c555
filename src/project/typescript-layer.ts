import { dirname, resolve } from 'node:path';
import type { Jiti } from 'jiti';
import { messageOf } from '../errors.ts';
import { InvalidFileError, type Path } from '../spec/problems.ts';
import { defineCluster } from '../spec/schema.ts';
import { ref } from '../terraform/expression.ts';
import type { Layer } from './layer.ts';
import type { Source } from './source.ts';

const RELATIVE = /^\.\.?(\/|$)/;
const ENDINGS = ['', '.ts', '.mts', '.cts', '.js', '.mjs', '.cjs', '.json', '/index.ts', '/index.js'];

type CreateJiti = typeof import('jiti').createJiti;

function findImport(source: Source, target: string): { path: string; text: string } {
  for (const path of new Set([...ENDINGS.map((ending) => target + ending), target.replace(/\.([cm]?)js$/, '.$1ts')])) {
    const text = source.readImport?.(path);
    if (text !== undefined) return { path, text };
  }
  throw new Error(`There is no ${source.name(target)} to import`);
}

/** Where the source has imports of its own, each relative import is a virtual module, and never reaches the disk. */
function runnerFor(createJiti: CreateJiti, source: Source, chain: string[], importer: string): Jiti {
  const load = (id: string): unknown => {
    const { path, text } = findImport(source, resolve(dirname(importer), id));
    if (chain.includes(path)) throw new Error(`${source.name(path)} is imported in a circle. Use --from with a copy`);
    if (!path.endsWith('.json')) {
      const runner = runnerFor(createJiti, source, [...chain, importer], path);
      return runner.evalModule(text, { filename: path, forceTranspile: true });
    }
    const data = JSON.parse(text);
    return Object.defineProperties({ ...data }, { default: { value: data }, __esModule: { value: true } });
  };
  const isOurs = (id: string | symbol): id is string => !!source.readImport && RELATIVE.test(String(id));
  const virtualModules = new Proxy<Record<string, unknown>>(
    { eksmith: { defineCluster, ref } },
    {
      has: (modules, id) => isOurs(id) || id in modules,
      get: (modules, id) => (isOurs(id) ? load(id) : Reflect.get(modules, id)),
    },
  );
  return createJiti(importer, { moduleCache: false, fsCache: false, interopDefault: false, virtualModules });
}

/** Runs a TypeScript file. Its `eksmith` import is this copy, so it needs no node_modules of its own. */
export async function readTypeScript(source: Source, path: string, text: string): Promise<Layer> {
  const file = source.name(path);
  const jiti = runnerFor((await import('jiti')).createJiti, source, [], path);
  try {
    const module = (await jiti.evalModule(text, { filename: path, async: true, forceTranspile: true })) as {
      default?: unknown;
    };
    // The round trip drops undefined fields, which would otherwise hide inherited ones.
    const data = JSON.parse(JSON.stringify(module.default ?? null));
    return { file, data, problems: [], find: (keys) => findKeys(text, keys) };
  } catch (error) {
    const line = Number((error as Error).stack?.split(`${path}:`)[1]?.match(/^\d+/)?.[0] ?? 1);
    throw new InvalidFileError([
      {
        file,
        line,
        path: '',
        message: messageOf(error),
        remedy: 'Fix the error; the file is run to get its default export.',
      },
    ]);
  }
}

/** Values may be computed, so this only looks for each key after the one before. */
function findKeys(text: string, path: Path): { line: number; depth: number } {
  let [offset, depth] = [0, 0];
  for (const key of path) {
    const pattern = new RegExp(`(?<![\\w-])${String(key).replace(/\W/g, '\\$&')}['"]?\\s*:`, 'g');
    pattern.lastIndex = offset;
    const at = typeof key === 'number' ? offset : pattern.exec(text)?.index;
    if (at === undefined) break;
    [offset, depth] = [at, depth + 1];
  }
  return { line: text.slice(0, offset).split('\n').length, depth };
}
