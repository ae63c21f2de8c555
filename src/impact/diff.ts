// Compares two descriptions of a cluster, with no engine and no AWS.
import { GATE } from '../compile/addresses.ts';
import { compile } from '../compile/index.ts';
import { skippedVersion } from '../settle/refusals.ts';
import { runsAutoMode } from '../spec/compute-rules.ts';
import { type Lock, lockNeeds } from '../spec/lock.ts';
import type { Cluster } from '../spec/resolve.ts';
import type { Document } from '../terraform/document.ts';
import { stableJson } from '../terraform/expression.ts';
import type { ResourceChange } from '../terraform/plan.ts';
import { movesCluster, ownFindings, pairUp } from './own.ts';
import { snapshotsIn } from './own-plan.ts';
import { type Report, toReport } from './report.ts';
import { autoModeRefusals, uncountedEdits, uncountedNodes } from './uncounted.ts';

export interface Description {
  cluster: Cluster;
  lock: Lock;
}

const UNPINNED = 'unpinned';

/** An entry that only one side has would be resolved once, and so is no change. */
function filledLock({ cluster, lock }: Description, other: Lock): Lock {
  const { region } = cluster;
  const needs = lockNeeds(cluster);
  const image = (key: string): Lock['images'][string] => {
    const release = (lock.images[key] ?? other.images[key])?.release ?? UNPINNED;
    return { release, ids: { [region]: `${key}/${release}` } };
  };
  return {
    format: 1,
    images: Object.fromEntries([...needs.images.keys()].map((key) => [key, image(key)])),
    addons: Object.fromEntries(
      [...needs.addons.keys()].map((key) => [key, lock.addons[key] ?? other.addons[key] ?? key]),
    ),
    zones: { [region]: lock.zones[region] ?? other.zones[region] ?? ['a', 'b', 'c'].map((letter) => region + letter) },
  };
}

/** Without `before`, everything is new. */
export function diffClusters(before: Description | undefined, after: Description): Report {
  const from = before && compile(before.cluster, filledLock(before, after.lock));
  const to = compile(after.cluster, filledLock(after, (before ?? after).lock));
  const changes = pairUp(snapshotsIn(from?.blocks.get(GATE)?.input), snapshotsIn(to.blocks.get(GATE)?.input));
  const { groups, refusals } = ownFindings(changes);
  const moved = [...changes.values()].some(
    (change) => change.before && change.after && movesCluster(change.before, change.after),
  );
  return toReport({
    groups,
    resources: changedBlocks(from, to),
    refusals: [
      ...refusals,
      ...(before && !moved && !after.cluster.existing
        ? skippedVersion(before.cluster.version, after.cluster.version)
        : []),
      ...autoModeRefusals(!moved && !!before && runsAutoMode(before.cluster), after.cluster),
    ],
    notes: [
      ...(moved ? ['This replaces the cluster itself, with everything that runs in it.'] : []),
      ...uncountedNodes(after.cluster),
      ...(from ? uncountedEdits(from, to) : []),
    ],
  });
}

/** Only the engine can tell an update from a replacement. */
function changedBlocks(before: Document | undefined, after: Document): ResourceChange[] {
  const left = new Map<string, unknown>(before?.blocks);
  const formerAddresses = new Map(after.moves.map(({ from, to }) => [to, from]));
  const changes: ResourceChange[] = [];
  for (const [address, body] of after.blocks) {
    const former = left.has(address) ? address : (formerAddresses.get(address) ?? address);
    const old = left.get(former);
    left.delete(former);
    if (!old) changes.push({ address, action: 'create' });
    else if (stableJson(old) !== stableJson(body))
      changes.push({ address, action: 'update', movedFrom: former === address ? undefined : former });
  }
  const deleted = [...left.keys()].map((address): ResourceChange => ({ address, action: 'delete' }));
  return [...changes, ...deleted].filter(({ address }) => address.startsWith('aws_'));
}
