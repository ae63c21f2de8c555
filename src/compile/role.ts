import { isWindows } from '../spec/images.ts';
import { type Address, attribute } from '../terraform/document.ts';
import { type Body, call, isRef, jsonText, type Ref, type Text } from '../terraform/expression.ts';
import { address, namePrefix } from './addresses.ts';
import type { Context } from './context.ts';

export interface Role {
  arn: Text;
  name: Text;
  /** What must exist for the role to do its job. */
  needs: Address[];
}

export function policyDocument(...statements: Body[]): Text {
  return jsonText({
    Version: '2012-10-17',
    Statement: statements.map((statement) => ({ Effect: 'Allow', ...statement })),
  });
}

export function trustService(service: Text, ...moreActions: string[]): Body {
  return { Principal: { Service: service }, Action: ['sts:AssumeRole', ...moreActions] };
}

/** EC2's principal differs between partitions, and not always with the DNS suffix, so the provider is asked. */
export function ec2Principal({ document }: Context): Ref {
  return attribute(document.share(address('data.aws_service_principal', 'ec2'), { service_name: 'ec2' }), 'name');
}

/** Adds a role under a generated name: a role made again under its old name would inherit a dead access entry. */
export function addRole(context: Context, name: string[], trust: Body[], policies: Text[]): Role {
  const { cluster, document } = context;
  const role = document.share(address('aws_iam_role', ...name), {
    name_prefix: namePrefix(64, cluster.name.slice(0, 18), ...name).replaceAll('_', '-'),
    assume_role_policy: policyDocument(...trust),
    permissions_boundary: cluster.permissionsBoundary,
    tags: cluster.tags,
    // The name holds a group's key, and a new role would replace the group that is renamed.
    lifecycle: { ignore_changes: ['name_prefix'] },
  });
  const needs = policies.map((policy) =>
    document.share(address('aws_iam_role_policy_attachment', ...name, isRef(policy) ? policy.$ref : policy), {
      role: attribute(role, 'name'),
      policy_arn:
        isRef(policy) || policy.startsWith('arn:') ? policy : `arn:${cluster.partition}:iam::aws:policy/${policy}`,
    }),
  );
  return { arn: attribute(role, 'arn'), name: attribute(role, 'name'), needs };
}

/** A role that something else manages. */
export function existingRole(arn: Text): Role {
  return { arn, name: isRef(arn) ? call('regex', '[^/]+$', arn) : arn.replace(/.*\//, ''), needs: [] };
}

/** Adds statements to a role that `addRole` made under the same name. */
export function addStatements({ document }: Context, name: string[], role: Role, statements: Body[]): Role {
  if (statements.length === 0) return role;
  const policy = document.share(address('aws_iam_role_policy', ...name), {
    name: 'eksmith',
    role: role.name,
    policy: policyDocument(...statements),
  });
  return { ...role, needs: [...role.needs, policy] };
}

export function clusterRole(context: Context): Role {
  const { clusterRole: { arn, policies = [] } = {}, groups } = context.cluster;
  if (arn) return existingRole(arn);
  const windows = groups.some(({ image }) => isWindows(image)) ? ['AmazonEKSVPCResourceController'] : [];
  const trust = trustService('eks.amazonaws.com', 'sts:TagSession');
  return addRole(context, ['cluster'], [trust], ['AmazonEKSClusterPolicy', ...windows, ...policies]);
}
