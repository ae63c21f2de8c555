// A cluster that something else manages. Its checks are conditions, so that every plan makes them, eksmith's or not.
import { minorOf } from '../spec/fields.ts';
import { MAX_SKEW } from '../spec/group-rules.ts';
import { merge } from '../spec/merge.ts';
import { attribute } from '../terraform/document.ts';
import { type Body, call, concat, expr } from '../terraform/expression.ts';
import { GUARD, OWNER } from './addresses.ts';
import { clusterAttribute, EXISTING_CLUSTER } from './cluster.ts';
import type { Context, Network } from './context.ts';

export function addExistingCluster({ cluster, document }: Context): Network {
  document.add(EXISTING_CLUSTER, { name: cluster.name });
  return {
    vpcId: attribute(EXISTING_CLUSTER, 'vpc_config[0].vpc_id'),
    subnetIds: cluster.network.subnetIds ?? call('sort', attribute(EXISTING_CLUSTER, 'vpc_config[0].subnet_ids')),
  };
}

export function addExistingChecks(context: Context): void {
  const { cluster, document } = context;
  const precondition = [...versionChecks(context), familyCheck(context), ...accessChecks(context)];
  document.amend(GUARD, (body) => merge(body, { lifecycle: { precondition } }));

  // The owner keeps its first input, which is null in a state that made a cluster.
  const input = `${cluster.region}/${cluster.name}`;
  const postcondition = {
    condition: expr`self.input == ${input}`,
    error_message:
      'This state was not made for this existing cluster, so going on would delete the cluster or the groups that it holds. Revert the edit to existing, name or region, and use a new folder with a state of its own.',
  };
  document.amend(OWNER, (body) => merge(body, { input, lifecycle: { ignore_changes: ['input'], postcondition } }));
}

function versionChecks(context: Context): Body[] {
  const { name, version, groups } = context.cluster;
  const live = clusterAttribute(context, 'version');
  return [...new Set([version, ...groups.map((group) => group.version)])].sort().map((nodes) => {
    const served = Array.from({ length: MAX_SKEW + 1 }, (_, ahead) => `1.${minorOf(nodes) + ahead}`);
    return {
      condition: call('contains', served, live),
      error_message: concat(
        `${name} runs `,
        live,
        `, so its nodes can't run ${nodes}. Set version to the cluster's, or at most ${MAX_SKEW} minor versions older.`,
      ),
    };
  });
}

function familyCheck(context: Context): Body {
  const { name, network } = context.cluster;
  const live = clusterAttribute(context, 'ipFamily');
  return {
    condition: expr`${live} == ${network.ipFamily ?? 'ipv4'}`,
    error_message: concat(`${name} uses `, live, ', and its nodes must too. Set network.ipFamily to that.'),
  };
}

function accessChecks({ cluster, document }: Context): Body[] {
  if (![...document.blocks.keys()].some((address) => address.startsWith('aws_eks_access_entry.'))) return [];
  const mode = attribute(EXISTING_CLUSTER, 'access_config[0].authentication_mode');
  return [
    {
      condition: expr`try(${mode}, "CONFIG_MAP") != "CONFIG_MAP"`,
      error_message: `${cluster.name} uses only aws-auth, and this file needs access entries. Have its authentication mode set to API_AND_CONFIG_MAP, which keeps aws-auth working. Or give each group a role that aws-auth maps, with role: { arn: ..., accessEntry: false }.`,
    },
  ];
}
