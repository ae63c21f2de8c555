// What a plan reads from AWS and Kubernetes, while the engine is still at work.
import type { Aws } from '../aws/index.ts';
import { OWNER } from '../compile/addresses.ts';
import { clusterIn } from '../compile/cluster.ts';
import { messageOf } from '../errors.ts';
import { readLive } from '../settle/cloud.ts';
import type { View } from '../settle/drain/view.ts';
import type { Live, LiveCluster } from '../settle/live.ts';
import { openView } from '../settle/run-context.ts';
import { clusterLocation, currentObject, nameIn, type State } from '../terraform/state.ts';
import { connectAws, connectKubernetes, ownIdentity, type Project } from './project.ts';

const KUBERNETES_LIMIT_MS = 20_000;

export interface Survey {
  aws: Aws;
  owner: string;
  cluster: LiveCluster;
  live: Live;
}

/** A report can do without live facts, and says why it has to. */
export type Attempt<Value> = { value?: Value; note?: string };

export async function surveyNodes(project: Project, state: State): Promise<Attempt<Survey>> {
  const owner = currentObject(state, OWNER)?.attributes.id;
  const recorded = clusterIn(state);
  const arn = recorded?.attributes.arn;
  if (!recorded || typeof owner !== 'string' || typeof arn !== 'string') return {};
  try {
    const aws = await connectAws(clusterLocation(recorded), ownIdentity(project));
    const [cluster, groups] = await Promise.all([aws.cloud.cluster(), aws.cloud.groups()]);
    if (cluster?.arn !== arn) return { note: `Live nodes were not read: ${await aws.caller()} doesn't find ${arn}.` };
    const objects = state.objects.filter((object) => !object.module && object.name.startsWith('eksmith_'));
    const templateIds = objects
      .filter(({ type }) => type === 'aws_launch_template')
      .map(({ attributes }) => String(attributes.id));
    const names = new Set(objects.map(nameIn));
    const ours = groups.filter((group) => (group.owner ? group.owner === owner : names.has(group.name)));
    return { value: { aws, owner, cluster, live: await readLive(aws.cloud, ours, templateIds) } };
  } catch (error) {
    return { note: `Live nodes were not read: ${messageOf(error)}` };
  }
}

export async function surveyPods({ aws, cluster }: Survey): Promise<Attempt<View>> {
  const kubernetes = await connectKubernetes(aws, cluster, { attempts: 2 });
  const late = new Promise<never>((_, reject) => {
    setTimeout(() => reject(new Error("The Kubernetes API can't be reached in time.")), KUBERNETES_LIMIT_MS).unref();
  });
  late.catch(() => {});
  try {
    return { value: await Promise.race([openView(kubernetes, () => {}), late]) };
  } catch (error) {
    return { note: `Pods and budgets were not checked. ${messageOf(error).split('\n')[0]}` };
  } finally {
    await kubernetes.close();
  }
}
