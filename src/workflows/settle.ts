import { EksmithError, messageOf } from '../errors.ts';
import { runGuard } from '../settle/guard.ts';
import { readStepInput } from '../settle/input.ts';
import { runSettle } from '../settle/run.ts';
import { systemClock } from '../settle/run-context.ts';
import { type Options, progress } from './host.ts';
import { connectAws, connectKubernetes } from './project.ts';

const WARNING =
  'Apply again to go on, or revert the edit. Do not use -target, -exclude, untaint or -refresh=false now: each lets Terraform delete a group undrained.';

/** The step that Terraform runs. Its input comes in the environment. */
export async function settle(options: Pick<Options, 'host'> & { signal?: AbortSignal } = {}): Promise<void> {
  const { step, input, identity } = readStepInput(process.env);
  if (step === 'handover') return (await import('./handover.ts')).runHandover(input, identity);
  const aws = await connectAws(input.cluster, identity);
  if (step === 'guard') return runGuard(input, aws.cloud);
  try {
    await runSettle(input, {
      cloud: aws.cloud,
      kubernetes: (cluster) => connectKubernetes(aws, cluster),
      clock: systemClock,
      say: (message) => progress(options, message, 'settle'),
      signal: options.signal,
    });
  } catch (cause) {
    throw new EksmithError(cause instanceof EksmithError ? cause.code : 'aws', `${messageOf(cause)}\n${WARNING}`, {
      cause,
    });
  }
}
