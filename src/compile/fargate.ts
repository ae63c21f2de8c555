import { runsOnlyFargate } from '../spec/compute-rules.ts';
import type { FargateProfile } from '../spec/compute-schema.ts';
import { merge } from '../spec/merge.ts';
import { type Address, attribute } from '../terraform/document.ts';
import { call, concat, expr, sortedEntries, stableJson } from '../terraform/expression.ts';
import { address, digest } from './addresses.ts';
import { clusterAttribute } from './cluster.ts';
import type { Context, Network } from './context.ts';
import { addRole, trustService } from './role.ts';

export const FARGATE_PROFILE = 'aws_eks_fargate_profile';

/** EKS works on one profile of a cluster at a time. The provider queues them, so they need no order here. */
export function addFargate(context: Context, network: Network): Address[] {
  const { cluster, document } = context;
  const profiles = sortedEntries(cluster.fargate ?? {}).map(([key, each]) => addProfile(context, network, key, each));
  if (profiles.length === 0) return [];
  // A removed profile is deleted after this is updated, so the one that takes over its pods exists by then.
  document.add(address('terraform_data', 'fargate'), { input: profiles.map((each) => attribute(each, 'id')) });
  if (runsOnlyFargate(cluster) && cluster.addons.coredns) {
    const coredns = merge({ configuration: { computeType: 'Fargate' } }, cluster.addons.coredns);
    context.cluster = { ...cluster, addons: { ...cluster.addons, coredns } };
  }
  return profiles;
}

function addProfile(context: Context, network: Network, key: string, profile: FargateProfile): Address {
  const { cluster, document, nodeNeeds } = context;
  const profileArns = concat(call('replace', clusterAttribute(context, 'arn'), ':cluster/', ':fargateprofile/'), '/*');
  const role = addRole(
    context,
    ['fargate', key],
    [{ ...trustService('eks-fargate-pods.amazonaws.com'), Condition: { ArnLike: { 'aws:SourceArn': profileArns } } }],
    ['AmazonEKSFargatePodExecutionRolePolicy', ...(profile.policies ?? [])],
  );
  const subnets = profile.subnetIds ?? network.subnetIds;
  const selectors = profile.selectors.map(({ namespace, labels = {} }) => stableJson([namespace, labels]));
  const written = digest([key, ...new Set(selectors.sort())].join());
  // A profile is immutable, and its replacement is made first. So the name follows all that can replace it.
  const suffix = expr`substr(sha256(jsonencode([${written}, ${role.arn}, toset(${subnets})])), 0, 8)`;
  return document.add(address(FARGATE_PROFILE, key), {
    cluster_name: clusterAttribute(context, 'name'),
    // The name becomes a label's value, of 63 characters at most, and may not start with eks-.
    fargate_profile_name: concat(`eksmith-${key.slice(0, 46)}-`, suffix),
    pod_execution_role_arn: role.arn,
    subnet_ids: subnets,
    selector: profile.selectors,
    tags: cluster.tags,
    lifecycle: { create_before_destroy: true },
    depends_on: [...nodeNeeds, ...role.needs],
  });
}
