import { styleText } from 'node:util';
import { disturbedBy, type GroupImpact, type Report } from '../impact/report.ts';
import { type Remark, type Row, viewOf } from './report-view.ts';
import { oneLine, printable, table } from './text.ts';

type Style = Parameters<typeof styleText>[0];
type Paint = (style: Style, text: string) => string;

const REMARK_STYLES: Record<Remark['kind'], Style> = { Refused: 'red', Blocked: 'red', Warning: 'red', Note: 'cyan' };

function styleOf(impact: GroupImpact): Style {
  if (impact.undrained) return ['bold', 'red'];
  return disturbedBy(impact) > 0 ? 'yellow' : 'green';
}

function groupLines(rows: Row[], paint: Paint): string[] {
  if (rows.length === 0) return [];
  const lines: { cells: string[]; style: Style }[] = [
    { cells: ['GROUP', 'ACTION', 'NODES', 'WHY'], style: 'bold' },
    ...rows.flatMap(({ key, action, nodes, reasons: [first = '', ...others], impact }) => [
      { cells: [key, action, nodes, first], style: styleOf(impact) },
      ...others.map((reason) => ({ cells: ['', '', '', reason], style: styleOf(impact) })),
    ]),
  ];
  return table(lines.map(({ cells }) => cells.map(oneLine))).map((line, at) => paint(lines[at]?.style ?? [], line));
}

export function renderReport(report: Report, colour: boolean): string {
  const paint: Paint = (style, text) => (colour ? styleText(style, text, { validateStream: false }) : text);
  const { rows, remarks, resources, summary } = viewOf(report);
  const sections = [
    report.fullPlan ? [printable(report.fullPlan.trim())] : [],
    groupLines(rows, paint),
    remarks.map(
      ({ kind, text }) => `${paint(REMARK_STYLES[kind], `${kind}:`)} ${printable(text).replaceAll('\n', '\n  ')}`,
    ),
    report.fullPlan ? [] : table(resources.map((cells) => cells.map(oneLine))),
    [paint('bold', summary)],
  ];
  return `${sections.flatMap((lines) => (lines.length > 0 ? lines.join('\n') : [])).join('\n\n')}\n`;
}
