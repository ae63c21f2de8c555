import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Engine, EngineOptions, SavedPlan } from '../engine/engine.ts';
import { clusterRefusals } from '../impact/refusals.ts';
import type { Report } from '../impact/report.ts';
import { type Options, progress } from './host.ts';
import { awsOf, engineOf, openProject, type Project } from './project.ts';
import { synthesise } from './synth.ts';

export interface PlanOptions extends Options, EngineOptions {
  /** The name of the running cluster, as consent to a plan that deletes it. */
  replaceCluster?: string;
  /** Adds the engine's own rendering of the plan to the report. */
  full?: boolean;
}

export interface Workspace {
  project: Project;
  engine: Engine;
  planFile: string;
}

/** Writes the output, and lends a place for a plan. A plan holds secrets, so it stays out of the user's folder. */
export async function inWorkspace<Result>(
  options: PlanOptions,
  work: (workspace: Workspace) => Promise<Result>,
): Promise<Result> {
  const project = await openProject(options);
  const engine = engineOf(project.folder, options);
  await synthesise(project, options);
  const scratch = await mkdtemp(join(tmpdir(), 'eksmith-'));
  try {
    return await work({ project, engine, planFile: join(scratch, 'plan') });
  } catch (error) {
    // The provider's own account of missing credentials is long, and doesn't say what to do.
    if (/credential|security token|SSO/i.test((error as Error).message)) await (await awsOf(project)).caller();
    throw error;
  } finally {
    await rm(scratch, { recursive: true });
  }
}

export async function makePlan(
  { project, engine, planFile }: Workspace,
  options: PlanOptions,
): Promise<{ saved: SavedPlan; report: Report }> {
  progress(options, 'Planning');
  const [saved, state] = await Promise.all([engine.plan(planFile), engine.state()]);
  const refusals = clusterRefusals(saved.changes, state, project.cluster.name, options.replaceCluster);
  const fullPlan = options.full ? await engine.show(saved, '-no-color') : undefined;
  return { saved, report: { resources: saved.changes, resourceChanges: saved.changes.length, refusals, fullPlan } };
}

/** Says what an apply would do. It changes nothing in AWS. */
export function plan(options: PlanOptions = {}): Promise<Report> {
  return inWorkspace(options, async (workspace) => (await makePlan(workspace, options)).report);
}
