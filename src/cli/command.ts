// What commands have in common: their shared options, and how a result is printed.
import type { Command } from 'commander';
import { printable } from './text.ts';

export const EXIT = { failed: 1, changes: 2, overLimit: 3 };

export function fileCommand(program: Command, usage: string, description: string): Command {
  return program
    .command(usage)
    .description(description)
    .option('-c, --config <file>', 'the eksmith file, or its folder (default: this folder)');
}

export function reportingCommand(program: Command, usage: string, description: string): Command {
  return fileCommand(program, usage, description).option('--json', 'print the result as JSON');
}

export function engineCommand(program: Command, usage: string, description: string): Command {
  const append = (value: string, values: string[] = []): string[] => [...values, value];
  return reportingCommand(program, usage, description)
    .option('--engine <program>', 'tofu or terraform (default: EKSMITH_ENGINE, else the first on PATH)')
    .option('--var <name=value>', 'a variable of your own Terraform (repeatable)', append)
    .option('--var-file <file>', 'a file of such variables (repeatable)', append);
}

export function print<Result>({ json }: { json?: boolean }, result: Result, lines: (result: Result) => string[]): void {
  const text = json ? JSON.stringify(result, null, 2) : printable(lines(result).join('\n'));
  if (text) process.stdout.write(`${text}\n`);
}
