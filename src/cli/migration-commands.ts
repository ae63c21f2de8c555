// Commands that bring a cluster to eksmith, and take it away again.
import type { Command } from 'commander';
import { plural } from '../words.ts';
import type { Migration } from '../workflows/migrate.ts';
import { engineCommand, print } from './command.ts';
import { atTerminal } from './terminal.ts';

export function addMigrationCommands(program: Command): void {
  engineCommand(program, 'migrate', 'adopt the terraform-aws-eks cluster of the root in this folder')
    .option('--write', 'write the files, and prove them by a plan (default: only show)')
    .option('--module <address>', 'the module call, if the state has several')
    .option('--state <file>', "read this state, not the backend's")
    .option('--undo', 'put back the files that --write or eject changed')
    .action(async (options) => {
      const { migrate, undo } = await import('../workflows/migrate.ts');
      if (options.undo) print(options, await undo(atTerminal(options)), () => ['Your files are as they were.']);
      else print(options, await migrate(atTerminal(options)), migrationLines);
    });

  engineCommand(program, 'eject', 'leave eksmith: write plain Terraform with the live values').action(
    async (options) => {
      const { eject } = await import('../workflows/eject.ts');
      print(options, await eject(atTerminal(options)), ({ files }) => [
        `Changed ${files.join(', ')}. A plan changes no AWS resource. Apply it with your engine.`,
      ]);
    },
  );
}

function migrationLines({ module, file, files, moves, notes, written, updates }: Migration): string[] {
  const section = (title: string, lines: string[]): string[] =>
    lines.length > 0 ? ['', title, ...lines.map((line) => `  ${line.replaceAll('\n', '\n    ')}`)] : [];
  return [
    ...(written ? [] : ['eksmith.yaml would be:', '', file]),
    `${plural(Object.keys(moves).length, 'resource')} of ${module} ${written ? 'move' : 'would move'} to new addresses.`,
    ...section(written ? 'Files changed:' : 'Files that would change:', files),
    ...section('The first apply changes in place:', updates),
    ...section('To review:', notes),
    '',
    written
      ? 'A plan deletes nothing and disturbs no node. Review the files, then run `eksmith apply`.'
      : 'Nothing was written. Run `eksmith migrate --write`.',
  ];
}
