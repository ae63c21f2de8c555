import { messageOf } from '../errors.ts';
import { InvalidFileError, type Path } from '../spec/problems.ts';
import { defineCluster } from '../spec/schema.ts';
import { ref } from '../terraform/expression.ts';
import type { Layer } from './layer.ts';

/** Runs a TypeScript file. Its `eksmith` import is this copy, so it needs no node_modules of its own. */
export async function readTypeScript(file: string, path: string, text: string): Promise<Layer> {
  const { createJiti } = await import('jiti');
  const jiti = createJiti(path, {
    moduleCache: false,
    fsCache: false,
    interopDefault: false,
    virtualModules: { eksmith: { defineCluster, ref } },
  });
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
