import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Engine, EngineOptions } from '../engine/engine.ts';
import type { Document } from '../terraform/document.ts';
import type { Options } from './host.ts';
import { awsOf, engineOf, openProject, type Project } from './project.ts';
import { synthesise } from './synth.ts';

export interface Workspace {
  project: Project;
  document: Document;
  engine: Engine;
  planFile: string;
}

/** A plan holds secrets, so it stays out of the user's folder, and goes when the work is done. */
export async function withPlanFile<Result>(work: (file: string) => Promise<Result>): Promise<Result> {
  const scratch = await mkdtemp(join(tmpdir(), 'eksmith-'));
  try {
    return await work(join(scratch, 'plan'));
  } finally {
    await rm(scratch, { recursive: true });
  }
}

/** Writes the output, and readies the engine. */
export async function inWorkspace<Result>(
  options: Options & EngineOptions,
  work: (workspace: Workspace) => Promise<Result>,
): Promise<Result> {
  const project = await openProject(options);
  const engine = engineOf(project.folder, options);
  const { document } = await synthesise(project, options);
  try {
    return await withPlanFile((planFile) => work({ project, document, engine, planFile }));
  } catch (error) {
    // The provider's own account of missing credentials is long, and doesn't say what to do.
    if (/credential|security token|SSO/.test((error as Error).message)) await (await awsOf(project)).caller();
    throw error;
  }
}
