// Makes a translated file valid and short.
import { isDeepStrictEqual } from 'node:util';
import { EksmithError } from '../../errors.ts';
import { check } from '../../spec/check.ts';
import { type GroupInput, groupSchema } from '../../spec/group-schema.ts';
import { valueAt } from '../../spec/merge.ts';
import { formatPath, type Path } from '../../spec/problems.ts';
import type { ClusterInput } from '../../spec/schema.ts';
import { isObject, isRef } from '../../terraform/expression.ts';
import { compact } from './attributes.ts';

type Data = Record<string, unknown>;

/** Leaving one of these out changes nothing on a held group's nodes. */
const DISPENSABLE =
  /^(tags|nodeGroups\.[^.]+\.(labels|tags|kubelet|settings|disk|volumes|overrides|repair|rollout|taints))\b/;

/** Takes out each value that eksmith's rules refuse, and notes it. Refuses if the file can't do without one. */
export function dropRefused(file: ClusterInput, notes: string[]): void {
  for (;;) {
    const { problems } = check(file);
    if (problems.length === 0) return;
    const problem = problems.find(({ path }) => DISPENSABLE.test(path.join('.')) && valueAt(file, path) !== undefined);
    if (!problem) {
      const lines = problems.map(({ path, message }) => `${formatPath(path)}: ${message}`);
      throw new EksmithError('refused', ["eksmith can't describe this cluster as it runs.", ...lines].join('\n'));
    }
    const item = problem.path.findIndex((key) => typeof key === 'number');
    const path = item < 0 ? problem.path : problem.path.slice(0, item + 1);
    notes.push(`${formatPath(path)} is left out (${problem.message}). It was: ${JSON.stringify(valueAt(file, path))}`);
    remove(file, path);
  }
}

/** Also removes the maps and lists that this leaves empty. */
function remove(data: unknown, path: Path): void {
  const [above, key = ''] = [path.slice(0, -1), path.at(-1)];
  const parent = valueAt(data, above) as Data;
  if (Array.isArray(parent)) parent.splice(Number(key), 1);
  else delete parent[key];
  if (above.length > 0 && Object.keys(parent).length === 0) remove(data, above);
}

const NEVER_LIFTED = ['role', 'hold', 'adopted', 'size'];
const LIFTED_WHOLE = ['capacity', 'image', 'volumes'];

/** Takes what every group has out of the groups, and returns it. No group inherits what it didn't have. */
export function liftCommon(groups: GroupInput[]): GroupInput {
  return groups.length < 2 ? {} : (lift(groups, true) ?? {});
}

function lift(maps: Data[], top: boolean): Data | undefined {
  const common: Data = {};
  for (const [name, first] of Object.entries(maps[0] ?? {})) {
    if (top && NEVER_LIFTED.includes(name)) continue;
    const values = maps.map((map) => map[name]);
    const same = values.every((value) => isDeepStrictEqual(value, first));
    const divisible =
      values.every((value) => isObject(value) && !isRef(value)) && !(top && LIFTED_WHOLE.includes(name));
    if (!same && !divisible) continue;
    common[name] = same ? first : lift(values as Data[], false);
    for (const map of maps) if (same || Object.keys(map[name] as Data).length === 0) delete map[name];
  }
  return compact(common);
}

/** With its fields in the order of the reference, but `hold` first, where it is seen. */
export function inOrder(group: GroupInput): GroupInput {
  const names = ['hold', ...Object.keys(groupSchema.shape)];
  return Object.fromEntries(Object.entries(group).toSorted(([a], [b]) => names.indexOf(a) - names.indexOf(b)));
}
