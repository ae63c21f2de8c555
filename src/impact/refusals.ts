// Plans that the engine would carry out, and that must not be applied.
import { CLUSTER } from '../compile/addresses.ts';
import { destroys, type ResourceChange } from '../terraform/plan.ts';
import { currentObject, type State } from '../terraform/state.ts';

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
