// Which objects of a plan are node groups, and what people call them.
import { GROUP_RESOURCES } from '../compile/addresses.ts';
import { blocksIn, isMarked, isSensitive, type PlannedObject, valueIn } from '../terraform/plan-json.ts';
import { isOwnGroup } from './refusals.ts';

const CLUSTER_TAG = 'kubernetes.io/cluster/';
const KUBERNETES_TAG = /^(kubernetes\.io\/|k8s\.io\/|eks:)/;
const JOINS_EKS = /\/etc\/eks\/|node\.eks\.aws|settings\.kubernetes|EKSBootstrap/;

/** Before version 5, the provider also took an Auto Scaling group's tags as a list named `tags`. */
function tagsIn(attributes: unknown): Map<string, string> {
  const tags = [...blocksIn(attributes, 'tag'), ...blocksIn(attributes, 'tags')];
  return new Map(tags.map(({ key, value }) => [String(key), String(value)]));
}

export function clusterOf({ before, after }: PlannedObject): unknown {
  const tag = [...tagsIn(before ?? after).keys()].find((key) => key.startsWith(CLUSTER_TAG));
  return (before ?? after)?.cluster_name ?? tag?.slice(CLUSTER_TAG.length);
}

export function isNodeGroup(group: PlannedObject, template?: PlannedObject): boolean {
  if (group.type === GROUP_RESOURCES.managed || isOwnGroup(group)) return true;
  if (!group.before && ['tag', 'tags'].some((path) => isMarked(valueIn(group.unknown, path)))) return true;
  const launch = template?.before;
  const tagKeys = [
    ...[group.before, group.after].flatMap((side) => [...tagsIn(side).keys()]),
    ...blocksIn(launch, 'tag_specifications').flatMap(({ tags }) => Object.keys(tags ?? {})),
  ];
  const userData = Buffer.from(String(launch?.user_data_base64 || launch?.user_data || ''), 'base64');
  return tagKeys.some((key) => KUBERNETES_TAG.test(key)) || JOINS_EKS.test(userData.toString('latin1'));
}

/** terraform-aws-eks 17 keeps worker groups in a list, and writes each one's name only into its Name tag. */
function workerName(group: PlannedObject): string | undefined {
  if (isSensitive(group, 'tag') || isSensitive(group, 'tags')) return undefined;
  const name = tagsIn(group.before ?? group.after).get('Name') ?? '';
  const [prefix, suffix] = [`${clusterOf(group)}-`, '-eks_asg'];
  return name.startsWith(prefix) && name.endsWith(suffix) ? name.slice(prefix.length, -suffix.length) : undefined;
}

function nameOf(group: PlannedObject): string {
  const { module, name, index } = group;
  if (isOwnGroup(group)) return name.slice('eksmith_'.length);
  if (typeof index === 'string') return index;
  const worker = workerName(group);
  if (worker) return worker;
  const [, call, key] = /module\.([\w-]+)(?:\["([^"]*)"\])?$/.exec(module) ?? [];
  if (name === 'this' && !index) return key ?? call ?? name;
  return index === undefined ? name : `${name}[${index}]`;
}

/** The report's key for each address. Groups that share a name go by their addresses. */
export function keysOf(groups: PlannedObject[], taken: string[]): Map<string, string> {
  const names = new Map<string, string>();
  for (const group of groups) {
    if (!group.deposed || !names.has(group.address)) names.set(group.address, nameOf(group));
  }
  const uses = new Map<string, number>();
  for (const name of [...taken, ...names.values(), ...names.keys()]) uses.set(name, (uses.get(name) ?? 0) + 1);
  return new Map([...names].map(([address, name]) => [address, uses.get(name) === 1 ? name : address]));
}
