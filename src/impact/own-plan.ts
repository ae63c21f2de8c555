// Reads eksmith's own groups out of the engine's account of a plan.
import { GATE, GROUP_RESOURCES, groupAddresses, SETTLE } from '../compile/addresses.ts';
import type { Snapshot } from '../compile/snapshot.ts';
import type { Group } from '../spec/resolve.ts';
import { isObject } from '../terraform/expression.ts';
import { creates, destroys, type ResourceChange } from '../terraform/plan.ts';
import { type PlannedObject, valueIn } from '../terraform/plan-json.ts';
import type { Edit } from './classify.ts';
import { editsOf } from './edits.ts';
import { editsBetween, type GroupChange, pairUp } from './own.ts';
import { ruleOf } from './rules.ts';

export const THIRD_GROUP =
  'An earlier replacement has not finished, so this makes a third group and retires both others.';

type Planned = Pick<ResourceChange, 'address'> & { action: PlannedObject['action'] };

/** Changes by address. A deposed object shares its address with the current one. */
export class ByAddress<Change extends Planned> {
  readonly #changes = new Map<string, Change[]>();

  constructor(changes: Change[]) {
    for (const change of changes) this.#changes.set(change.address, [...this.at(change.address), change]);
  }

  at(address: string): Change[] {
    return this.#changes.get(address) ?? [];
  }

  /** Those to any group of this key or its former one, of either kind. */
  ofGroup({ key, renamedFrom }: Pick<Group, 'key' | 'renamedFrom'>): Change[] {
    const types = Object.keys(GROUP_RESOURCES) as Group['type'][];
    const keys = renamedFrom ? [key, renamedFrom] : [key];
    return keys.flatMap((each) => types.flatMap((type) => this.at(groupAddresses({ key: each, type }).group)));
  }

  fateOf(group: Pick<Group, 'key' | 'renamedFrom'>): 'create' | 'keep' | 'replace' {
    const changes = this.ofGroup(group);
    return changes.some(destroys) ? 'replace' : changes.some(creates) ? 'create' : 'keep';
  }
}

/** `input` is the gate's. */
export function snapshotsIn(input: unknown): Record<string, Snapshot> {
  const texts = isObject(input) && isObject(input.groups) ? input.groups : {};
  return Object.fromEntries(Object.entries(texts).map(([key, text]) => [key, JSON.parse(String(text))]));
}

/** A group's size as the engine last read it. */
export function sizeOf({ type, before }: PlannedObject): { count: number; max: number } {
  const paths =
    type === GROUP_RESOURCES.managed
      ? ['scaling_config.desired_size', 'scaling_config.max_size']
      : ['desired_capacity', 'max_size'];
  const [count = 0, max = 0] = paths.map((path) => Number(valueIn(before, path) ?? 0));
  return { count, max };
}

/** The attributes that the engine changes on a group that it keeps, and on its template. */
export function plannedEdits(objects: ByAddress<PlannedObject>, group: Pick<Group, 'key' | 'type'>): Edit[] {
  const addresses = groupAddresses(group);
  return [...objects.at(addresses.template), ...objects.at(addresses.group)].flatMap((object): Edit[] => {
    if (object.deposed) return [];
    if (creates(object))
      return [{ subject: 'aws_launch_template', path: 'user_data', unknown: true, reason: 'a new launch template' }];
    const edits = object.action === 'update' ? editsOf(object, { ignoresRenames: true }) : [];
    return edits.map((edit) =>
      edit.unknown && ruleOf(edit.subject, edit.path) === 'harmless' ? { ...edit, reason: undefined } : edit,
    );
  });
}

/** Undefined unless the plan keeps the gate, as one with -target or -destroy doesn't. */
export function plannedChanges(objects: ByAddress<PlannedObject>): Map<string, GroupChange> | undefined {
  const [gate] = objects.at(GATE);
  if (!gate?.after) return undefined;
  const unfinished = objects.at(SETTLE).some(({ reason }) => reason === 'tainted');
  const changes = pairUp(snapshotsIn(gate.before?.input), snapshotsIn(gate.after.input));
  for (const [key, change] of changes) {
    const { before, after } = change;
    const own = objects.ofGroup({ key, renamedFrom: after?.settings.renamedFrom });
    const doomed = own.filter(destroys);
    const sizes = (doomed.length > 0 ? doomed : own).map(sizeOf);
    change.size = {
      count: sizes.reduce((sum, { count }) => sum + count, 0),
      max: Math.max(0, ...sizes.map(({ max }) => max)),
    };
    if (!after) continue;
    change.fate = objects.fateOf(after.settings);
    // The failed apply has already changed the template, so only the snapshots show what its nodes still lack.
    const left = unfinished && before ? editsBetween(before, after) : [];
    change.edits = [...plannedEdits(objects, after.settings), ...left];
    change.current = runsNewest(own[0], objects.at(groupAddresses(after.settings).template)[0], after);
    if (own.some(creates) && doomed.length > 1) change.notes = [THIRD_GROUP];
  }
  return changes;
}

function runsNewest(
  group: PlannedObject | undefined,
  template: PlannedObject | undefined,
  { settings }: Snapshot,
): boolean {
  const running =
    valueIn(group?.before, 'launch_template.version') ??
    valueIn(group?.before, 'mixed_instances_policy.launch_template.launch_template_specification.version');
  const release = settings.type === 'managed' && settings.release;
  return (
    Number(running) === (settings.pinnedVersion ?? template?.before?.latest_version) &&
    (!release || release === group?.before?.release_version)
  );
}
