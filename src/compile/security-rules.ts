import type { SecurityRule } from '../spec/cluster-schema.ts';
import { type Body, call, expr, isRef, sortedEntries, type Text } from '../terraform/expression.ts';
import { address } from './addresses.ts';
import { clusterAttribute } from './cluster.ts';
import type { Context } from './context.ts';

export function addSecurityRules(context: Context): void {
  const { rules = {}, remote } = context.cluster.network;
  for (const [key, rule] of sortedEntries(rules)) addRule(context, ['rule', key], rule);
  // Hybrid nodes and their pods are in no security group, and must reach the Kubernetes API.
  for (const cidr of [...(remote?.nodes ?? []), ...(remote?.pods ?? [])].sort())
    addRule(context, ['remote', cidr], { from: { cidr }, port: 443 });
}

function addRule(context: Context, name: string[], rule: SecurityRule): void {
  const { from = {}, protocol = 'tcp', port, toPort } = rule;
  // For ICMP the ports are a type and a code, and -1 is all of them.
  const first = protocol.startsWith('icmp') ? -1 : port;
  context.nodeNeeds.push(
    context.document.add(address('aws_vpc_security_group_ingress_rule', ...name), {
      security_group_id: clusterAttribute(context, 'securityGroup'),
      description: name.join(' '),
      ip_protocol: protocol === 'all' ? '-1' : protocol,
      from_port: first,
      to_port: toPort ?? first,
      ...(from.cidr && range(from.cidr)),
      referenced_security_group_id: from.securityGroupId,
      prefix_list_id: from.prefixListId,
      tags: context.cluster.tags,
    }),
  );
}

function range(cidr: Text): Body {
  if (!isRef(cidr)) return { [cidr.includes(':') ? 'cidr_ipv6' : 'cidr_ipv4']: cidr };
  const ipv6 = call('strcontains', cidr, ':');
  return { cidr_ipv4: expr`${ipv6} ? null : (${cidr})`, cidr_ipv6: expr`${ipv6} ? (${cidr}) : null` };
}
