import type { Report } from '../impact/report.ts';
import { plural } from '../words.ts';
import { printable, table } from './text.ts';

export function renderReport(report: Report, _stream: NodeJS.WriteStream): string {
  const lines = [
    ...(report.fullPlan ? [report.fullPlan] : table(report.resources.map(({ action, address }) => [action, address]))),
    report.resourceChanges > 0 ? `${plural(report.resourceChanges, 'resource')} to change.` : 'No changes.',
    ...report.refusals.map((refusal) => `Refused: ${refusal}`),
  ];
  return `${printable(lines.join('\n'))}\n`;
}
