import { randomUUID } from 'node:crypto';
import type { CreateFargateProfileRequest, DescribeFargateProfileRequest, FargateProfile } from '@aws-sdk/client-eks';
import { ensureNodeEntry } from './access.ts';
import { check, checkName, found, inUse, limitExceeded } from './errors.ts';
import { type Operations, onCluster, type Paging, page } from './operations.ts';
import { checkRole, findSubnets } from './references.ts';
import { arnOf, type Cluster } from './state.ts';
import { checkedTags } from './tags.ts';

function find(cluster: Cluster, { fargateProfileName = '' }: DescribeFargateProfileRequest): FargateProfile {
  return found(cluster.fargateProfiles.get(fargateProfileName), `No Fargate Profile found: ${fargateProfileName}`);
}

async function create(cluster: Cluster, input: CreateFargateProfileRequest): Promise<object> {
  const { region, fargateProfiles, description } = cluster;
  const { fargateProfileName: name, selectors = [], subnets = description.resourcesVpcConfig?.subnetIds } = input;
  checkName('Fargate profile', name, 100);
  check(
    selectors.length >= 1 && selectors.length <= 5 && selectors.every(({ namespace }) => namespace),
    'A Fargate profile has 1 to 5 selectors, each with a namespace.',
  );
  await findSubnets(region, subnets, description.resourcesVpcConfig?.vpcId);
  const podExecutionRoleArn = await checkRole(region, input.podExecutionRoleArn, 'eks-fargate-pods.amazonaws.com');
  if (fargateProfiles.has(name)) throw inUse('A Fargate Profile already exists with this name in this cluster.');
  if (fargateProfiles.size >= 10) throw limitExceeded('The cluster has reached its limit of 10 Fargate profiles.');
  const profile: FargateProfile = {
    fargateProfileName: name,
    fargateProfileArn: arnOf(region.name, `fargateprofile/${cluster.name}/${name}/${randomUUID()}`),
    clusterName: cluster.name,
    status: 'ACTIVE',
    createdAt: new Date(),
    podExecutionRoleArn,
    subnets,
    selectors,
    health: { issues: [] },
    tags: checkedTags(input.tags),
  };
  fargateProfiles.set(name, profile);
  ensureNodeEntry(cluster, podExecutionRoleArn, 'FARGATE_LINUX');
  return { fargateProfile: { ...profile, status: 'CREATING' } };
}

function remove(cluster: Cluster, input: DescribeFargateProfileRequest): object {
  const profile = find(cluster, input);
  cluster.fargateProfiles.delete(input.fargateProfileName ?? '');
  return { fargateProfile: { ...profile, status: 'DELETING' } };
}

const ONE = '/fargate-profiles/{fargateProfileName}';

export const fargateOperations: Operations = {
  CreateFargateProfile: onCluster('POST', '/fargate-profiles', create),
  ListFargateProfiles: onCluster('GET', '/fargate-profiles', (cluster, input: Paging) =>
    page('fargateProfileNames', cluster.fargateProfiles.keys(), input),
  ),
  DescribeFargateProfile: onCluster('GET', ONE, (cluster, input: DescribeFargateProfileRequest) => ({
    fargateProfile: find(cluster, input),
  })),
  DeleteFargateProfile: onCluster('DELETE', ONE, remove),
};
