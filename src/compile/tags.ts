// One precedence everywhere: the provider's default_tags, then the cluster's tags, then the group's.
import type { Tags } from '../settle/input.ts';
import { AUTOSCALER_TAG, MARKS } from '../settle/marks.ts';
import { isWindows } from '../spec/images.ts';
import { hardwareOf } from '../spec/instance-types.ts';
import type { Cluster, Group } from '../spec/resolve.ts';
import { attribute } from '../terraform/document.ts';
import { call, type Ref, ref, sortedEntries, type Text } from '../terraform/expression.ts';
import { address } from './addresses.ts';
import type { Context } from './context.ts';
import { expectedLabels } from './user-data/node.ts';

/** The provider's defaults and the cluster's tags, for the places that the provider doesn't tag by itself. */
const CLUSTER_TAGS = ref('local.eksmith_tags');

export function addClusterTags({ cluster, document }: Context): void {
  const defaults = document.add(address('data.aws_default_tags'), {});
  document.locals.eksmith_tags = call('merge', attribute(defaults, 'tags'), cluster.tags);
}

/** What a group adds to the cluster's tags on its instances. */
export function ownTags(cluster: Cluster, group: Group): Record<string, Text> {
  return { Name: cluster.tags.Name ?? `${cluster.name}-${group.key}`, ...group.tags, [MARKS.group]: group.key };
}

export function instanceTags(cluster: Cluster, group: Group): Ref {
  return call('merge', CLUSTER_TAGS, ownTags(cluster, group));
}

/** How Cluster Autoscaler finds a group, and what it should expect of a node when the group has none. */
export function autoscalerHints(cluster: Cluster, group: Group): Tags {
  if (!group.size.autoscaled || group.size.discovery === false) return {};
  const hints: [string, string][] = [
    ['enabled', 'true'],
    [cluster.name, 'owned'],
    ...resourcesOf(group).map(([name, count]): [string, string] => [`node-template/resources/${name}`, count]),
    ...Object.entries(expectedLabels(group)).map(([key, value]): [string, string] => [
      `node-template/label/${key}`,
      value,
    ]),
    ...group.taints.map(({ key, value = '', effect }): [string, string] => [
      `node-template/taint/${key}`,
      `${value}:${effect}`,
    ]),
  ];
  const tags = hints.map(([key, value]) => [AUTOSCALER_TAG + key, value] as const);
  return Object.fromEntries(tags.filter(([key]) => !(key in group.tags)));
}

/**
 * The autoscaler counts NVIDIA GPUs by itself. It must be told of these, or a pod that asks for one never starts a
 * node. Where the file doesn't give the count, the hint is the least that a node has, and a group's own tag wins.
 */
function resourcesOf({ disk, efa, image, instanceTypes: [type = ''] }: Group): [string, string][] {
  return sortedEntries({
    'ephemeral-storage': `${disk.size}Gi`,
    'vpc.amazonaws.com/efa': efa && String(efa.interfaces),
    'vpc.amazonaws.com/PrivateIPv4Address': isWindows(image) ? '1' : undefined,
    'aws.amazon.com/neuron': hardwareOf(type).accelerator === 'neuron' ? '1' : undefined,
  });
}
