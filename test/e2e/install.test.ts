// Installs the package outside the checkout, as people do, and uses it there.
import { cpSync, existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath, pathToFileURL } from 'node:url';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { installNode, installTools } from '../../sandbox/install.ts';
import { Deployment, start } from '../support/deployment.ts';

const CHECKOUT = fileURLToPath(new URL('../..', import.meta.url));
const SOURCES = ['src', 'scripts', 'sandbox', 'test', 'LICENSE', 'README.md', '.gitignore'];
const SETTINGS = ['package.json', 'package-lock.json', 'tsconfig.json', 'tsconfig.types.json'];
const INSTALLS = [
  ['pack', 'lts'],
  ['pack', 'oldest'],
  ['git', 'lts'],
  ['git', 'oldest'],
] as const;

const scratch = mkdtempSync(join(tmpdir(), 'eksmith-install-'));
const specs = { pack: '', git: '' };
const nodes = { oldest: '', lts: '' };
const printedByNpm: Record<string, string> = {};
let engine = '';

/** One install's folder, and a way to run programs there with its Node and with no eksmith on PATH. */
function projectOf(source: keyof typeof specs, node: keyof typeof nodes) {
  const folder = join(scratch, `${source} on ${node}`);
  const others = process.env.PATH.split(delimiter).filter((each) => !existsSync(join(each, 'eksmith')));
  const env = { PATH: [nodes[node], ...others].join(delimiter), npm_config_update_notifier: 'false' };
  const run = (program: string, args: string[], cwd = folder) => start(program, args, cwd, env).done;
  const succeed = async (program: string, args: string[], cwd = folder) => {
    const result = await run(program, args, cwd);
    expect(result.code, result.output).toBe(0);
    return result;
  };
  const installed = join(folder, 'node_modules/eksmith');
  return { folder, installed, cli: join(folder, 'node_modules/.bin/eksmith'), run, succeed };
}

beforeAll(async () => {
  for (const release of ['oldest', 'lts'] as const) nodes[release] = await installNode(release);
  engine = join((await installTools()).bin, 'tofu');

  // Packing rebuilds dist, which other tests are running, so it happens in a copy.
  const copy = join(scratch, 'repository');
  const { succeed } = projectOf('pack', 'lts');
  for (const name of [...SOURCES, ...SETTINGS]) cpSync(join(CHECKOUT, name), join(copy, name), { recursive: true });
  const commit = 'git -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -qm Copy';
  await succeed('sh', ['-ec', `git init -q; git add .; ${commit}; ln -s "$0/node_modules" .`, CHECKOUT], copy);
  specs.git = `git+${pathToFileURL(copy)}`;
  specs.pack = join(copy, (await succeed('npm', ['pack', '--silent'], copy)).stdout.trim());

  for (const [source, node] of INSTALLS) {
    const { folder, succeed } = projectOf(source, node);
    mkdirSync(folder);
    writeFileSync(join(folder, 'package.json'), '{ "private": true, "type": "module" }');
    const options = ['--prefer-offline', '--no-audit', '--no-fund'];
    printedByNpm[folder] = (await succeed('npm', ['install', ...options, specs[source]])).output;
  }
});

afterAll(() => rmSync(scratch, { recursive: true, force: true }));

test.each(INSTALLS)('from %s on the %s Node, it installs and runs with no warning', async (source, node) => {
  const { folder, installed, cli, succeed } = projectOf(source, node);
  // npm also warns of settings in the machine's own .npmrc.
  expect(printedByNpm[folder]).not.toMatch(/warn(?! Unknown \w+ config)/i);
  expect(readdirSync(installed).sort()).toEqual(['LICENSE', 'README.md', 'dist', 'package.json']);

  const cwd = join(folder, 'prod');
  mkdirSync(cwd);
  writeFileSync(join(cwd, 'main.tf'), 'locals {\n  team = "platform"\n}\n');
  const results = [];
  for (const args of [['init', '-c', 'eksmith.ts'], ['validate'], ['diff', '--from', '.', '--json']])
    results.push(await succeed(cli, args, cwd));
  expect(results.map(({ stderr }) => stderr)).toEqual(['', '', '']);
  expect(results[1].stdout).toContain('eksmith.ts is valid');
  expect(JSON.parse(results[2].stdout)).toMatchObject({ disturbedNodes: 0, resourceChanges: 0 });
});

test('the package has the JSON Schema and the licences of what it bundles, and the lock names no registry', () => {
  const read = (name: string) => readFileSync(join(projectOf('git', 'lts').installed, 'dist', name), 'utf8');
  expect(JSON.parse(read('schema.json')).properties).toHaveProperty('nodeGroups');
  for (const name of ['@aws-sdk/client-eks', 'commander', 'undici', 'yaml', 'zod'])
    expect(read('THIRD-PARTY-LICENSES.txt')).toMatch(new RegExp(`^${name} \\d`, 'm'));
  expect(readFileSync(join(CHECKOUT, 'package-lock.json'), 'utf8')).not.toContain('"resolved"');
});

test('a TypeScript file type-checks with nothing else installed, and a wrong key in overrides does not', async () => {
  const { folder, run } = projectOf('pack', 'lts');
  const fileWith = (key: string) => `import { defineCluster } from 'eksmith';
export default defineCluster({
  name: 'prod', region: 'us-east-1', version: '1.35', network: { cidr: '10.0.0.0/16' },
  nodeGroups: { web: { instanceTypes: ['m7g.large'], overrides: { launchTemplate: { ${key}: { enabled: true } } } } },
});`;
  writeFileSync(join(folder, 'right.ts'), fileWith('monitoring'));
  writeFileSync(join(folder, 'wrong.ts'), fileWith('monitorin'));
  const options = ['--noEmit', '--strict', '--module', 'nodenext', '--pretty', 'false'];
  const { output } = await run(join(CHECKOUT, 'node_modules/.bin/tsc'), [...options, 'right.ts', 'wrong.ts']);
  expect(output.match(/^.*error TS.*/gm)).toEqual([expect.stringMatching(/^wrong\.ts.*'monitorin'/)]);
});

test('commands that need no cloud run without the cloud clients', async () => {
  const { folder, installed, cli, run, succeed } = projectOf('pack', 'oldest');
  const chunks = join(installed, 'dist/chunks');
  // Text from the AWS signer and from the HTTP client.
  for (const mark of ['AWS4-HMAC-SHA256', 'Connect Timeout Error']) {
    const found = readdirSync(chunks).filter((name) => readFileSync(join(chunks, name), 'utf8').includes(mark));
    expect(found, mark).not.toEqual([]);
    for (const name of found) writeFileSync(join(chunks, name), `throw new Error('${mark}');`);
  }
  writeFileSync(join(folder, 'plan.json'), '{ "format_version": "1.2", "planned_values": {}, "resource_changes": [] }');
  const commands = ['--help', 'init --name prod', 'validate', 'diff --from eksmith.yaml', 'explain plan.json'];
  for (const command of commands) await succeed(cli, command.split(' '));
  expect((await run(cli, ['status'])).stderr).toMatch(/AWS4-HMAC-SHA256|Connect Timeout Error|not provide an export/);
});

test('the installed CLI applies a cluster, and a plain apply finds eksmith in node_modules', async () => {
  const web = { type: 'self-managed', instanceTypes: ['m7g.large'], size: { min: 1, max: 2 } };
  const cluster = await Deployment.write('install', { nodeGroups: { web } });
  onTestFinished(() => cluster.remove());
  const packed = projectOf('pack', 'lts');
  const first = await packed.succeed(packed.cli, ['apply', '--yes', '--engine', engine], cluster.folder);
  expect(first.output).not.toMatch(/\(node:\d+\)/);
  expect((await cluster.groups()).web.MaxSize).toBe(2);

  // Terraform ignores sizes, so only settle can make this edit.
  web.size.max = 3;
  cluster.save();
  const { folder, cli, succeed } = projectOf('git', 'oldest');
  const cwd = join(folder, 'cluster');
  await succeed('mv', [cluster.folder, cwd], dirname(cluster.folder));
  await succeed(cli, ['synth'], cwd);
  const second = await succeed(engine, ['apply', '-auto-approve', '-no-color'], cwd);
  expect(second.output).not.toMatch(/\(node:\d+\)/);
  expect((await cluster.groups()).web.MaxSize).toBe(3);
});
