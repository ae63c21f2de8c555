// Plans that the engine would carry out, and that must not be applied.

import { CLUSTER, GATE, GROUP_RESOURCES, OWNER, SETTLE } from '../compile/addresses.ts';
import { ungatedDeletion } from '../settle/refusals.ts';
import { creates, destroys, type ResourceChange } from '../terraform/plan.ts';
import type { PlannedObject } from '../terraform/plan-json.ts';
import { currentObject, type State } from '../terraform/state.ts';
import { sizeOf } from './own-plan.ts';

/** `consent` is the cluster name that the user gave. */
export function clusterRefusals(changes: ResourceChange[], state: State, name: string, consent?: string): string[] {
  const change = changes.find((each) => each.address === CLUSTER && destroys(each));
  if (!change) return [];
  const running = currentObject(state, CLUSTER)?.attributes.name;
  // The cluster inherits create_before_destroy from its groups, and EKS refuses a second one of the same name.
  if (change.action === 'replace' && running === name) {
    const cause = change.reason === 'tainted' ? `If it is healthy, untaint ${CLUSTER}.` : 'Revert the edit.';
    return [
      `This would replace the cluster ${name} under the same name, which EKS refuses. ${cause} To start afresh, destroy it first.`,
    ];
  }
  if (consent === running) return [];
  return [
    `This would ${change.action} the cluster ${running}, with everything that runs in it. If you mean that, pass --replace-cluster ${running}.`,
  ];
}

/** Only settle drains, and only the gate makes a deletion wait for it. */
export function orderRefusals(objects: PlannedObject[]): string[] {
  const has = (address: string, test: (object: PlannedObject) => boolean): boolean =>
    objects.some((object) => object.address === address && test(object));
  const doomed = objects.filter((object) => isOwnGroup(object) && destroys(object) && sizeOf(object).count > 0);
  if (doomed.length === 0 || has(OWNER, destroys)) return [];
  if (!has(SETTLE, creates)) {
    const remedy = `Plan again without -target or -exclude, and with -replace=${SETTLE}.`;
    return doomed.map(
      ({ address }) => `This plan deletes ${address} without running settle, so nothing drains it. ${remedy}`,
    );
  }
  return has(GATE, creates)
    ? doomed.filter(({ reason }) => reason !== 'tainted').map(({ address }) => ungatedDeletion(address))
    : [];
}

export function isOwnGroup({ module, type, name }: Pick<PlannedObject, 'module' | 'type' | 'name'>): boolean {
  return !module && name.startsWith('eksmith_') && Object.values<string>(GROUP_RESOURCES).includes(type);
}
