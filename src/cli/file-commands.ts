// Commands that work on the file, its lock and its output.
import { relative } from 'node:path';
import type { Command } from 'commander';
import { plural } from '../words.ts';
import { init } from '../workflows/init.ts';
import { synth } from '../workflows/synth.ts';
import { type Updated, update } from '../workflows/update.ts';
import { validate } from '../workflows/validate.ts';
import { print, reportingCommand } from './command.ts';
import { terminalHost } from './terminal.ts';
import { table } from './text.ts';

export function addFileCommands(program: Command): void {
  reportingCommand(
    program,
    'init',
    'write a starter file: YAML, or JSON or TypeScript with -c eksmith.json or -c eksmith.ts',
  )
    .option('--name <name>', "the cluster's name (default: the folder's)")
    .option('--region <region>', 'its region (default: AWS_REGION, else us-east-1)')
    .action(async (options) => {
      print(options, await init(options), ({ file }) => [
        `Wrote ${relative('.', file)}. Its Kubernetes API is private: see endpoint. Next, run \`eksmith plan\`.`,
      ]);
    });

  reportingCommand(program, 'validate', 'check the file').action(async (options) => {
    print(options, await validate(options), ({ file, groups }) => [
      `${relative('.', file)} is valid, with ${plural(groups.length, 'node group')}.`,
    ]);
  });

  reportingCommand(program, 'synth', 'write eksmith.tf.json beside the file')
    .option('--check', 'write nothing, and fail if it is stale')
    .action(async (options) => {
      print(options, await synth({ ...options, host: terminalHost(options) }), ({ file, changed }) => [
        changed ? `Wrote ${relative('.', file)}.` : `${relative('.', file)} is up to date.`,
      ]);
    });

  reportingCommand(
    program,
    'update [target]',
    'move the lock: all of it, images, addons, or one image family or add-on',
  )
    .option('--to <release>', 'go to this release or version, not the newest')
    .option('--from <folder>', "take what another cluster's lock pins")
    .option('--dry-run', 'show what would move')
    .action(async (target, options) => print(options, await update({ ...options, target }), updateLines));
}

function updateLines({ moves, unmatched }: Updated): string[] {
  const rows = moves.map(({ entry, from, to, groups }) => [entry, `${from ?? 'none'} → ${to}`, groups.join(', ')]);
  return [
    ...(moves.length > 0 ? table(rows) : ['The lock is up to date.']),
    ...unmatched.map((entry) => `${entry} stays, as the other lock doesn't pin it.`),
  ];
}
