// Rules that depend on what the compiler writes, or on the Terraform beside the file.
import { MARKS } from '../settle/marks.ts';
import { below, type Report } from '../spec/problems.ts';
import type { Cluster, Group } from '../spec/resolve.ts';
import { isRef } from '../terraform/expression.ts';
import type { Root } from '../terraform/root.ts';
import { autoscalerHints, ownTags } from './tags.ts';
import { userData } from './user-data/index.ts';
import { joinsByItself } from './user-data/node.ts';

const MAX_TAGS = 50;
/** Room on an Auto Scaling group for settle's marks and for the tags that EKS adds. */
const RESERVED_TAGS = Object.keys(MARKS).length - 2 + 5;
const MAX_USER_DATA = 16_384;
/** As long as EKS's own values. */
const SAMPLE_JOIN = { endpoint: 'x'.repeat(90), certificate: 'x'.repeat(1500), serviceCidr: 'x'.repeat(43) };

export function checkLimits(cluster: Cluster, root: Root, report: Report): void {
  if (root.provider && cluster.aws)
    report(['aws'], 'has no effect, as a .tf file here configures the AWS provider', 'Keep one of the two.');
  if (root.backend && cluster.backend)
    report(['backend'], 'is also declared in a .tf file here', 'Keep one of the two.');
  const room = MAX_TAGS - RESERVED_TAGS - 2;
  const count = Object.keys(cluster.tags).length;
  if (count > room)
    report(
      ['tags'],
      `has ${count} tags`,
      `Keep to ${room}: AWS allows ${MAX_TAGS}, and EKS and eksmith need the rest.`,
    );
  for (const group of cluster.groups) {
    const here = below(report, 'nodeGroups', group.key);
    if (count <= room) checkTags(cluster, group, here);
    checkUserData(cluster, group, here);
  }
}

function checkTags(cluster: Cluster, group: Group, report: Report): void {
  const hints = Object.keys(autoscalerHints(cluster, group));
  const excess =
    Object.keys({ ...cluster.tags, ...ownTags(cluster, group) }).length + hints.length + RESERVED_TAGS - MAX_TAGS;
  if (excess > 0) {
    const hinted = hints.length > 0 ? " Each of an autoscaled group's labels and taints takes a tag too." : '';
    report(
      ['tags'],
      `has too many tags: AWS allows ${MAX_TAGS}, with the cluster's, EKS's and eksmith's`,
      `Remove ${excess}.${hinted}`,
    );
  }
  for (const hint of hints.filter(({ length }) => length > 128)) {
    report(
      [hint.includes('/taint/') ? 'taints' : 'labels'],
      `makes the autoscaler's tag ${hint} longer than 128 characters`,
      'Shorten the key.',
    );
  }
}

function checkUserData(cluster: Cluster, group: Group, report: Report): void {
  const text = userData(group, { name: cluster.name, ...SAMPLE_JOIN }) ?? '';
  // EKS adds its own join settings and labels to a managed group's user data, within the same limit.
  const added = joinsByItself(group) ? 0 : 2048 + JSON.stringify([group.labels, group.taints]).length;
  const bytes = Buffer.byteLength(isRef(text) ? text.$ref : text) + added;
  if (bytes > MAX_USER_DATA) {
    const message = `makes ${bytes} bytes of user data with the join settings, and EC2 allows 16 KB`;
    report([group.bootScript ? 'bootScript' : 'settings'], message, 'Shorten it, or have it download the rest.');
  }
}
