import { CLUSTER } from '../compile/addresses.ts';
import { EksmithError } from '../errors.ts';
import { type Report, toReport } from '../impact/report.ts';
import { currentObject } from '../terraform/state.ts';
import { plural } from '../words.ts';
import { progress } from './host.ts';
import { makePlan, type PlanOptions } from './plan.ts';
import { inWorkspace } from './workspace.ts';

export interface ApplyOptions extends PlanOptions {
  /** Consents without being asked. */
  yes?: boolean;
  /** Refuses a plan that disturbs more nodes than this. */
  maxDisturbed?: number;
}

export interface Applied extends Report {
  /** False when there was nothing to do. */
  applied: boolean;
}

export async function getConsent({ yes, host }: ApplyOptions, question: string): Promise<void> {
  if (yes) return;
  if (!host?.ask)
    throw new EksmithError(
      'refused',
      'There is no terminal to ask on, so nothing was changed. Pass --yes to go ahead.',
    );
  if (!(await host.ask(question))) throw new EksmithError('refused', 'Cancelled. Nothing was changed.');
}

/** Plans, shows the report, asks, and applies exactly that plan. */
export function apply(options: ApplyOptions = {}): Promise<Applied> {
  return inWorkspace(options, async (workspace) => {
    const { saved, report } = await makePlan(workspace, options, true);
    options.host?.notify?.({ type: 'plan', report });
    if (report.refusals.length > 0) throw new EksmithError('refused', 'The plan is refused. Nothing was changed.');
    if (options.maxDisturbed !== undefined && !(report.disturbedNodes <= options.maxDisturbed)) {
      throw new EksmithError(
        'over-limit',
        `This disturbs ${plural(report.disturbedNodes, 'node')}, and the limit is ${options.maxDisturbed}. Nothing was changed.`,
      );
    }
    if (saved.changes.length === 0 && !saved.outputsChange) return { ...report, applied: false };
    await getConsent(options, 'Apply this plan?');
    await workspace.engine.apply(saved);
    return { ...report, applied: true };
  });
}

/** Deletes everything in the state, without draining. */
export function destroy(options: ApplyOptions = {}): Promise<Applied> {
  return inWorkspace(options, async ({ project, engine, planFile }) => {
    const { name, existing, deletionProtection } = project.cluster;
    const running = currentObject(await engine.state(), CLUSTER)?.attributes;
    if (running && (deletionProtection || running.deletion_protection)) {
      const remedy = 'Set deletionProtection: false, and apply that first.';
      throw new EksmithError('refused', `${running.name} has deletion protection, so nothing was deleted. ${remedy}`);
    }
    progress(options, 'Planning');
    const saved = await engine.plan(planFile, ['-destroy']);
    const report = toReport({ resources: saved.changes });
    options.host?.notify?.({ type: 'plan', report });
    if (saved.changes.length === 0) return { ...report, applied: false };
    const what = existing && !running ? `everything above, and leave ${name} running` : `${name} and everything above`;
    await getConsent(options, `Destroy ${what}? Nodes are not drained.`);
    await engine.apply(saved);
    return { ...report, applied: true };
  });
}
