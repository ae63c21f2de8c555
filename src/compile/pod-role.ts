// IAM roles for pods, through Pod Identity or IRSA.
import type { Identity } from '../spec/access-schema.ts';
import { usesPodIdentity } from '../spec/addons.ts';
import { attribute } from '../terraform/document.ts';
import { type Body, call, concat, type Ref, sortedEntries } from '../terraform/expression.ts';
import { address } from './addresses.ts';
import { clusterAttribute } from './cluster.ts';
import type { Context } from './context.ts';
import { addRole, addStatements, existingRole, type Role, trustService } from './role.ts';

export interface Account {
  namespace?: string;
  name?: string;
}

export function addServiceAccounts(context: Context): void {
  const { cluster, document } = context;
  const made: Body = {};
  for (const [key, { namespace, name = key, ...identity }] of sortedEntries(cluster.serviceAccounts ?? {})) {
    const role = addPodRole(context, ['pod', key], { namespace, name }, identity);
    if (!identity.roleArn) made[key] = role.arn;
    if (!usesPodIdentity(identity)) continue;
    // EKS allows an account one association, so a new key must not make a second.
    document.add(address('aws_eks_pod_identity_association', 'pod', namespace, name), {
      cluster_name: clusterAttribute(context, 'name'),
      namespace,
      service_account: name,
      role_arn: role.arn,
      tags: cluster.tags,
      depends_on: role.needs.length > 0 ? role.needs : undefined,
    });
  }
  if (Object.keys(made).length > 0) document.outputs.service_account_role_arns = made;
}

export function addPodRole(context: Context, name: string[], account: Account, identity: Identity): Role {
  // An existing IRSA role needs the provider too.
  const trust = usesPodIdentity(identity) ? trustPodIdentity(account) : trustIssuer(context, account);
  if (identity.roleArn) return existingRole(identity.roleArn);
  const role = addRole(context, name, [trust], identity.policies ?? []);
  return addStatements(context, name, role, identity.statements ?? []);
}

function trustPodIdentity({ namespace, name }: Account): Body {
  const tags = { 'aws:RequestTag/kubernetes-namespace': namespace, 'aws:RequestTag/kubernetes-service-account': name };
  return { ...trustService('pods.eks.amazonaws.com', 'sts:TagSession'), Condition: { StringEquals: tags } };
}

function trustIssuer(context: Context, { namespace, name }: Account): Body {
  const issuer = call('trimprefix', clusterAttribute(context, 'issuer'), 'https://');
  const claim = (key: string, value: string): Ref => call('zipmap', [concat(issuer, `:${key}`)], [value]);
  return {
    Principal: { Federated: addOidcProvider(context) },
    Action: 'sts:AssumeRoleWithWebIdentity',
    Condition: {
      StringEquals: claim('aud', 'sts.amazonaws.com'),
      StringLike: claim('sub', `system:serviceaccount:${namespace}:${name}`),
    },
  };
}

/** It has no thumbprint: IAM trusts EKS's certificates by itself, and one that is looked up drifts. */
function addOidcProvider(context: Context): Ref {
  const { cluster, document } = context;
  const url = clusterAttribute(context, 'issuer');
  const provider = cluster.existing
    ? document.share(address('data.aws_iam_openid_connect_provider'), { url })
    : document.share(address('aws_iam_openid_connect_provider'), {
        url,
        client_id_list: ['sts.amazonaws.com'],
        tags: cluster.tags,
      });
  const arn = attribute(provider, 'arn');
  document.outputs.oidc_provider_arn = arn;
  return arn;
}
