import { address } from '../../compile/addresses.ts';
import { accessPolicies, CLUSTER_ADMIN } from '../../spec/access-policies.ts';
import type { AccessEntry } from '../../spec/access-schema.ts';
import { check } from '../../spec/check.ts';
import type { ClusterInput } from '../../spec/schema.ts';
import type { StateObject } from '../../terraform/state.ts';
import { type Context, freeKey, ofType, tagsOf, unlessEmpty } from './attributes.ts';

const SHORT_NAMES = ['cluster-admin', 'admin', 'admin-view', 'edit', 'view'];

/** Models the entries that `access` expresses exactly. The others are kept, with their policies. */
export function translateAccess({ source, names, modelled }: Context, file: ClusterInput): ClusterInput['access'] {
  const access: Record<string, AccessEntry> = {};
  const keys = new Set<string>();
  for (const object of ofType(source.objects, 'aws_eks_access_entry').filter(isOrdinary)) {
    const { principal_arn: principal, kubernetes_groups: groups } = object.attributes;
    const associations = ofType(source.objects, 'aws_eks_access_policy_association').filter(
      ({ attributes }) => attributes.principal_arn === principal,
    );
    const key = freeKey(String(object.index ?? object.name), keys);
    const entry = {
      principal: names.refer(String(principal)),
      policies: unlessEmpty(associations.map(policyOf)),
      groups: unlessEmpty((groups ?? []) as string[]),
    };
    // The handover step could take such an entry for the creator's, and delete it.
    const untagged = !unlessEmpty({ ...tagsOf(object), ...tagsOf(object, 'tags_all') });
    if (untagged && !entry.groups && associations.some((one) => policyName(one) === CLUSTER_ADMIN)) continue;
    const { problems } = check({ ...file, access: { [key]: entry } });
    if (problems.some(({ path }) => path[0] === 'access')) continue;
    access[key] = entry;
    modelled.set(object.address, address(object.type, 'access', key));
    for (const one of associations) modelled.set(one.address, address(one.type, 'access', key, policyName(one)));
  }
  return unlessEmpty(access);
}

/** For a person or a program, under the user name that EKS gives by itself. */
function isOrdinary({ attributes: { type, user_name, principal_arn } }: StateObject): boolean {
  const [, partition, , , account, path = ''] = String(principal_arn).split(':');
  const session = `arn:${partition}:sts::${account}:assumed-role/${path.split('/').at(-1)}/{{SessionName}}`;
  return (type || 'STANDARD') === 'STANDARD' && (!user_name || user_name === principal_arn || user_name === session);
}

function policyName({ attributes }: StateObject): string {
  return String(attributes.policy_arn).replace(/.*\//, '');
}

function policyOf(association: StateObject): NonNullable<AccessEntry['policies']>[number] {
  const full = policyName(association);
  const known = accessPolicies({ principal: '', policies: SHORT_NAMES });
  const name = SHORT_NAMES[known.findIndex((policy) => policy.name === full)] ?? full;
  const [scope] = association.attributes.access_scope as { type: string; namespaces: string[] }[];
  return scope?.type === 'namespace' ? { name, namespaces: scope.namespaces } : name;
}
