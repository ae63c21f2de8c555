// Amazon EKS's API, as far as Terraform and eksmith use it. docs/sandbox-eks.md lists what it models.
import type { StartControlPlane } from '../../kubernetes/types.ts';
import type { Context, Service } from '../context.ts';
import { AwsError, type AwsRequest } from '../protocol.ts';
import { accessOperations } from './access.ts';
import { addonCatalogOperations } from './addon-catalog.ts';
import { addonOperations } from './addons.ts';
import { clusterConfigOperations } from './cluster-config.ts';
import { clusterOperations, stopCluster } from './clusters.ts';
import { eksRoutes } from './control-routes.ts';
import { reportFailure } from './errors.ts';
import { fargateOperations } from './fargate.ts';
import { identityProviderOperations } from './identity-providers.ts';
import { nodegroupUpdateOperations } from './nodegroup-updates.ts';
import { nodegroupOperations } from './nodegroups.ts';
import { admit, dismiss, syncNodes } from './nodes.ts';
import { inputOf, match, type Operation, reply } from './operations.ts';
import { podIdentityOperations } from './pod-identity.ts';
import type { Clusters } from './state.ts';
import { tagOperations } from './tags.ts';
import { updateOperations } from './updates.ts';
import { versionOperations } from './versions.ts';

const OPERATIONS = Object.entries({
  ...clusterOperations,
  ...clusterConfigOperations,
  ...versionOperations,
  ...updateOperations,
  ...nodegroupOperations,
  ...nodegroupUpdateOperations,
  ...accessOperations,
  ...addonOperations,
  ...addonCatalogOperations,
  ...podIdentityOperations,
  ...fargateOperations,
  ...identityProviderOperations,
  ...tagOperations,
});

function operationOf(request: AwsRequest): [string, Operation] | undefined {
  return OPERATIONS.find(([, { route }]) => match(route, request));
}

export function createEks(context: Context, startControlPlane: StartControlPlane): Service {
  const clusters: Clusters = new Map();
  context.events.on('launched', (instance) => {
    for (const cluster of clusters.values()) if (admit(cluster, instance)) syncNodes(cluster).catch(reportFailure);
  });
  context.events.on('terminated', (id) => {
    for (const cluster of clusters.values()) dismiss(cluster, id).catch(reportFailure);
  });

  return {
    actionOf: (request) => operationOf(request)?.[0],
    async handle(request) {
      const operation = operationOf(request)?.[1];
      if (!operation) {
        throw new AwsError('UnknownOperationException', `The sandbox lacks ${request.method} ${request.url.pathname}`);
      }
      const region = context.region(request.region);
      const call = { context, region, caller: request.caller, clusters, startControlPlane };
      return reply(await operation.run(inputOf(operation.route, request), call));
    },
    control: eksRoutes(clusters),
    async stop() {
      await Promise.all([...clusters.values()].map(stopCluster));
    },
  };
}
