import { existsSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { EngineOptions, SavedPlan } from '../engine/engine.ts';
import { EksmithError } from '../errors.ts';
import { ByAddress } from '../impact/own-plan.ts';
import { predictWork } from '../impact/predict.ts';
import { describeChanges, ejectedFile, stepsOf, unfinishedWork } from '../migrate/eject.ts';
import type { FileEdits } from '../migrate/types.ts';
import { LOCK_FILE } from '../project/lock-file.ts';
import { OUTPUT_FILE } from '../project/terraform-files.ts';
import { withEdits } from '../project/undo.ts';
import { readPlan } from '../terraform/plan-json.ts';
import { readProviderSchema } from '../terraform/provider-schema.ts';
import { type Options, progress } from './host.ts';
import { surveyNodes } from './survey.ts';
import { inWorkspace, type Workspace } from './workspace.ts';

/** Replaces eksmith's files with plain Terraform, and names those written or removed. It never applies. */
export function eject(options: Options & EngineOptions = {}): Promise<{ files: string[] }> {
  return inWorkspace(options, async (workspace) => {
    const { project, document, engine } = workspace;
    progress(options, 'Reading what runs');
    const saved = await settledPlan(workspace);
    const [planned, schema] = await Promise.all([engine.show(saved, '-json'), engine.providerSchema()]);
    const name = freeName(project.folder);
    const edits: FileEdits = new Map([
      [name, ejectedFile(project.cluster, document, readPlan(planned), readProviderSchema(schema))],
      [OUTPUT_FILE, null],
      [LOCK_FILE, null],
      [basename(project.file), null],
    ]);
    progress(options, `Planning with ${name}`);
    await withEdits(project.folder, edits, () => prove(workspace));
    return { files: [...edits.keys()] };
  });
}

function freeName(folder: string): string {
  for (let count = 1; ; count++) {
    const stem = count === 1 ? 'eks' : `eks-${count}`;
    // OpenTofu would read a .tofu file in place of ours.
    if (!['tf', 'tofu'].some((ending) => existsSync(join(folder, `${stem}.${ending}`)))) return `${stem}.tf`;
  }
}

async function settledPlan({ project, engine, planFile }: Workspace): Promise<SavedPlan> {
  const state = await engine.state();
  const [saved, { value: survey, note }] = await Promise.all([engine.plan(planFile), surveyNodes(project, state)]);
  if (!survey)
    throw new EksmithError('refused', note ?? 'This file has not been applied. Run `eksmith apply`, then eject.');
  const work = predictWork({ ...project, state, actions: new ByAddress(saved.changes) }, survey.owner, survey.live);
  const unfinished = unfinishedWork(saved.changes, work);
  if (unfinished.length > 0)
    throw new EksmithError('refused', [...unfinished, 'Run `eksmith apply`, then eject.'].join('\n'));
  return saved;
}

async function prove({ project, engine, planFile }: Workspace): Promise<void> {
  const steps = stepsOf(project.cluster);
  const saved = await engine.plan(planFile);
  if (saved.changes.every(({ address }) => steps.has(address))) return;
  const objects = readPlan(await engine.show(saved, '-json')).filter(({ address }) => !steps.has(address));
  const problem = 'Plain Terraform would change these, so your files are as they were:';
  throw new EksmithError('refused', [problem, ...describeChanges(objects)].join('\n'));
}
