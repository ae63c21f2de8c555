import { isObject } from '../terraform/expression.ts';
import { checkAccess } from './access-rules.ts';
import { checkCluster } from './cluster-rules.ts';
import { checkCompute } from './compute-rules.ts';
import { checkCustomImages, checkGroups } from './group-rules.ts';
import { valueAt } from './merge.ts';
import type { Path, Problem, Report } from './problems.ts';
import { type Cluster, resolve } from './resolve.ts';
import { type ClusterInput, clusterSchema, MAX_GROUPS } from './schema.ts';
import { explainIssue } from './schema-problems.ts';

/** Stand in for required fields that are wrong, so that the rest of the file can still be checked. */
const STAND_INS = { name: 'cluster', region: 'us-east-1', version: '1.35', network: { cidr: '10.0.0.0/16' } };

export interface Checked {
  /** With problems, only the parts of the description that were sound. */
  cluster: Cluster;
  problems: Problem[];
}

/** Finds every problem in a description at once. `moreRules` adds those that only a later stage knows. */
export function check(data: Record<string, unknown>, moreRules?: (cluster: Cluster, report: Report) => void): Checked {
  const count = isObject(data.nodeGroups) ? Object.keys(data.nodeGroups).length : 0;
  if (count > MAX_GROUPS) {
    const remedy = `Keep to ${MAX_GROUPS} in one file.`;
    return {
      cluster: resolve(STAND_INS),
      problems: [{ path: ['nodeGroups'], message: `has ${count} groups`, remedy }],
    };
  }
  const { input, problems, dropped } = soundParts(data);
  const cluster = resolve(input);
  const report: Report = (path, message, remedy) => {
    if (!dropped.follows(path)) problems.push({ path, message, remedy });
  };
  checkCluster(cluster, report);
  checkAccess(cluster, report);
  checkCompute(cluster, report);
  checkGroups(cluster, report);
  checkCustomImages(input, report);
  moreRules?.(cluster, report);
  return { cluster, problems };
}

/** A rule at one of these paths compares with a field at the top of the file. */
const COMPARED_WITH: [RegExp, string][] = [
  [/^network\0zones|^(logs\0)?kmsKeyArn$/, 'region'],
  [/^network$/, 'existing'],
  [/^nodeGroups\0[^\0]+\0version$/, 'version'],
];

/** The paths that were taken out, to tell a problem of its own from one that only follows from the gap. */
class Dropped {
  private readonly paths = new Set<string>();
  private readonly parents = new Set<string>();

  add(path: Path): void {
    this.paths.add(path.join('\0'));
    if (path.length > 1) this.parents.add(path.slice(0, -1).join('\0'));
  }

  follows(path: Path): boolean {
    const inherited = path[0] === 'nodeGroups' ? ['nodeDefaults', ...path.slice(2)] : [];
    const compared = COMPARED_WITH.filter(([rule]) => rule.test(path.join('\0'))).map(([, field]) => [field]);
    return [path, inherited, ...compared].some(
      (steps) =>
        this.parents.has(steps.join('\0')) ||
        steps.some((_, end) => this.paths.has(steps.slice(0, end + 1).join('\0'))),
    );
  }
}

/** The field that is absent only because this problem misspells it. */
function intendedPath({ path, remedy }: Problem, data: unknown): Path | undefined {
  const key = /^Did you mean (.*)\?$/.exec(remedy)?.[1];
  const meant = key === undefined ? undefined : [...path.slice(0, -1), key];
  return meant && valueAt(data, meant) === undefined ? meant : undefined;
}

function soundParts(data: Record<string, unknown>): { input: ClusterInput; problems: Problem[]; dropped: Dropped } {
  const dropped = new Dropped();
  let result = clusterSchema.safeParse(data);
  const found = result.error?.issues.flatMap((issue) => explainIssue(issue, data)) ?? [];
  const misspelt = new Set(found.map((problem) => intendedPath(problem, data)?.join('\0')));
  const problems = found.filter(({ path }) => !misspelt.has(path.join('\0')));
  let rest = data;
  while (!result.success) {
    const before = rest;
    rest = JSON.parse(JSON.stringify(before));
    for (const problem of result.error.issues.flatMap((issue) => explainIssue(issue, before))) {
      // A list goes whole, so that no index shifts; a missing field takes its parent with it.
      const index = problem.path.findIndex((key) => typeof key === 'number');
      const missing = valueAt(before, problem.path) === undefined && problem.path.length > 1;
      const path = problem.path.slice(0, index >= 0 ? index : missing ? -1 : undefined);
      const parent = valueAt(rest, path.slice(0, -1));
      if (isObject(parent)) delete parent[path.at(-1) as string];
      dropped.add(path);
      const meant = intendedPath(problem, before);
      if (meant) dropped.add(meant);
    }
    const network = data.existing || data.network === undefined ? {} : STAND_INS.network;
    rest = { ...STAND_INS, network, ...rest };
    result = clusterSchema.safeParse(rest);
  }
  return { input: result.data, problems, dropped };
}
