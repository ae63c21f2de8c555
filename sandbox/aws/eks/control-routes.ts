import { mapNodeRole } from './aws-auth.ts';
import type { EksRoutes } from './control.ts';
import { check, found } from './errors.ts';
import { isReady, syncNodes } from './nodes.ts';
import type { Cluster, Clusters } from './state.ts';

export function eksRoutes(clusters: Clusters): EksRoutes {
  function find({ cluster: name, region }: { cluster: string; region?: string }): Cluster {
    const matches = [...clusters.values()].filter(
      (each) => each.name === name && (!region || each.region.name === region),
    );
    check(matches.length <= 1, `Several regions have a cluster named ${name}. Give the region.`);
    return found(matches[0], `No cluster found for name: ${name}.`);
  }

  return {
    adminAccess: async (input) => find(input).plane.admin,
    async listNodes(input) {
      const cluster = find(input);
      await syncNodes(cluster);
      return [...cluster.members.values()].map((member) => ({
        name: member.instance.privateDnsName,
        instanceId: member.instance.id,
        scalingGroup: member.instance.groupName,
        nodegroup: member.group?.name,
        registered: member.reported !== undefined,
        ready: isReady(cluster, member),
      }));
    },
    async setNewNodes(input) {
      find(input).newNodes = input.state;
    },
    async killNode(input) {
      const cluster = find(input);
      const member = [...cluster.members.values()].find(({ instance }) =>
        [instance.id, instance.privateDnsName].includes(input.node),
      );
      found(member, `No node found for name: ${input.node}.`).health = 'dead';
      await syncNodes(cluster);
    },
    async reviveNodes(input) {
      const cluster = find(input);
      for (const member of cluster.members.values()) member.health = 'ready';
      await syncNodes(cluster);
    },
    setPodTimes: async ({ cluster, region, ...times }) => find({ cluster, region }).plane.setPodTimes(times),
    setReachable: async (input) => find(input).plane.setReachable(input.reachable),
    async setTimeouts({ cluster, region, ...timeouts }) {
      Object.assign(find({ cluster, region }).timeouts, timeouts);
    },
    async setGroupQuota(input) {
      find(input).groupQuota = input.groups;
    },
    async mapNodeRole(input) {
      const cluster = find(input);
      await mapNodeRole(cluster, input.roleArn);
      await syncNodes(cluster);
    },
  };
}
