// Groups made by code: one for each team.
import { defineCluster, type NodeGroup } from 'eksmith';

function teamGroup(team: string, max: number): NodeGroup {
  return {
    instanceTypes: ['m7g.xlarge'],
    size: { min: 0, max },
    labels: { team },
    taints: [{ key: 'team', value: team, effect: 'NoSchedule' }],
    tags: { team },
  };
}

export default defineCluster({
  name: 'typescript',
  region: 'us-east-1',
  version: '1.35',
  network: { cidr: '10.0.0.0/16' },
  nodeGroups: {
    system: { instanceTypes: ['m7g.large'] },
    payments: teamGroup('payments', 10),
    search: teamGroup('search', 30),
  },
});
