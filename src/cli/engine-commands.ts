// Commands that run the engine.
import type { Command } from 'commander';
import { plural } from '../words.ts';
import { apply, destroy } from '../workflows/apply.ts';
import { plan } from '../workflows/plan.ts';
import { roll } from '../workflows/roll.ts';
import { engineCommand, print } from './command.ts';
import { maxDisturbedOption, printReport, withReportOptions } from './report-commands.ts';
import { atTerminal } from './terminal.ts';

function planCommand(program: Command, usage: string, description: string): Command {
  return engineCommand(program, usage, description)
    .option('--full', "also show the engine's own plan")
    .option('--replace-cluster <name>', 'allow a plan that deletes this cluster');
}

export function addEngineCommands(program: Command): void {
  withReportOptions(planCommand(program, 'plan', 'say what an apply would do')).action(async (options) =>
    printReport(await plan(atTerminal(options)), options),
  );

  planCommand(program, 'apply', 'plan, ask, and apply that plan')
    .addOption(maxDisturbedOption())
    .option('-y, --yes', "don't ask")
    .action(async (options) =>
      print(options, await apply(atTerminal(options)), ({ applied }) => (applied ? ['Applied.'] : [])),
    );

  engineCommand(program, 'roll <group>', "drain and replace a group's nodes")
    .option('-y, --yes', "don't ask")
    .action(async (key, options) => {
      // Naming the group is consent enough where nobody can be asked.
      const rolled = await roll(key, atTerminal({ ...options, yes: options.yes || !process.stdin.isTTY }));
      print(options, rolled, ({ nodes }) => [`Replaced ${plural(nodes, 'node')} of ${key}.`]);
    });

  engineCommand(program, 'destroy', 'delete the cluster and all else in its state, without draining')
    .option('-y, --yes', "don't ask")
    .action(async (options) =>
      print(options, await destroy(atTerminal(options)), ({ applied }) => (applied ? ['Destroyed.'] : [])),
    );
}
