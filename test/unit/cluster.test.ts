import { expect, test } from 'vitest';
import { clusterEditRefusals } from '../../src/impact/cluster-edits.ts';
import { clusterOf, compileJson } from '../support/cluster.ts';

const KEY = 'arn:aws:kms:us-east-1:111122223333:key/one';
const nodeGroups = { a: { instanceTypes: ['m7g.large'], type: 'self-managed' } };
const network = (fields: object) => ({ network: { cidr: '10.0.0.0/16', ...fields } });
const rule = (fields: object) => network({ rules: { a: { from: { cidr: '10.1.0.0/16' }, ...fields } } });
const bodyOf = (fields: object) => compileJson(fields).resource.aws_eks_cluster.eksmith;

test.each([
  [{ endpoint: { private: false } }, 'neither public nor private'],
  [{ endpoint: { cidrs: ['203.0.113.0/24'] } }, 'only to a public endpoint'],
  [{ endpoint: { public: true, cidrs: ['10.1.0.0/16'] } }, 'is a private range'],
  [{ endpoint: { public: true, cidrs: ['2001:db8::/32'] } }, 'is IPv6'],
  [{ endpoint: { public: true, private: false, cidrs: ['203.0.113.0/24'] } }, 'keep out the nodes'],
  [{ kmsKeyArn: KEY.replace('us-east-1', 'eu-west-1') }, 'is not in us-east-1'],
  [{ logs: { createGroup: false, retentionDays: 0 } }, "eksmith's own log group"],
  [{ logs: { retentionDays: 45 } }, 'logs.retentionDays'],
  [network({ serviceCidr: '10.0.0.0/12' }), 'overlaps 10.0.0.0/16'],
  [network({ serviceCidr: '172.16.0.0/25' }), 'is a /25'],
  [network({ serviceCidr: '192.160.0.0/12' }), 'is not private'],
  [network({ serviceCidr: '172.20.0.0/16', ipFamily: 'ipv6' }), 'only to an IPv4 cluster'],
  [{ ...network({ ipFamily: 'ipv6' }), region: 'cn-north-1' }, 'lacks in China'],
  [network({ remote: { nodes: ['10.8.0.0/16'], pods: ['10.8.1.0/24'] } }), 'overlaps 10.8.0.0/16'],
  [rule({}), 'has no port'],
  [rule({ protocol: 'all', port: 1 }), 'all has none'],
  [rule({ port: 80, toPort: 79 }), 'is below 80'],
  [rule({ from: {}, port: 80 }), 'exactly one source'],
  [{ existing: true }, 'network.cidr: has no effect'],
  [{ existing: true, network: {}, logs: {} }, 'logs: has no effect'],
])('refuses %j', (fields, message) => {
  expect(() => clusterOf(fields)).toThrow(message);
});

test('deletion protection stops a plain destroy before the groups', () => {
  expect(bodyOf({ deletionProtection: true })).toMatchObject({
    deletion_protection: true,
    lifecycle: { prevent_destroy: true },
  });
});

test('a log group can be left to someone else', () => {
  expect(JSON.stringify(compileJson({ logs: { createGroup: false } }))).not.toContain('aws_cloudwatch_log_group');
});

test('rules outlive the groups', () => {
  const { resource } = compileJson({ ...rule({ port: 80 }), nodeGroups });
  expect(resource.aws_vpc_security_group_ingress_rule.eksmith_rule_a).toMatchObject({ from_port: 80, to_port: 80 });
  expect(resource.aws_autoscaling_group.eksmith_a.depends_on).toContain(
    'aws_vpc_security_group_ingress_rule.eksmith_rule_a',
  );
});

test("self-managed nodes get the service range of the cluster's family, and private subnets stay closed", () => {
  const { resource } = compileJson({ ...network({ ipFamily: 'ipv6' }), nodeGroups });
  expect(resource.aws_launch_template.eksmith_a.user_data).toContain('service_ipv6_cidr');
  expect(resource.aws_route['eksmith_private_us-east-1a_ipv6']).toHaveProperty('egress_only_gateway_id');
});

test('an existing cluster is only read, and checked', () => {
  const { resource } = compileJson({ existing: true, network: undefined, nodeGroups });
  expect(Object.keys(resource).filter((type) => /eks_cluster|addon|vpc|log_group|ec2_tag/.test(type))).toEqual([]);
  const conditions = resource.terraform_data.eksmith_guard.lifecycle.precondition.map(({ condition }) => condition);
  expect(conditions.join()).toMatch(/"1.35", "1.36", "1.37", "1.38"\].*== "ipv4".*CONFIG_MAP/);
});

test.each([
  [{ encryption_config: [{ provider: [{ key_arn: KEY }] }] }, { kmsKeyArn: KEY }, 'kmsKeyArn'],
  [{ kubernetes_network_config: [{ ip_family: 'ipv6' }] }, network({ ipFamily: 'ipv6' }), 'ipFamily'],
  [
    { kubernetes_network_config: [{ service_ipv4_cidr: '10.9.0.0/16' }] },
    network({ serviceCidr: '10.9.0.0/16' }),
    'serviceCidr',
  ],
  [
    { access_config: [{ authentication_mode: 'CONFIG_MAP' }] },
    { authenticationMode: 'API_AND_CONFIG_MAP' },
    'one step',
  ],
  [{ deletion_protection: true }, { deletionProtection: false }, 'deletionProtection: false'],
  [{ upgrade_policy: [{ support_type: 'STANDARD' }] }, { supportPolicy: 'extended' }, 'supportPolicy: extended'],
])('a cluster with %j needs %j in its file', (running, fields, message) => {
  expect(clusterEditRefusals(bodyOf({}), running)).toEqual([expect.stringContaining(message)]);
  expect(clusterEditRefusals(bodyOf(fields), running)).toEqual([]);
});
