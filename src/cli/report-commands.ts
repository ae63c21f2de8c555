// diff and explain, and the options and exit codes that they share with plan.
import { type Command, InvalidArgumentError, Option } from 'commander';
import { hasChanges, type Report } from '../impact/report.ts';
import { plural } from '../words.ts';
import { diff } from '../workflows/diff.ts';
import { explain } from '../workflows/explain.ts';
import { EXIT, reportingCommand } from './command.ts';
import { renderMarkdown } from './report-markdown.ts';
import { renderReport } from './report-text.ts';
import { hasColour, say } from './terminal.ts';

interface ReportOptions {
  json?: boolean;
  markdown?: boolean;
  maxDisturbed?: number;
  detailedExitcode?: boolean;
}

export function maxDisturbedOption(): Option {
  return new Option('--max-disturbed <nodes>', 'exit with 3 if more nodes are disturbed').argParser((text) => {
    if (!/^\d+$/.test(text)) throw new InvalidArgumentError('Give a whole number of nodes, 0 or more.');
    return Number(text);
  });
}

export function withReportOptions(command: Command): Command {
  return command
    .addOption(new Option('--markdown', 'print the result as a pull request comment').conflicts('json'))
    .addOption(maxDisturbedOption())
    .option('--detailed-exitcode', 'exit with 2 if there are changes');
}

export function printReport(report: Report, { json, markdown, maxDisturbed, detailedExitcode }: ReportOptions): void {
  if (json) process.stdout.write(`${JSON.stringify(report, null, 2)}\n`);
  else process.stdout.write(markdown ? renderMarkdown(report) : renderReport(report, hasColour(process.stdout)));

  if (report.refusals.length > 0) process.exitCode = EXIT.failed;
  else if (maxDisturbed !== undefined && report.disturbedNodes > maxDisturbed) {
    say(`eksmith: This disturbs up to ${plural(report.disturbedNodes, 'node')}, and the limit is ${maxDisturbed}.`);
    process.exitCode = EXIT.overLimit;
  } else if (detailedExitcode && hasChanges(report)) process.exitCode = EXIT.changes;
}

export function addReportCommands(program: Command): void {
  withReportOptions(
    reportingCommand(program, 'diff', 'say what an edit does to nodes, with no engine and no AWS')
      .option('--base <revision>', 'compare with this git revision (default: HEAD)')
      .option('--from <file>', 'compare with this file, or the one in this folder'),
  ).action(async (options) => printReport(await diff(options), options));

  withReportOptions(
    program
      .command('explain <plan.json>')
      .description('say what any Terraform plan does to EKS nodes, from its `show -json`')
      .option('--json', 'print the result as JSON'),
  ).action(async (file, options) => printReport(await explain(file), options));
}
