import { existsSync } from 'node:fs';
import { dirname, extname, join, resolve } from 'node:path';
import type { Aws } from '../aws/index.ts';
import { CLUSTER, OWNER } from '../compile/addresses.ts';
import type { EngineOptions } from '../engine/engine.ts';
import { EksmithError } from '../errors.ts';
import { fingerprints } from '../migrate/first-apply.ts';
import { KEPT_FILE, keptFiles, MOVED_FILE } from '../migrate/kept.ts';
import { faultsOf, updatesOf } from '../migrate/proof.ts';
import { backendText, editRoot, networkOf, type RootFiles } from '../migrate/root/index.ts';
import { findSource, isHelper, Names, type Source } from '../migrate/source.ts';
import { translate } from '../migrate/translate/index.ts';
import { toYaml } from '../migrate/translate/yaml.ts';
import type { FileEdits, Translation } from '../migrate/types.ts';
import { FILE_NAMES } from '../project/load.ts';
import { LOCK_FILE, lockText } from '../project/lock-file.ts';
import { OUTPUT_FILE, readTerraformFiles } from '../project/terraform-files.ts';
import { readText, writeText } from '../project/text.ts';
import { UNDO_FILE, undoEdits, withEdits } from '../project/undo.ts';
import { check } from '../spec/check.ts';
import { type Lock, lockNeeds } from '../spec/lock.ts';
import { formatPath } from '../spec/problems.ts';
import { readPlan } from '../terraform/plan-json.ts';
import { readProviderSchema } from '../terraform/provider-schema.ts';
import { summariseRoot } from '../terraform/root.ts';
import { clusterLocation, currentObject } from '../terraform/state.ts';
import { type Options, progress } from './host.ts';
import { accessAdvice, pullState, readFacts } from './migration-source.ts';
import { pinImage } from './pins.ts';
import { connectAws, engineOf, usableIdentity } from './project.ts';
import { synth } from './synth.ts';
import { withPlanFile } from './workspace.ts';

export interface MigrateOptions extends Options, EngineOptions {
  /** The module call to adopt, if the state has several. */
  module?: string;
  /** A state file to read, in place of the backend's. */
  state?: string;
  /** Writes the files, and proves them by a plan. Without it, nothing is written. */
  write?: boolean;
}

export interface Migration {
  module: string;
  /** The text of eksmith.yaml. */
  file: string;
  /** The files that are written, edited or removed. */
  files: string[];
  /** The new address of each AWS resource, by its old one. */
  moves: Record<string, string>;
  notes: string[];
  written: boolean;
  /** What the first apply changes in place. Known only with `write`. */
  updates: string[];
}

const KEPT_FILES = [KEPT_FILE, MOVED_FILE];

function folderOf({ config = '.' }: Options): string {
  return /^\.(ya?ml|json|ts)$/.test(extname(config)) ? dirname(resolve(config)) : resolve(config);
}

async function rootFiles(folder: string): Promise<RootFiles> {
  const read = (path: string) => readTerraformFiles(join(folder, path));
  return { root: await read('.'), read, lockFile: await readText(join(folder, '.terraform.lock.hcl'), 50) };
}

/** Adopts the terraform-aws-eks cluster of the root in this folder. It never applies, and never writes state. */
export async function migrate(options: MigrateOptions = {}): Promise<Migration> {
  const folder = folderOf(options);
  const existing = [...FILE_NAMES, LOCK_FILE, OUTPUT_FILE, ...KEPT_FILES].find((name) =>
    existsSync(join(folder, name)),
  );
  if (existing)
    throw new EksmithError(
      'refused',
      `${existing} is already here, and one folder is one cluster. \`eksmith migrate --undo\` takes a migration back.`,
    );
  const files = await rootFiles(folder);
  const backend = backendText(files.root);
  const source = findSource(await pullState(folder, backend, options), options.module);

  const identity = summariseRoot(files.root.map(({ body }) => body)).provider ?? {};
  const aws = await connectAws(clusterLocation(source.cluster), usableIdentity(identity));
  const facts = await readFacts(source, aws);
  const names = new Names(source);
  const translation = translate(source, names, { ...facts, network: await networkOf(files, source) });
  const [root, { lock, notes }, advice] = await Promise.all([
    editRoot(files, source, names, translation),
    finishLock(translation, aws),
    accessAdvice(aws, facts.cluster),
  ]);
  const file = toYaml(translation.file);
  const edits: FileEdits = new Map([
    ...root.edits,
    ['eksmith.yaml', file],
    [LOCK_FILE, lockText(lock)],
    ...[OUTPUT_FILE, ...KEPT_FILES].map((path) => [path, null] as const),
  ]);
  const moves = source.objects
    .filter((object) => !isHelper(object))
    .map((object) => [object.address, translation.modelled.get(object.address) ?? names.kept(object)]);
  const migration = {
    module: source.address,
    file,
    files: [...edits.keys()].sort(),
    moves: Object.fromEntries(moves),
    written: false,
    updates: [],
  };
  const found = [...translation.notes, ...notes, ...root.notes];
  if (!options.write) return { ...migration, notes: [...found, ...advice] };

  const stateFlags = options.state && !backend ? [`-state=${resolve(options.state)}`] : [];
  const proof = await withEdits(folder, edits, () =>
    prove({ folder, source, names, translation, stateFlags }, options),
  );
  return { ...migration, written: true, updates: proof.updates, notes: [...found, ...proof.notes, ...advice] };
}

/** The state has a managed group's release without its id, and a self-managed one's id without its full release. */
async function finishLock({ file, lock }: Translation, { catalogue }: Aws): Promise<{ lock: Lock; notes: string[] }> {
  const { cluster, problems } = check(file);
  if (problems.length > 0) {
    const lines = problems.map(({ path, message, remedy }) => `  ${formatPath(path)}: ${message}. ${remedy}`);
    throw new EksmithError(
      'refused',
      ["This cluster can't be described as it is. Change these with the module first:", ...lines].join('\n'),
    );
  }
  const notes: string[] = [];
  for (const [key, line] of lockNeeds(cluster).images) {
    const running = lock.images[key]?.release;
    const listed = running && (await catalogue.image(line, running)) ? running : undefined;
    // An image that runs stays pinned by its id, though AWS has stopped listing it.
    if (!listed && lock.images[key]?.ids[cluster.region]) continue;
    await pinImage(lock, { cluster, catalogue }, line, listed);
    if (running && !listed)
      notes.push(
        `AWS no longer lists ${key} ${running}, so the lock has its newest release. Held groups keep what they run.`,
      );
  }
  return { lock: { ...lock, migrated: fingerprints(cluster) }, notes };
}

interface Written {
  folder: string;
  source: Source;
  names: Names;
  translation: Translation;
  stateFlags: string[];
}

async function prove(
  { folder, source, names, translation, stateFlags }: Written,
  options: MigrateOptions,
): Promise<{ updates: string[]; notes: string[] }> {
  await synth({ config: folder });
  const engine = engineOf(folder, options);
  await engine.init();
  const kept = keptFiles(source, names, translation, readProviderSchema(await engine.providerSchema()));
  for (const [path, text] of kept.edits) if (text) await writeText(join(folder, path), text);
  progress(options, 'Planning the result');
  const text = await withPlanFile(async (file) => engine.show(await engine.plan(file, stateFlags), '-json'));
  const objects = readPlan(text);
  const outputs = Object.entries<{ actions: string[] }>(JSON.parse(text).output_changes ?? {});
  const changed = outputs
    .filter(([, { actions }]) => actions[0] === 'update')
    .map(([name]) => `The value of the output ${name} may change.`);
  const faults = faultsOf(objects);
  if (faults.length > 0)
    throw new EksmithError(
      'refused',
      ['The migration is not safe, so your files are as they were.', ...faults].join('\n  '),
    );
  return { updates: updatesOf(objects), notes: [...kept.notes, ...changed] };
}

/** Puts back the files that `migrate --write` or `eject` changed. */
export async function undo(options: Options & EngineOptions = {}): Promise<{ files: string[] }> {
  const folder = folderOf(options);
  const has = (name: string): boolean => existsSync(join(folder, name));
  const inState = async (address: string): Promise<boolean> =>
    !!currentObject(await engineOf(folder, options).state(), address);
  const ejected = has(UNDO_FILE) && !has(LOCK_FILE);
  if (ejected && !(await inState(OWNER))) {
    throw new EksmithError(
      'refused',
      "The eject has been applied, and eksmith's files would no longer own the groups.",
    );
  }
  if (has(MOVED_FILE) && has(OUTPUT_FILE) && (await inState(CLUSTER))) {
    throw new EksmithError(
      'refused',
      'The migration has been applied, and the old files would now replace the cluster. Use `eksmith eject`.',
    );
  }
  return { files: await undoEdits(folder) };
}
