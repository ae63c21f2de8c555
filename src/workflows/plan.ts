import { CLUSTER, GATE, groupAddresses, SETTLE } from '../compile/addresses.ts';
import type { EngineOptions, SavedPlan } from '../engine/engine.ts';
import { clusterEditRefusals } from '../impact/cluster-edits.ts';
import { effectsOfWork } from '../impact/live.ts';
import { type GroupChange, ownFindings, pairUp } from '../impact/own.ts';
import { ByAddress, plannedEdits, snapshotsIn } from '../impact/own-plan.ts';
import { addEvidence, isExplained, predictWork, type Situation, withRolls } from '../impact/predict.ts';
import { clusterRefusals, startRefusals } from '../impact/refusals.ts';
import { type Findings, type Report, toReport } from '../impact/report.ts';
import { autoModeLosses, uncountedLosses, uncountedNodes } from '../impact/uncounted.ts';
import { describeObstacles } from '../settle/drain/pods.ts';
import { preflight } from '../settle/drain/preflight.ts';
import type { View } from '../settle/drain/view.ts';
import { skippedVersion, templateRefusals, ungatedRefusals, upgradeRefusals } from '../settle/refusals.ts';
import { deletionCommand } from '../settle/steps/retire.ts';
import { isPaused, type Work } from '../settle/work.ts';
import { destroys } from '../terraform/plan.ts';
import { readPlan } from '../terraform/plan-json.ts';
import { currentObject, dynamicValue, nameIn, type State } from '../terraform/state.ts';
import { type Options, progress } from './host.ts';
import { type Attempt, type Survey, surveyNodes, surveyPods } from './survey.ts';
import { inWorkspace, type Workspace } from './workspace.ts';

export interface PlanOptions extends Options, EngineOptions {
  /** The name of the running cluster, as consent to a plan that deletes it. */
  replaceCluster?: string;
  /** Adds the engine's own rendering of the plan to the report. */
  full?: boolean;
}

/** Says what an apply would do. It changes nothing in AWS. */
export function plan(options: PlanOptions = {}): Promise<Report> {
  return inWorkspace(options, async (workspace) => (await makePlan(workspace, options)).report);
}

interface Reading {
  state: State;
  changes: Map<string, GroupChange>;
  nodes: Attempt<Survey>;
  pods?: Attempt<View>;
}

/** Runs the engine once, and reads the state, AWS and Kubernetes meanwhile. */
export async function makePlan(
  workspace: Workspace,
  options: PlanOptions,
  toApply = false,
): Promise<{ saved: SavedPlan; report: Report }> {
  const { project, engine, planFile } = workspace;
  progress(options, 'Planning');
  let [saved, reading] = await Promise.all([engine.plan(planFile), read(workspace)]);
  const { state, changes, nodes } = reading;
  const situation = { ...project, state, actions: new ByAddress(saved.changes) };
  const movesCluster = situation.actions.at(CLUSTER).some(destroys);
  const work = nodes.value && predictWork(situation, nodes.value.owner, nodes.value.live);

  let resources = saved.changes;
  if (work && hasLiveWork(work) && situation.actions.at(SETTLE).length === 0) {
    // The engine sees nothing for settle to do, so it has to be told.
    if (toApply) saved = await engine.plan(planFile, [`-replace=${SETTLE}`]);
    resources = toApply
      ? saved.changes
      : [...resources, { address: SETTLE, action: 'replace' }, { address: GATE, action: 'update' }];
  }
  addEvidence(changes, situation, work);
  await explainRest(workspace, saved, situation, changes);
  const { groups, refusals } = ownFindings(changes);
  const report = toReport({
    groups,
    resources,
    refusals: [
      ...clusterRefusals(saved.changes, state, project.cluster.name, options.replaceCluster),
      ...startRefusals(saved.changes, project.cluster),
      ...editRefusals(workspace, state),
      ...(movesCluster ? [] : [...refusals, ...liveRefusals(situation, nodes.value, work)]),
    ],
    notes: [
      ...(nodes.value && work ? liveNotes(state, nodes.value, work) : nodes.note ? [nodes.note] : []),
      ...uncountedNotes(workspace, saved, state),
    ],
    fullPlan: options.full ? await engine.show(saved, '-no-color') : undefined,
  });
  if (!nodes.value || !work || movesCluster || report.disturbedNodes === 0) return { saved, report };
  const { blockers = [], notes = [] } = podFindings(
    reading.pods ?? (await surveyPods(nodes.value)),
    withRolls(work, groups, changes),
  );
  return { saved, report: { ...report, blockers, notes: [...report.notes, ...notes] } };
}

async function read({ project, document, engine }: Workspace): Promise<Reading> {
  const state = await engine.state();
  const applied = snapshotsIn(dynamicValue(currentObject(state, GATE), 'input'));
  const changes = pairUp(applied, snapshotsIn(document.blocks.get(GATE)?.input));
  const nodes = await surveyNodes(project, state);
  const drains = toReport(ownFindings(changes)).disturbedNodes > 0;
  return { state, changes, nodes, pods: nodes.value && drains ? await surveyPods(nodes.value) : undefined };
}

function hasLiveWork({ groups, retiring }: Work): boolean {
  return retiring.length > 0 || groups.some((work) => effectsOfWork(work, []).some(({ action }) => action !== 'none'));
}

/** `show -json` loads the provider again, so it runs only for changes that don't come from the file. */
async function explainRest(
  { engine }: Workspace,
  saved: SavedPlan,
  situation: Situation,
  changes: Map<string, GroupChange>,
): Promise<void> {
  // A data source reports no drift, so any change of an existing cluster counts as one.
  const drifted =
    !!situation.cluster.existing ||
    saved.drift.some(({ address }) => address === CLUSTER || address.startsWith('aws_launch_template.'));
  const unexplained = situation.cluster.groups.filter(
    (group) => !isExplained(changes.get(group.key) ?? {}, group, situation, drifted),
  );
  if (unexplained.length === 0) return;
  const objects = new ByAddress(readPlan(await engine.show(saved, '-json')));
  for (const group of unexplained) Object.assign(changes.get(group.key) ?? {}, { edits: plannedEdits(objects, group) });
}

function uncountedNotes({ project, document }: Workspace, { changes }: SavedPlan, state: State): string[] {
  const body = document.blocks.get(CLUSTER);
  const losses = body?.compute_config ? autoModeLosses(currentObject(state, CLUSTER)?.attributes, body) : [];
  return [...uncountedNodes(project.cluster), ...uncountedLosses(changes), ...losses];
}

function editRefusals({ project, document }: Workspace, state: State): string[] {
  const [body, running] = [document.blocks.get(CLUSTER), currentObject(state, CLUSTER)?.attributes];
  return body && running?.name === project.cluster.name ? clusterEditRefusals(body, running) : [];
}

function liveRefusals(
  { cluster, state, actions }: Situation,
  survey: Survey | undefined,
  work: Work | undefined,
): string[] {
  if (!survey || !work)
    return skippedVersion(
      String(currentObject(state, CLUSTER)?.attributes.version ?? cluster.version),
      cluster.version,
    );
  const stateNames = new Set(state.objects.map(nameIn));
  // A template that this plan changes may be the very fix for what the live one lacks.
  const settledTemplates = work.groups.filter(({ wanted }) => actions.at(groupAddresses(wanted).template).length === 0);
  return [
    ...(cluster.existing ? [] : upgradeRefusals(survey.cluster.version, cluster.version, survey.live)),
    ...settledTemplates.flatMap(({ wanted, group }) => templateRefusals(wanted, group, survey.live)),
    ...(currentObject(state, GATE)
      ? []
      : ungatedRefusals(work.retiring.map(({ group }) => group).filter(({ name }) => stateNames.has(name)))),
  ];
}

function liveNotes(state: State, { cluster, live }: Survey, { retiring }: Work): string[] {
  const stateNames = new Set(state.objects.map(nameIn));
  const orphans = retiring.map(({ group }) => group).filter(({ name }) => !stateNames.has(name));
  return [
    ...(isPaused(live.groups) ? ['Changes to nodes are paused: an apply changes all else, and then fails.'] : []),
    ...orphans.map(
      (group) =>
        `${group.name} is in no state. Once an apply has drained it, delete it: ${deletionCommand(cluster.arn, group)}`,
    ),
  ];
}

function podFindings({ value: view, note }: Attempt<View>, work: Work): Findings {
  if (!view) return { notes: note ? [note] : [] };
  const { blockers, delays } = preflight(view, work);
  return { blockers: describeObstacles([...blockers, ...delays]) };
}
