// Bundles the CLI and the library into dist. With --types, also the declarations and the JSON Schema.
import { execFileSync } from 'node:child_process';
import { chmod, readFile, rm, writeFile } from 'node:fs/promises';
import { build } from 'esbuild';

const { version } = JSON.parse(await readFile('package.json', 'utf8'));
const whole = process.argv.includes('--types');
if (whole) await rm('dist', { recursive: true, force: true });

await build({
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

if (whole) {
  const { jsonSchema } = await import('../src/spec/schema.ts');
  await writeFile('dist/schema.json', `${JSON.stringify(jsonSchema())}\n`);
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', '-p', 'tsconfig.types.json'], { stdio: 'inherit' });
}
