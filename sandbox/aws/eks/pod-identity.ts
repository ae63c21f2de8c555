import { randomBytes } from 'node:crypto';
import type {
  CreatePodIdentityAssociationRequest,
  DescribePodIdentityAssociationRequest,
  ListPodIdentityAssociationsRequest,
  PodIdentityAssociation,
  UpdatePodIdentityAssociationRequest,
} from '@aws-sdk/client-eks';
import { ACCOUNT } from '../protocol.ts';
import { check, found, inUse } from './errors.ts';
import { type Operations, onCluster, page } from './operations.ts';
import { checkRole } from './references.ts';
import { arnOf, type Cluster } from './state.ts';
import { checkedTags } from './tags.ts';

export function checkPodRole(cluster: Cluster, roleArn: string | undefined): Promise<string> {
  return checkRole(cluster.region, roleArn, 'pods.eks.amazonaws.com');
}

export function addAssociation(cluster: Cluster, input: PodIdentityAssociation): PodIdentityAssociation {
  const { namespace, serviceAccount, roleArn, targetRoleArn, policy, ownerArn, disableSessionTags = false } = input;
  check(namespace && serviceAccount, 'A namespace and a service account are required.');
  for (const other of cluster.podIdentities.values()) {
    if (other.namespace === namespace && other.serviceAccount === serviceAccount) {
      throw inUse(`Association already exists: ${other.associationId}`);
    }
  }
  const associationId = `a-${randomBytes(9).toString('hex').slice(1)}`;
  const association = {
    clusterName: cluster.name,
    associationId,
    associationArn: arnOf(cluster.region.name, `podidentityassociation/${cluster.name}/${associationId}`),
    externalId: [cluster.region.name, ACCOUNT, cluster.name, namespace, serviceAccount].join('/'),
    namespace,
    serviceAccount,
    roleArn,
    targetRoleArn,
    policy,
    ownerArn,
    disableSessionTags,
    tags: checkedTags(input.tags),
    createdAt: new Date(),
    modifiedAt: new Date(),
  };
  cluster.podIdentities.set(associationId, association);
  return association;
}

function find(cluster: Cluster, { associationId = '' }: DescribePodIdentityAssociationRequest): PodIdentityAssociation {
  return found(cluster.podIdentities.get(associationId), `Association not found: ${associationId}`);
}

async function create(cluster: Cluster, input: CreatePodIdentityAssociationRequest): Promise<object> {
  await checkPodRole(cluster, input.roleArn);
  return { association: addAssociation(cluster, input) };
}

async function update(cluster: Cluster, input: UpdatePodIdentityAssociationRequest): Promise<object> {
  const association = find(cluster, input);
  if (input.roleArn) association.roleArn = await checkPodRole(cluster, input.roleArn);
  association.targetRoleArn = (input.targetRoleArn ?? association.targetRoleArn) || undefined;
  association.policy = (input.policy ?? association.policy) || undefined;
  association.disableSessionTags = input.disableSessionTags ?? association.disableSessionTags;
  association.modifiedAt = new Date();
  return { association };
}

function remove(cluster: Cluster, input: DescribePodIdentityAssociationRequest): object {
  const association = find(cluster, input);
  cluster.podIdentities.delete(input.associationId ?? '');
  return { association };
}

function list(cluster: Cluster, input: ListPodIdentityAssociationsRequest): object {
  const summaries = [...cluster.podIdentities.values()]
    .filter(({ namespace }) => namespace === (input.namespace ?? namespace))
    .filter(({ serviceAccount }) => serviceAccount === (input.serviceAccount ?? serviceAccount))
    .map(({ clusterName, namespace, serviceAccount, associationArn, associationId, ownerArn }) => ({
      clusterName,
      namespace,
      serviceAccount,
      associationArn,
      associationId,
      ownerArn,
    }));
  return page('associations', summaries, input);
}

const ALL = '/pod-identity-associations';
const ONE = `${ALL}/{associationId}`;

export const podIdentityOperations: Operations = {
  CreatePodIdentityAssociation: onCluster('POST', ALL, create),
  ListPodIdentityAssociations: onCluster('GET', ALL, list),
  DescribePodIdentityAssociation: onCluster('GET', ONE, (cluster, input: DescribePodIdentityAssociationRequest) => ({
    association: find(cluster, input),
  })),
  UpdatePodIdentityAssociation: onCluster('POST', ONE, update),
  DeletePodIdentityAssociation: onCluster('DELETE', ONE, remove),
};
