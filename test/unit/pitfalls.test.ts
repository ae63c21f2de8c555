// Faults of other tools that eksmith's output rules out by its form.
import { expect, test } from 'vitest';
import { compileJson } from '../support/cluster.ts';

const group = { instanceTypes: ['m7g.large'], size: { min: 0, max: 3, initial: 1 }, labels: { pool: 'a' } };
const document = compileJson({
  tags: { team: 'a' },
  nodeRole: { policies: [{ $ref: 'aws_iam_policy.new.arn' }] },
  nodeGroups: { managed: group, own: { ...group, type: 'self-managed', role: { policies: ['ReadOnlyAccess'] } } },
});
const { resource } = document;
const bodies = Object.values(resource).flatMap(Object.values);

test('no group follows $Latest or $Default, which never converge', () => {
  expect(JSON.stringify(document)).not.toMatch(/\$(Latest|Default)/);
  expect(resource.aws_eks_node_group.eksmith_managed.launch_template.version).toContain('.latest_version');
});

test('no template has a description, whose edit would hide a version from the plan', () => {
  expect(Object.values(resource.aws_launch_template).map(({ description }) => description)).toEqual([
    undefined,
    undefined,
  ]);
});

test('nothing looks up the newest image, or refreshes instances', () => {
  expect(Object.keys(document.data).filter((type) => /ssm|ami/.test(type))).toEqual([]);
  expect(bodies.filter((body) => body.instance_refresh)).toEqual([]);
});

test('nothing has keys that are unknown at plan time', () => {
  expect(bodies.filter((body) => 'count' in body || 'for_each' in body)).toEqual([]);
});

test('a role that is made again gets a new name and a new access entry', () => {
  for (const role of Object.values(resource.aws_iam_role))
    expect([role.name, !!role.name_prefix]).toEqual([undefined, true]);
  const principals = Object.values(resource.aws_eks_access_entry).map(({ principal_arn }) => principal_arn);
  expect(principals).toEqual(Array(2).fill(expect.stringMatching(/^\$\{aws_iam_role\./)));
});

test("a managed group's autoscaler hints go to settle, which puts them on its Auto Scaling group", () => {
  const { hints } = resource.terraform_data.eksmith_settle.triggers_replace.groups.managed;
  expect(hints['k8s.io/cluster-autoscaler/node-template/label/pool']).toBe('a');
  expect(resource.aws_autoscaling_group_tag).toBeUndefined();
});
