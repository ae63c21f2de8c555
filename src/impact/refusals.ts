// Plans that the engine would carry out, and that must not be applied.

import { address, CLUSTER, GATE, GROUP_RESOURCES, OWNER, SETTLE } from '../compile/addresses.ts';
import { existingRoleName } from '../compile/node-role.ts';
import { ungatedDeletion } from '../settle/refusals.ts';
import { BEFORE_NODES, CNI } from '../spec/addons.ts';
import { strandedDns, strandedGroups } from '../spec/first-pods.ts';
import type { Cluster } from '../spec/resolve.ts';
import { creates, destroys, type ResourceChange } from '../terraform/plan.ts';
import type { PlannedObject } from '../terraform/plan-json.ts';
import { currentObject, type State } from '../terraform/state.ts';
import { sizeOf } from './own-plan.ts';

/** `consent` is the cluster name that the user gave. */
export function clusterRefusals(changes: ResourceChange[], state: State, name: string, consent?: string): string[] {
  const change = changes.find((each) => each.address === CLUSTER && destroys(each));
  if (!change) return [...entryRefusals(changes, state), ...addonRefusals(changes, state)];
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

function isCreated(changes: ResourceChange[], at: string): boolean {
  return changes.some((change) => change.address === at && creates(change));
}

/** Nodes' entries inherit create_before_destroy, and EKS refuses a second one for a principal. */
function entryRefusals(changes: ResourceChange[], state: State): string[] {
  return changes.flatMap((change) => {
    if (!destroys(change) || !change.address.startsWith('aws_eks_access_entry.eksmith_')) return [];
    const { type, principal_arn: role } = currentObject(state, change.address)?.attributes ?? {};
    if (!String(type).startsWith('EC2_')) return [];
    const forced = change.reason === 'tainted' || change.reason === 'requested';
    const sameRole = forced && !isCreated(changes, change.address.replace('aws_eks_access_entry', 'aws_iam_role'));
    if (!sameRole && !isCreated(changes, address('aws_eks_access_entry', ...existingRoleName(String(role))))) return [];
    const remedy =
      change.reason === 'tainted' ? `Untaint ${change.address}.` : 'Revert the edit, or give the group another role.';
    return [`This would make a second access entry for ${role}, which EKS refuses. ${remedy}`];
  });
}

/** Deleting an add-on deletes its pods, which only a node that is drained first can do without. */
function addonRefusals(changes: ResourceChange[], state: State): string[] {
  const leaving = new Set(changes.filter(destroys).map((change) => change.address));
  const nodesStay = state.objects.some((object) => isOwnGroup(object) && !leaving.has(object.address));
  return [...BEFORE_NODES, 'coredns'].flatMap((name) => {
    const at = address('aws_eks_addon', name);
    const action = changes.find((change) => change.address === at)?.action;
    if (action === 'replace' && BEFORE_NODES.includes(name))
      return [`This would make a second ${name} add-on, which EKS refuses. If it is tainted, untaint ${at}.`];
    const vital = [CNI, 'kube-proxy', 'coredns'].includes(name);
    if (action !== 'delete' || !vital || !nodesStay || currentObject(state, at)?.attributes.preserve) return [];
    return [
      `This would take ${name} from under running nodes. First apply \`preserve: true\` on the add-on, which leaves its pods running, and then remove it.`,
    ];
  });
}

/** What would be waited for in vain, if this plan is the one that creates it. */
export function startRefusals(changes: ResourceChange[], cluster: Cluster): string[] {
  return [
    ...(isCreated(changes, address('aws_eks_addon', 'coredns')) ? strandedDns(cluster) : []),
    ...(isCreated(changes, CLUSTER) ? strandedGroups(cluster) : []),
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
