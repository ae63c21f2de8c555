import { readStepInput } from '../settle/input.ts';
import { runSettle } from '../settle/run.ts';
import type { Options } from './host.ts';
import { connectAws } from './project.ts';

/** The step that Terraform runs. Its input comes in the environment. */
export async function settle(_options: Pick<Options, 'host'> = {}): Promise<void> {
  const { step, input, identity } = readStepInput(process.env);
  const aws = await connectAws(input.cluster, identity);
  if (step === 'guard') await aws.caller();
  else await runSettle(input, aws.cloud);
}
