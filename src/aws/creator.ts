// The access entry that EKS makes for whoever creates a cluster.
import {
  DeleteAccessEntryCommand,
  DescribeAccessEntryCommand,
  DescribeClusterCommand,
  paginateListAssociatedAccessPolicies,
} from '@aws-sdk/client-eks';
import { CLUSTER_ADMIN } from '../spec/access-policies.ts';
import { ignore, type Session } from './session.ts';

/** EKS doesn't say who created a cluster, but that entry is made with it, before anyone else can make one. */
const CREATION_MS = 5 * 60_000;

/** Whether this principal's entry is the creator's, and still as EKS made it. */
export async function hasCreatorEntry({ eks }: Session, clusterName: string, principalArn: string): Promise<boolean> {
  const target = { clusterName, principalArn };
  const found = await eks.send(new DescribeAccessEntryCommand(target)).catch(ignore('ResourceNotFoundException'));
  const { createdAt, tags = {}, kubernetesGroups = [] } = found?.accessEntry ?? {};
  if (!createdAt || Object.keys(tags).length > 0 || kubernetesGroups.length > 0) return false;
  const { cluster } = await eks.send(new DescribeClusterCommand({ name: clusterName }));
  if (createdAt.getTime() - (cluster?.createdAt?.getTime() ?? 0) > CREATION_MS) return false;
  const policies = [];
  for await (const page of paginateListAssociatedAccessPolicies({ client: eks }, target))
    policies.push(...(page.associatedAccessPolicies ?? []));
  return policies.length === 1 && !!policies[0]?.policyArn?.endsWith(`/${CLUSTER_ADMIN}`);
}

export async function deleteEntry({ eks }: Session, clusterName: string, principalArn: string): Promise<void> {
  await eks.send(new DeleteAccessEntryCommand({ clusterName, principalArn }));
}
