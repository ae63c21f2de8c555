// One precedence everywhere: the provider's default_tags, then the cluster's tags, then the group's.
import type { Tags } from '../settle/input.ts';
import { AUTOSCALER_TAG, MARKS } from '../settle/marks.ts';
import type { Cluster, Group } from '../spec/resolve.ts';
import { attribute } from '../terraform/document.ts';
import { call, type Ref, ref, type Text } from '../terraform/expression.ts';
import { address } from './addresses.ts';
import type { Context } from './context.ts';
import { nodeLabels } from './user-data/node.ts';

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
  if (!group.size.autoscaled) return {};
  const hints: [string, string][] = [
    ['enabled', 'true'],
    [cluster.name, 'owned'],
    ['node-template/resources/ephemeral-storage', `${group.disk.size}Gi`],
    ...Object.entries(nodeLabels(group)).map(([key, value]): [string, string] => [`node-template/label/${key}`, value]),
    ...group.taints.map(({ key, value = '', effect }): [string, string] => [
      `node-template/taint/${key}`,
      `${value}:${effect}`,
    ]),
  ];
  return Object.fromEntries(hints.map(([key, value]) => [AUTOSCALER_TAG + key, value]));
}
