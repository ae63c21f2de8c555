import { deleteEntry, hasCreatorEntry } from '../aws/creator.ts';
import { Session } from '../aws/session.ts';
import { EksmithError } from '../errors.ts';
import type { Handover } from '../settle/input.ts';
import type { Identity } from '../terraform/root.ts';

/** Deletes the entry that EKS made for the cluster's creator, if the file is about to make one in its place. */
export async function runHandover({ cluster, ours, claims }: Handover, identity: Identity): Promise<void> {
  const session = new Session(cluster.region, identity);
  for (const { key, principal, admin } of ours ? claims : []) {
    if (!(await hasCreatorEntry(session, cluster.name, principal))) continue;
    if (!admin) {
      const remedy = 'Give it cluster-admin. A later apply can narrow that.';
      throw new EksmithError('refused', `access.${key} would take admin rights from the cluster's creator. ${remedy}`);
    }
    await deleteEntry(session, cluster.name, principal);
  }
}
