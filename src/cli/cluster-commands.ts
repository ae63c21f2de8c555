// Commands that talk to a running cluster, without the engine.
import type { Command } from 'commander';
import { kubeconfig, token } from '../workflows/kubeconfig.ts';
import { settle } from '../workflows/settle.ts';
import { fileCommand } from './command.ts';
import { terminalHost } from './terminal.ts';

export function addClusterCommands(program: Command): void {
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
