import { randomUUID } from 'node:crypto';
import type {
  DescribeUpdateRequest,
  ListUpdatesRequest,
  Update,
  UpdateParamType,
  UpdateType,
} from '@aws-sdk/client-eks';
import { found } from './errors.ts';
import { type Operations, onCluster, page } from './operations.ts';
import type { Cluster } from './state.ts';

export type UpdateParams = Partial<Record<UpdateParamType, unknown>>;

export function beginUpdate(history: Update[], type: UpdateType, values: UpdateParams): Update {
  const params = Object.entries(values)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => ({
      type: name as UpdateParamType,
      value: typeof value === 'string' ? value : JSON.stringify(value),
    }));
  const update: Update = { id: randomUUID(), status: 'InProgress', type, params, createdAt: new Date(), errors: [] };
  history.push(update);
  return update;
}

/** Answers InProgress, as EKS does, for an update that the first DescribeUpdate finds Successful. */
export function instantUpdate(history: Update[], type: UpdateType, values: UpdateParams): { update: Update } {
  const update = beginUpdate(history, type, values);
  update.status = 'Successful';
  return { update: { ...update, status: 'InProgress' } };
}

function historyOf(cluster: Cluster, { nodegroupName, addonName }: ListUpdatesRequest): Update[] {
  if (nodegroupName) {
    return found(cluster.groups.get(nodegroupName), `No node group found for name: ${nodegroupName}.`).updates;
  }
  if (addonName) return found(cluster.addons.get(addonName), `No addon: ${addonName} found.`).updates;
  return cluster.updates;
}

export const updateOperations: Operations = {
  DescribeUpdate: onCluster('GET', '/updates/{updateId}', (cluster, input: DescribeUpdateRequest) => {
    const update = historyOf(cluster, input).find(({ id }) => id === input.updateId);
    return { update: found(update, `No update found for ID: ${input.updateId}`) };
  }),
  ListUpdates: onCluster('GET', '/updates', (cluster, input: ListUpdatesRequest) => {
    // The API promises no order, and sorting random ids keeps a caller from relying on one.
    const ids = historyOf(cluster, input).map(({ id }) => id);
    return page('updateIds', ids.sort(), input);
  }),
};
