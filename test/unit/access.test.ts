import { expect, test } from 'vitest';
import { clusterRefusals } from '../../src/impact/refusals.ts';
import { strandedDns } from '../../src/spec/first-pods.ts';
import { clusterOf, compileJson } from '../support/cluster.ts';

const arn = 'arn:aws:iam::111122223333:role/nodes';
const small = { instanceTypes: ['m7g.large'] };
const a = { ...small, role: { arn } };
const viewer = { principal: arn, policies: ['view'] };

test('two access entries for one role', () => {
  expect(Object.keys(compileJson({ nodeGroups: { a, b: a } }).resource.aws_eks_access_entry)).toHaveLength(1);
});

test('OIDC thumbprints drift', () => {
  const json = compileJson({ addons: { 'aws-ebs-csi-driver': { via: 'irsa' } } });
  expect(json.resource.aws_iam_openid_connect_provider.eksmith.client_id_list).toEqual(['sts.amazonaws.com']);
  expect(JSON.stringify(json)).not.toMatch(/thumbprint|tls_certificate/);
});

test('nodes wait for a CNI that waits for the nodes', () => {
  const { resource } = compileJson({ addons: { 'vpc-cni': { via: 'pod-identity' } }, nodeGroups: { a } });
  expect(resource.aws_eks_node_group.eksmith_a.depends_on).toContain('aws_eks_addon.eksmith_vpc-cni');
  expect(resource.aws_eks_addon['eksmith_eks-pod-identity-agent'].depends_on).toBeUndefined();
});

test('CoreDNS waits for nodes that do not exist', () => {
  const tainted = (key) => ({ ...small, taints: [{ key, effect: 'NoSchedule' }] });
  const groups = [small, tainted('CriticalAddonsOnly'), tainted('gpu'), { ...small, size: 0 }];
  expect(groups.map((a) => strandedDns(clusterOf({ nodeGroups: { a } })).length)).toEqual([0, 0, 1, 1]);
});

test('a file can have no add-ons', () => {
  const addons = { coredns: false, 'kube-proxy': false };
  expect(compileJson({ cni: 'own', addons }).resource.aws_eks_addon).toBeUndefined();
});

test('a second entry for a node role is refused at plan', () => {
  const address = 'aws_eks_access_entry.eksmith_nodes_managed';
  const state = { objects: [{ address, name: '', attributes: { type: 'EC2_LINUX', principal_arn: arn } }] };
  expect(clusterRefusals([{ address, action: 'replace', reason: 'tainted' }], state, 'prod')[0]).toMatch(/second/);
});

test.each([
  [{ access: { a: viewer, b: viewer } }, 'is also in access.a'],
  [{ nodeGroups: { a, b: { ...a, type: 'self-managed' } } }, 'is also the role of a'],
  [{ addons: { 'vpc-cni': false } }, 'without a pod network'],
  [{ addons: { 'vpc-cni': { order: 'after-nodes' } } }, 'wait for it'],
  [{ serviceAccounts: { app: { namespace: 'shop' } } }, 'grants nothing'],
])('refuses %j', (fields, message) => {
  expect(() => clusterOf(fields)).toThrow(message);
});
