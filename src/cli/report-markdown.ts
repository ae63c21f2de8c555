// The report as a pull request comment. Any text that a user could have written goes in a code span, where GitHub
// makes no link, mention, emoji or HTML of it.
import type { Report } from '../impact/report.ts';
import { type Row, viewOf } from './report-view.ts';
import { oneLine, printable } from './text.ts';

/** Bytes for each section. Together they stay under GitHub's 65,536 characters. */
const ROOM = { rows: 28_000, remarks: 10_000, resources: 10_000, fullPlan: 15_000 };
const MAX_TEXT = 600;
const MAX_REASONS = 8;

function fenceFor(text: string): string {
  return '`'.repeat((text.match(/`+/g) ?? []).reduce((length, run) => Math.max(length, run.length + 1), 1));
}

function code(raw: string): string {
  const characters = [...oneLine(raw)];
  const text = characters.slice(0, MAX_TEXT).join('') + (characters.length > MAX_TEXT ? '…' : '');
  const fence = fenceFor(text);
  return fence.length > 1 ? `${fence} ${text} ${fence}` : `\`${text || ' '}\``;
}

/** A pipe ends a cell even in a code span. Parsers disagree on `\\|`, so a backslash never stands before the escape. */
function cell(text: string): string {
  return code(text).replaceAll('\\|', '\\ |').replaceAll('|', '\\|');
}

/** The first lines that fit, and then a line that counts the rest. */
function fit(lines: string[], bytes: number): string[] {
  let used = 0;
  const kept = lines.filter((line) => {
    used += Buffer.byteLength(line) + 1;
    return used <= bytes;
  });
  return kept.length < lines.length
    ? [...kept, '', `${lines.length - kept.length} more are left out. --json has all.`]
    : kept;
}

function rowLine({ key, action, nodes, reasons, impact }: Row): string {
  const more = reasons.length > MAX_REASONS ? [`and ${reasons.length - MAX_REASONS} more`] : [];
  const why = [...reasons.slice(0, MAX_REASONS).map(cell), ...more].join('<br>');
  return `| ${cell(key)} | ${impact.undrained ? `**${action}**` : action} | ${nodes} | ${why} |`;
}

function fullPlanLines(fullPlan: string): string[] {
  const lines = printable(fullPlan.trim()).split('\n');
  // No line of an indented block can end it, as one could end a fence.
  const block = fit(
    lines.map((line) => `    ${line}`),
    ROOM.fullPlan,
  );
  return ["<details><summary>The engine's plan</summary>", '', ...block, '', '</details>'];
}

export function renderMarkdown(report: Report): string {
  const { rows, remarks, resources, summary } = viewOf(report);
  const under = (head: string[], lines: string[], bytes: number): string[] =>
    lines.length > 0 ? [...head, ...fit(lines, bytes)] : [];
  const sections = [
    [`**${summary}**`],
    under(['| Group | Action | Nodes | Why |', '|---|---|--:|---|'], rows.map(rowLine), ROOM.rows),
    under(
      [],
      remarks.map(({ kind, text }) => `- **${kind}:** ${code(text)}`),
      ROOM.remarks,
    ),
    under(
      ['| Action | Resource |', '|---|---|'],
      resources.map(([action, what]) => `| ${action} | ${cell(what)} |`),
      ROOM.resources,
    ),
    report.fullPlan ? fullPlanLines(report.fullPlan) : [],
  ];
  return `${sections.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')}\n`;
}
