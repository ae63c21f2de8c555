// Bundles the CLI and the library into dist. --types adds the declarations, the JSON Schema and the licences.
// --clean empties dist first; without it, a command that is running keeps the chunks that it has yet to load.
import { execFileSync } from 'node:child_process';
import { chmod, readdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { build } from 'esbuild';
import { keepPublicDeclarations } from './declarations.ts';

/** The licence and notice files of each package that these inputs come from. */
async function licencesOf(inputs: string[]): Promise<string> {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
  const packagesByText = new Map<string, string[]>();
  for (const folder of [...folders].sort()) {
    const { name, version, license } = JSON.parse(await readFile(join(folder, 'package.json'), 'utf8'));
    const files = (await readdir(folder)).filter((file) => /^(licen[cs]e|notice)/i.test(file));
    if (files.length === 0 && license !== 'Apache-2.0') throw new Error(`${name} is bundled, and has no licence file.`);
    const texts = await Promise.all(files.map((file) => readFile(join(folder, file), 'utf8')));
    const text = texts.join('\n').trim() || "The Apache License 2.0, whose text is in this package's LICENSE.";
    packagesByText.set(text, [...(packagesByText.get(text) ?? []), `${name} ${version} (${license})`]);
  }
  return [...packagesByText].map(([text, names]) => `${names.join('\n')}\n\n${text}\n`).join(`\n${'='.repeat(80)}\n`);
}

const { version } = JSON.parse(await readFile('package.json', 'utf8'));
if (process.argv.includes('--clean')) await rm('dist', { recursive: true, force: true });

const { metafile } = await build({
  entryPoints: { cli: 'src/cli/main.ts', index: 'src/index.ts' },
  outdir: 'dist',
  chunkNames: 'chunks/[name]-[hash]',
  bundle: true,
  // Each cloud client lands in a chunk that loads only when a command needs it.
  splitting: true,
  format: 'esm',
  platform: 'node',
  target: 'node20.20',
  mainFields: ['module', 'main'],
  external: ['jiti', '@cdktn/hcl2json'],
  minifyWhitespace: true,
  minifySyntax: true,
  metafile: true,
  legalComments: 'linked',
  logLevel: 'warning',
  define: {
    EKSMITH_VERSION: JSON.stringify(version),
    // The bundled SDK never changes, so its notice about future releases doesn't apply.
    'process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED': '"true"',
  },
  banner: {
    js: "import { createRequire as __createRequire } from 'node:module'; const require = __createRequire(import.meta.url);",
  },
});
await chmod('dist/cli.js', 0o755);

if (process.argv.includes('--types')) {
  await writeFile('dist/THIRD-PARTY-LICENSES.txt', await licencesOf(Object.keys(metafile.inputs)));
  const { jsonSchema } = await import('../src/spec/schema.ts');
  await writeFile('dist/schema.json', `${JSON.stringify(jsonSchema())}\n`);
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json'], {
    stdio: 'inherit',
  });
  keepPublicDeclarations('dist/types');
}
