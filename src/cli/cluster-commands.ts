// Commands that talk to a running cluster, without the engine.
import type { Command } from 'commander';
import { kubeconfig, token } from '../workflows/kubeconfig.ts';
import { pause, resume } from '../workflows/pause.ts';
import { settle } from '../workflows/settle.ts';
import { status } from '../workflows/status.ts';
import { fileCommand, print, reportingCommand } from './command.ts';
import { statusLines } from './status-text.ts';
import { terminalHost } from './terminal.ts';

export function addClusterCommands(program: Command): void {
  reportingCommand(program, 'status', "show each group's versions and stale nodes").action(async (options) => {
    print(options, await status(options), statusLines);
  });

  reportingCommand(program, 'pause', 'stop changes to nodes at the next safe step').action(async (options) => {
    print(options, await pause(options), () => [
      'Paused. A running apply stops within seconds; an update that EKS has begun goes on.',
    ]);
  });

  reportingCommand(program, 'resume', 'end a pause').action(async (options) => {
    print(options, await resume(options), () => ['Resumed. Apply again to go on.']);
  });

  fileCommand(program, 'kubeconfig', 'print a kubeconfig').action(async (options) => {
    process.stdout.write(await kubeconfig(options));
  });

  program
    .command('token')
    .description('print a Kubernetes token; the kubeconfig calls this')
    .requiredOption('--cluster <name>', "the cluster's name")
    .requiredOption('--region <region>', 'its region')
    .option('--identity <json>', 'the profile and roles to use', (text) => JSON.parse(text))
    .action(async (options) => console.log(JSON.stringify(await token(options))));

  fileCommand(program, 'settle', 'bring nodes in line with the file; Terraform calls this').action(() =>
    settle({ host: terminalHost({}) }),
  );
}
