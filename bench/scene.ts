// A cluster that is ready to be drained: full old nodes, empty new ones, and apps under budgets.
import { EC2 } from '@aws-sdk/client-ec2';
import { EKS } from '@aws-sdk/client-eks';
import { IAM } from '@aws-sdk/client-iam';
import pMap from 'p-map';
import { connect, isReady, NODES, type Node, PODS, type Pod, podPath } from '../sandbox/kubernetes/objects.ts';
import type { KubernetesClient } from '../src/kubernetes/client.ts';
import { PROTOCOL, type Wanted, type WantedGroup } from '../src/settle/input.ts';
import { MARKS } from '../src/settle/marks.ts';
import { type Network, REGION, sandbox, VERSION, waitFor } from './account.ts';

const OWNER = 'bench';
const STOP_MS = 500;
const APPS = '/apis/apps/v1/namespaces/default';
const BUDGETS = '/apis/policy/v1/namespaces/default/poddisruptionbudgets';

export interface Layout {
  /** The old nodes, the new nodes, and each app's replicas. */
  size: number;
  /** Even: one replica of each app on each node. Otherwise at random, the same in every run. */
  even: boolean;
  startMs: number;
}

export interface Scene {
  client: KubernetesClient;
  oldNodes: string[];
  /** What Terraform hands to settle once the old group has left the file. */
  wanted: Wanted;
}

/** Each app's `maxUnavailable`. */
export const LIMITS = new Map(Array.from({ length: 10 }, (_, index) => [`app${index}`, index < 5 ? 1 : '25%']));

async function createRole(RoleName: string, Service: string): Promise<string | undefined> {
  const Statement = [{ Effect: 'Allow', Action: 'sts:AssumeRole', Principal: { Service } }];
  const AssumeRolePolicyDocument = JSON.stringify({ Version: '2012-10-17', Statement });
  return (await new IAM().createRole({ RoleName, AssumeRolePolicyDocument })).Role?.Arn;
}

async function createGroup(cluster: string, key: string, size: number, subnets: string[]): Promise<WantedGroup> {
  const [name, instanceTypes] = [`${cluster}-${key}`, ['m6i.large']];
  const template = { LaunchTemplateName: name, LaunchTemplateData: { EbsOptimized: true } };
  const id = (await new EC2().createLaunchTemplate(template)).LaunchTemplate?.LaunchTemplateId ?? '';
  const { nodegroup } = await new EKS().createNodegroup({
    clusterName: cluster,
    nodegroupName: name,
    nodeRole: await createRole(name, 'ec2.amazonaws.com'),
    subnets,
    instanceTypes,
    launchTemplate: { id, version: '1' },
    scalingConfig: { minSize: size, desiredSize: size, maxSize: size },
    tags: { [MARKS.owner]: OWNER, [MARKS.group]: key },
  });
  return {
    ...{ key, name, instanceTypes, type: 'managed', version: VERSION, release: nodegroup?.releaseVersion },
    ...{ hold: false, labels: {}, taints: [], hints: {}, rollout: {} },
    template: { id, latest: 1 },
    size: { min: size, max: size, autoscaled: false },
  };
}

async function createCluster(name: string, size: number, { subnetIds }: Network): Promise<Wanted> {
  const { cluster } = await new EKS().createCluster({
    name,
    version: VERSION,
    roleArn: await createRole(name, 'eks.amazonaws.com'),
    resourcesVpcConfig: { subnetIds },
    accessConfig: { authenticationMode: 'API' },
  });
  await createGroup(name, 'old', size, subnetIds);
  return {
    protocol: PROTOCOL,
    owner: OWNER,
    cluster: { name, region: REGION, version: VERSION, arn: cluster?.arn },
    rollout: {},
    groups: [await createGroup(name, 'new', size, subnetIds)],
  };
}

async function createWorkload(client: KubernetesClient, kind: string, app: string, replicas?: number): Promise<void> {
  const template = { metadata: { labels: { app } }, spec: { containers: [{ name: 'main', image: 'none' }] } };
  const spec = { replicas, selector: { matchLabels: { app } }, template };
  await client.request('POST', `${APPS}/${kind}`, { body: { metadata: { name: app }, spec } });
}

export async function appPods(client: KubernetesClient): Promise<Pod[]> {
  const query = { labelSelector: `app in (${[...LIMITS.keys()]})` };
  return (await client.list(PODS, (pod: Pod) => pod, { query })).items;
}

export function awaitApps(client: KubernetesClient, { size }: Layout): Promise<void> {
  return waitFor('the pods to be Ready', async () => {
    const serving = (await appPods(client)).filter((pod) => isReady(pod) && !pod.metadata.deletionTimestamp);
    return serving.length === size * LIMITS.size;
  });
}

/** Park and Miller's generator, from a fixed seed. */
function seededPicks(count: number, below: number): number[] {
  let state = 1;
  return Array.from({ length: count }, () => {
    state = (state * 48_271) % 2_147_483_647;
    return Math.floor((state / 2_147_483_647) * below);
  });
}

/** The nodes are cordoned meanwhile, so that the scheduler leaves the pods to us. */
async function placeApps(client: KubernetesClient, nodes: string[], old: string[], layout: Layout): Promise<void> {
  const { size, even } = layout;
  const cordon = (unschedulable: boolean): Promise<unknown> =>
    pMap(nodes, (node) => client.request('PATCH', `${NODES}/${node}`, { body: { spec: { unschedulable } } }), {
      concurrency: 4,
    });
  await cordon(true);
  for (const app of LIMITS.keys()) await createWorkload(client, 'deployments', app, size);
  await waitFor('the pods to exist', async () => (await appPods(client)).length === size * LIMITS.size);
  // A list is in order of name, and so app by app.
  const pods = await appPods(client);
  const picks = even ? pods.map((_, index) => index % size) : seededPicks(pods.length, size);
  const bind = (pod: Pod, index: number): Promise<unknown> => {
    const body = { metadata: { name: pod.metadata.name }, target: { kind: 'Node', name: old[picks[index] ?? 0] } };
    return client.request('POST', `${podPath(pod)}/binding`, { body });
  };
  await pMap(pods, bind, { concurrency: 4 });
  await cordon(false);
}

async function createBudgets(client: KubernetesClient): Promise<void> {
  for (const [app, maxUnavailable] of LIMITS) {
    const spec = { selector: { matchLabels: { app } }, maxUnavailable };
    await client.request('POST', BUDGETS, { body: { metadata: { name: app }, spec } });
  }
  await waitFor('the budgets to be counted', async () => {
    const { items } = await client.list(BUDGETS, (budget: { status: { disruptionsAllowed: number } }) => budget.status);
    return items.every(({ disruptionsAllowed }) => disruptionsAllowed > 0);
  });
}

export async function createScene(cluster: string, layout: Layout, network: Network): Promise<Scene> {
  const { eks } = sandbox();
  const wanted = await createCluster(cluster, layout.size, network);
  const client = connect(await eks.adminAccess({ cluster }));
  await waitFor('the nodes', async () => {
    const { items } = await client.list(NODES, (node: Node) => isReady(node) && !node.spec.taints?.length);
    return items.filter(Boolean).length === 2 * layout.size;
  });
  const nodes = await eks.listNodes({ cluster });
  const oldNodes = nodes.filter(({ nodegroup }) => nodegroup === `${cluster}-old`).map(({ name }) => name);
  await createWorkload(client, 'daemonsets', 'agent');
  await placeApps(
    client,
    nodes.map(({ name }) => name),
    oldNodes,
    layout,
  );
  await awaitApps(client, layout);
  await createBudgets(client);
  await eks.setPodTimes({ cluster, startMs: layout.startMs, stopMs: STOP_MS });
  return { client, oldNodes, wanted };
}
