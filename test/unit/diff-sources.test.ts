import { execFileSync } from 'node:child_process';
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { renderReport } from '../../src/cli/report-text.ts';
import { diff } from '../../src/workflows/diff.ts';
import { blocksOf } from '../support/manual.ts';

const scratch = mkdtempSync(join(tmpdir(), 'eksmith diff '));
afterAll(() => rmSync(scratch, { recursive: true }));

const cluster = (size: number | string) => ({
  name: 'prod',
  region: 'us-east-1',
  version: '1.35',
  network: { cidr: '10.0.0.0/16' },
  nodeGroups: { web: { instanceTypes: ['m7i.large'], size: 3, disk: { size } } },
});
const file = (size: number) => JSON.stringify(cluster(size));
const script = (imports: string) =>
  `${imports}\nexport default ${JSON.stringify(cluster('size')).replace(':"size"', ':size')};`;
const GROWN = { web: { action: 'roll', nodes: 3, reasons: ['disk.size: 80 → 120'] } };

function write(files: Record<string, string>, root = mkdtempSync(join(scratch, 'é-'))) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), text);
  }
  return root;
}

function git(cwd: string, ...args: string[]) {
  const settings = ['-c', 'user.name=t', '-c', 'user.email=t@example.com', '-c', 'commit.gpgsign=false'];
  execFileSync('git', [...settings, ...args], { cwd, stdio: 'pipe' });
}

function commit(root: string) {
  git(root, 'init');
  git(root, 'add', '.');
  git(root, 'commit', '-m', 'Save');
  return root;
}

test('what a file extends comes from the revision, also from a subfolder and through a link', async () => {
  const root = write({ 'shared.yaml': file(80), 'a b/prod/eksmith.yaml': 'extends: ../../base.yaml' });
  symlinkSync('shared.yaml', join(root, 'base.yaml'));
  const config = join(write({ 'shared.yaml': file(120) }, commit(root)), 'a b/prod');
  expect((await diff({ config })).groups).toMatchObject(GROWN);
  commit(root);
  expect((await diff({ config })).groups.web.action).toBe('none');
  expect((await diff({ config, base: 'HEAD^1' })).groups).toMatchObject(GROWN);
});

test("each side's lock is its own", async () => {
  const root = commit(write({ 'eksmith.yaml': file(80), 'eksmith.lock.json': '{' }));
  rmSync(join(root, 'eksmith.lock.json'));
  await expect(diff({ config: root })).rejects.toThrow("Can't read HEAD:eksmith.lock.json");
  const from = write({ 'eksmith.yaml': file(80), 'eksmith.lock.json': '{' });
  await expect(diff({ config: root, from })).rejects.toThrow(/Can't read .*eksmith.lock.json/);
});

test('a file that is new creates everything, and says why', async () => {
  const root = write({ 'new/eksmith.yaml': file(80) }, commit(write({ other: '' })));
  expect(await diff({ config: join(root, 'new') })).toMatchObject({
    groups: { web: { action: 'create' } },
    notes: ['There is no HEAD:new/eksmith.yaml, so everything counts as new.'],
  });
});

test('a file that changed format still compares', async () => {
  const root = commit(write({ 'eksmith.yaml': file(80) }));
  rmSync(join(root, 'eksmith.yaml'));
  write({ 'eksmith.ts': script('const size = 120;') }, root);
  expect((await diff({ config: root })).groups).toMatchObject(GROWN);
});

test("a TypeScript file's imports come from the revision, at any depth", async () => {
  const root = commit(
    write({
      'eksmith.ts': script("import { size } from './lib';"),
      'lib/index.ts': "export { size } from './disk.js';",
      'lib/disk.ts': "import sizes from '../sizes.json'; export const size: number = sizes[0];",
      'sizes.json': '[80]',
    }),
  );
  rmSync(join(root, 'sizes.json'));
  write({ 'lib/disk.ts': 'export const size = 120;' }, root);
  expect((await diff({ config: root })).groups).toMatchObject(GROWN);
});

test('an import that the revision lacks is not taken from the disk', async () => {
  const root = commit(write({ 'eksmith.ts': script("import { size } from './disk.ts';") }));
  write({ 'disk.ts': 'export const size = 120;' }, root);
  await expect(diff({ config: root })).rejects.toThrow('There is no HEAD:disk.ts to import');
});

test('a revision that cannot be read gets its cause', async () => {
  const config = commit(write({ other: '' }, commit(write({ 'eksmith.yaml': file(80) }))));
  for (const base of ['nope', 'HEAD~1..HEAD', 'HEAD:other'])
    await expect(diff({ config, base })).rejects.toThrow(`has no revision ${base}`);
  for (const base of ['--all', '']) await expect(diff({ config, base })).rejects.toThrow('is not a git revision');
  await expect(diff({ config, base: 'HEAD', from: config })).rejects.toThrow('not both');
  git(scratch, 'clone', '--no-local', '--depth=1', config, 'shallow');
  await expect(diff({ config: join(scratch, 'shallow'), base: 'HEAD~1' })).rejects.toThrow('shallow clone');
  await expect(diff({ config: write({ 'eksmith.yaml': file(80) }) })).rejects.toThrow("Can't read a git repository");
});

test('a base outside the repository is refused', async () => {
  const root = write({ 'base.yaml': file(80), 'repo/eksmith.yaml': 'extends: ../base.yaml' });
  await expect(diff({ config: commit(join(root, 'repo')) })).rejects.toThrow('outside the repository');
});

test("the README's report is what its file gives", async () => {
  const [shown, { code }] = blocksOf('README.md', 'console', 'yaml');
  const edited = code.replace('m7g.large', 'm7g.xlarge').replace('size: 80', 'size: 120');
  const report = await diff({ config: write({ 'eksmith.yaml': edited }), from: write({ 'eksmith.yaml': code }) });
  expect(shown.code).toBe(`$ eksmith diff\n${renderReport(report, false)}`);
});
