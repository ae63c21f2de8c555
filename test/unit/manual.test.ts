import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { Command } from 'commander';
import { describe, expect, test } from 'vitest';
import { parse, stringify } from 'yaml';
import { addClusterCommands } from '../../src/cli/cluster-commands.ts';
import { addEngineCommands } from '../../src/cli/engine-commands.ts';
import { addFileCommands } from '../../src/cli/file-commands.ts';
import { addMigrationCommands } from '../../src/cli/migration-commands.ts';
import { addReportCommands } from '../../src/cli/report-commands.ts';
import { merge } from '../../src/spec/merge.ts';
import { BASE, problemsIn } from '../support/cluster.ts';
import { blocksOf } from '../support/manual.ts';

const ROOT = new URL('../../', import.meta.url);
const DOCS = readdirSync(new URL('docs', ROOT)).map((name) => `docs/${name}`);
const PAGES = ['README.md', 'CHANGELOG.md', ...DOCS];

const read = (page) => readFileSync(new URL(page, ROOT), 'utf8');
const proseOf = (page) => read(page).replace(/^```.*?^```$/gms, '');
const found = (text, pattern) => [...text.matchAll(pattern)].map(([, match]) => match);
const linksOf = (page) => found(proseOf(page), /\]\((?!https?:)([^)]+)\)/g);

/** The real commands, which parse their arguments and then do nothing. */
function idleProgram() {
  const program = new Command('eksmith').exitOverride().configureOutput({ writeErr() {} });
  for (const add of [addFileCommands, addReportCommands, addEngineCommands, addClusterCommands, addMigrationCommands])
    add(program);
  for (const command of program.commands) command.action(() => {});
  return program;
}

describe('a YAML block is a valid file, or a valid part of one', () => {
  const base = { ...BASE, version: '1.36', nodeGroups: { system: { instanceTypes: ['m7g.large'] } } };
  // The blocks of ci.md are for GitHub and Atlantis.
  const blocks = PAGES.filter((page) => page !== 'docs/ci.md').flatMap((page) =>
    blocksOf(page, 'yaml').map(({ code }) => [page, code.split('\n')[0], code]),
  );

  test.each(blocks)('%s: %s', async (_, __, code) => {
    const part = parse(code);
    // A network of one's own takes the place of the base's new VPC.
    const under = part.network?.vpcId ? { ...base, network: {} } : base;
    const file = part.name ? code : stringify(merge(under, part));
    const files = { 'base.yaml': stringify(base), 'prod/eksmith.yaml': file };
    expect(await problemsIn(files, 'prod')).toEqual([]);
  });
});

describe('commands', () => {
  const lines = PAGES.flatMap((page) =>
    blocksOf(page, 'sh', 'console', 'yaml')
      .flatMap(({ code }) => found(code, /(?:^|\$ |&& |run: \S*)eksmith ([^#>|&\n]+)/gm))
      .map((line) => [page, line.trim()]),
  );

  test.each(lines)('%s: eksmith %s', (_, line) => {
    expect(() => idleProgram().parse(line.split(/ +/), { from: 'user' })).not.toThrow();
  });

  test('a wrong option would be noticed', () => {
    expect(() => idleProgram().parse(['plan', '--yes'], { from: 'user' })).toThrow('unknown option');
  });

  test('docs/commands.md names every command, and every option that people type', () => {
    const { commands } = idleProgram();
    const options = commands.filter((command) => command.name() !== 'token').flatMap(({ options }) => options);
    const names = [...commands.map((command) => command.name()), ...options.map(({ short, long }) => short ?? long)];
    expect(found(proseOf('docs/commands.md'), /`([\w-]+)[^`]*`/g)).toEqual(expect.arrayContaining(names));
  });
});

describe('links', () => {
  const anchorOf = (heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-');

  test.each(PAGES)('those of %s lead to a file, and to a heading in it', (page) => {
    const broken = linksOf(page).filter((link) => {
      const target = new URL(link, new URL(page, ROOT));
      if (!existsSync(target)) return true;
      const anchors = target.hash && found(proseOf(target), /^#+ (.*)$/gm).map(anchorOf);
      return anchors && !anchors.includes(target.hash.slice(1));
    });
    expect(broken).toEqual([]);
  });

  test('the README leads to every page', () => {
    expect(linksOf('README.md')).toEqual(expect.arrayContaining(DOCS));
  });
});
