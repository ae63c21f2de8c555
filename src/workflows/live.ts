// Finds a file's cluster and groups in AWS, for the commands that don't plan.
import type { Aws } from '../aws/index.ts';
import { OWNER } from '../compile/addresses.ts';
import { clusterIn } from '../compile/cluster.ts';
import { identityOf } from '../compile/settings.ts';
import type { EngineOptions } from '../engine/engine.ts';
import { EksmithError } from '../errors.ts';
import type { LiveCluster, LiveGroup } from '../settle/live.ts';
import { hasKey } from '../settle/work.ts';
import { containsRef } from '../terraform/expression.ts';
import { currentObject } from '../terraform/state.ts';
import type { Options } from './host.ts';
import { engineOf, type Project } from './project.ts';

export type LiveOptions = Options & Pick<EngineOptions, 'engine'>;

export async function liveCluster(project: Project, aws: Aws, options: LiveOptions): Promise<LiveCluster> {
  const { name, region } = project.cluster;
  const live = await aws.cloud.cluster();
  // When the provider's identity is an expression, ours may be another account's, with a cluster of the same name.
  const unsure = containsRef(identityOf(project.cluster, project.root));
  const state = live && unsure ? await engineOf(project.folder, options).state() : undefined;
  if (live?.endpoint && (!state || clusterIn(state)?.attributes.arn === live.arn)) return live;
  const remedy = "Run `eksmith apply`, or set AWS_PROFILE to an identity in the cluster's account.";
  throw new EksmithError(
    'refused',
    `${await aws.caller()} doesn't find this file's cluster ${name} running in ${region}. ${remedy}`,
  );
}

/** The groups of this configuration. Their keys tell which that is, unless two configurations share one; then the state does. */
export async function ownedGroups(
  project: Project,
  aws: Aws,
  options: LiveOptions,
): Promise<{ owner: string; groups: LiveGroup[] }> {
  const all = (await aws.cloud.groups()).filter(({ owner, status }) => owner && status !== 'deleting');
  const owners = new Set(
    all.filter((group) => project.cluster.groups.some((each) => hasKey(each, group))).map(({ owner }) => owner),
  );
  const fromState = async (): Promise<unknown> =>
    currentObject(await engineOf(project.folder, options).state(), OWNER)?.attributes.id;
  // On an existing cluster, the only group with our key may be another's.
  const evident = owners.size === 1 && !project.cluster.existing;
  const owner = String(evident || all.length === 0 ? [...owners][0] : await fromState());
  return { owner, groups: all.filter((group) => group.owner === owner) };
}
