import { Command } from 'commander';
import { EksmithError, messageOf } from '../errors.ts';
import { InvalidFileError } from '../spec/problems.ts';
import { addClusterCommands } from './cluster-commands.ts';
import { EXIT } from './command.ts';
import { addEngineCommands } from './engine-commands.ts';
import { addFileCommands } from './file-commands.ts';
import { addMigrationCommands } from './migration-commands.ts';
import { addReportCommands } from './report-commands.ts';
import { say } from './terminal.ts';

/** Set by the build. */
declare const EKSMITH_VERSION: string;

// A reader that goes away, as `head` does, must not end an apply.
for (const stream of [process.stdout, process.stderr]) stream.on('error', () => {});

const program = new Command('eksmith')
  .description(
    'One typed file for an Amazon EKS cluster. Compiles to Terraform, plans in nodes, and drains before it deletes.',
  )
  .version(EKSMITH_VERSION);
addFileCommands(program);
addReportCommands(program);
addEngineCommands(program);
addClusterCommands(program);
addMigrationCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  const known = error instanceof EksmithError;
  process.exitCode = known && error.code === 'over-limit' ? EXIT.overLimit : EXIT.failed;
  const problems = error instanceof InvalidFileError ? error.problems : undefined;
  const message = known ? messageOf(error) : String(error);
  if (program.args.includes('--json')) {
    console.log(JSON.stringify({ error: { code: known ? error.code : 'unexpected', message, problems } }, null, 2));
  }
  say(problems ? message : `eksmith: ${message}`);
  if (process.env.EKSMITH_DEBUG) console.error(error);
}
