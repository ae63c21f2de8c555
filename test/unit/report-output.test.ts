import { stripVTControlCharacters } from 'node:util';
import { Command } from 'commander';
import { afterEach, expect, test, vi } from 'vitest';
import { printReport, withReportOptions } from '../../src/cli/report-commands.ts';
import { renderMarkdown } from '../../src/cli/report-markdown.ts';
import { renderReport } from '../../src/cli/report-text.ts';
import { hasColour } from '../../src/cli/terminal.ts';
import { type GroupImpact, toReport } from '../../src/impact/report.ts';

const QUIET = { nodes: 0, maxNodes: 40, pending: false, certain: true, undrained: false, reasons: [], notes: [] };
const group = (fields: Partial<GroupImpact>): GroupImpact => ({ action: 'none', ...QUIET, ...fields });
const times = <Item>(length: number, item: (index: number) => Item) => Array.from({ length }, (_, at) => item(at));

const REPORT = toReport({
  groups: {
    calm: group({}),
    held: group({ action: 'update', pending: true, reasons: ['bootScript: changed'] }),
    batch: group({ action: 'roll', nodes: null, certain: false, reasons: ['hold: true → false'], notes: ['It may.'] }),
    web: group({ action: 'replace', nodes: 3, reasons: ['capacity: on-demand → spot', 'tags.a: `x`|<b>@me\n\x1b[2J'] }),
    old: group({ action: 'resize', nodes: 2, undrained: true, reasons: ['max_size: 5 → 3'] }),
  },
  resources: [
    ...times(11, (at) => ({ address: `aws_subnet.eksmith_${at}`, action: 'update' as const })),
    { address: 'aws_eks_node_group.eksmith_web', action: 'replace' },
    { address: 'terraform_data.eksmith_settle', action: 'replace' },
    { address: 'terraform_data.mine', action: 'delete' },
  ],
  refusals: ['A version is skipped.'],
  blockers: ['default/db has no controller.'],
  notes: ['Changes are paused.'],
});

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  process.exitCode = undefined;
});

test('both forms match their golden files, and colour adds nothing else', async () => {
  await expect(renderReport(REPORT, false)).toMatchFileSnapshot('../golden/report.txt');
  await expect(renderMarkdown(REPORT)).toMatchFileSnapshot('../golden/report.md');
  expect(renderReport(REPORT, true)).toContain('\x1b[31m');
  expect(stripVTControlCharacters(renderReport(REPORT, true))).toBe(renderReport(REPORT, false));
});

test('colour needs a terminal, and no NO_COLOR', () => {
  const stream = (isTTY: boolean) => ({ isTTY, hasColors: () => true }) as unknown as NodeJS.WriteStream;
  vi.stubEnv('FORCE_COLOR', undefined).stubEnv('NO_COLOR', undefined);
  expect([hasColour(stream(true)), hasColour(stream(false))]).toEqual([true, false]);
  vi.stubEnv('NO_COLOR', '1');
  expect(hasColour(stream(true))).toBe(false);
});

test('a report without groups says nothing of nodes', () => {
  const report = toReport({ resources: [{ address: 'aws_eks_cluster.eksmith', action: 'delete' }] });
  expect(renderReport(report, false)).toBe('delete  aws_eks_cluster.eksmith\n\n1 resource to change.\n');
});

test('a huge report fits a comment, with its total and its refusal', () => {
  const texts = times(300, (at) => `${at}${'語|`'.repeat(40)}`);
  const text = renderMarkdown(
    toReport({
      groups: Object.fromEntries(times(500, (at) => [at, group({ action: 'roll', nodes: 2, reasons: texts })])),
      resources: texts.map((address) => ({ address, action: 'delete' })),
      refusals: ['No.'],
      blockers: texts,
      fullPlan: texts.join('\n'),
    }),
  );
  expect(Buffer.byteLength(text)).toBeLessThan(65_536);
  expect(text).toMatch(/1000 nodes disturbed.*more are left out.*Refused:\*\* `No.`/s);
});

test.each([
  [[], REPORT, 1],
  [['--max-disturbed=0'], REPORT, 1],
  [['--max-disturbed=44', '--detailed-exitcode'], { ...REPORT, refusals: [] }, 3],
  [['--max-disturbed=45', '--detailed-exitcode'], { ...REPORT, refusals: [] }, 2],
  [['--max-disturbed=45'], { ...REPORT, refusals: [] }, undefined],
  [['--max-disturbed=0', '--detailed-exitcode'], toReport({}), undefined],
])('%j prints the report and sets the exit code (%#)', (args, report, code) => {
  const write = vi.spyOn(process.stdout, 'write').mockReturnValue(true);
  vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  printReport(
    report,
    withReportOptions(new Command())
      .parse([...args, '--markdown'], { from: 'user' })
      .opts(),
  );
  expect([write.mock.calls[0][0], process.exitCode]).toEqual([renderMarkdown(report), code]);
});

test.each(['', '-1', '1.5', '10%', 'ten'])('--max-disturbed refuses "%s"', (value) => {
  const command = withReportOptions(new Command().exitOverride().configureOutput({ writeErr() {} }));
  expect(() => command.parse([`--max-disturbed=${value}`], { from: 'user' })).toThrow('whole number');
});
