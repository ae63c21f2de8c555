// Addresses and physical names are public: a change to these files replaces people's resources.
import { expect, test } from 'vitest';
import { stringify } from 'yaml';
import { compileJson } from '../support/cluster.ts';

const nodeGroups = {
  system: { instanceTypes: ['m7g.large'] },
  batch: {
    type: 'self-managed',
    instanceTypes: ['g5.xlarge', 'g6.xlarge'],
    capacity: 'spot',
    size: { min: 0, max: 40 },
  },
};

test('addresses and names', async () => {
  const { resource } = compileJson({ tags: { 'cost center': '42' }, nodeGroups });
  const lines = Object.entries(resource).flatMap(([type, named]) =>
    Object.entries(named).map(([name, body]) =>
      `${type}.${name} ${body.name ?? body.name_prefix ?? body.input?.prefix ?? ''}`.trim(),
    ),
  );
  await expect(`${lines.join('\n')}\n`).toMatchFileSnapshot('../golden/addresses.txt');
});

test('a group of each kind', async () => {
  const { resource, locals } = compileJson({
    network: { vpcId: 'vpc-1', subnetIds: ['subnet-1', 'subnet-2'] },
    nodeGroups,
  });
  const { aws_launch_template, aws_eks_node_group, aws_autoscaling_group } = resource;
  const shapes = Object.fromEntries(Object.entries(locals).filter(([name]) => name.endsWith('_shape')));
  const text = stringify({ shapes, aws_launch_template, aws_eks_node_group, aws_autoscaling_group }, { lineWidth: 0 });
  await expect(text).toMatchFileSnapshot('../golden/groups.yaml');
});
