import { isRef, stableJson, type Text } from '../terraform/expression.ts';
import { accessPolicies } from './access-policies.ts';
import { checkAddons } from './addon-rules.ts';
import { isWindows } from './images.ts';
import { below, type Report } from './problems.ts';
import type { Cluster, Group } from './resolve.ts';

const ATTACH_IT = 'Attach them where the role is managed.';

export function checkAccess(cluster: Cluster, report: Report): void {
  checkEntries(cluster, report);
  checkAddons(cluster, report);
  const { clusterRole, nodeRole, groups, oidc } = cluster;
  if (clusterRole?.arn && clusterRole.policies)
    report(['clusterRole', 'policies'], 'has no effect on an existing role', ATTACH_IT);
  const onlyExisting = groups.length > 0 && groups.every(({ role }) => role?.arn);
  if (nodeRole?.policies && onlyExisting && !cluster.karpenter && !cluster.autoMode)
    report(['nodeRole', 'policies'], 'has no effect, as every group has an existing role', ATTACH_IT);
  for (const field of ['usernamePrefix', 'groupsPrefix'] as const) {
    if (oidc?.[field]?.includes('system:'))
      report(['oidc', field], 'holds system:, which Kubernetes reserves', 'Choose another prefix, such as oidc:.');
  }
  const firstOnRole = new Map<string, Group>();
  for (const group of groups) {
    const here = below(report, 'nodeGroups', group.key, 'role');
    checkGroupRole(group, here);
    if (!group.role?.arn) continue;
    const first = firstOnRole.get(stableJson(group.role.arn));
    if (first) checkSharing(group, first, here);
    else firstOnRole.set(stableJson(group.role.arn), group);
  }
}

function checkEntries({ access = {}, groups, partition }: Cluster, report: Report): void {
  const holders = new Map(
    groups.flatMap(({ key, role }) => (role?.arn ? [[stableJson(role.arn), `nodeGroups.${key}.role`]] : [])),
  );
  for (const [key, entry] of Object.entries(access)) {
    const here = below(report, 'access', key);
    const holder = holders.get(stableJson(entry.principal));
    if (holder) here(['principal'], `is also in ${holder}`, 'EKS allows a principal one entry. Keep one of the two.');
    holders.set(stableJson(entry.principal), `access.${key}`);
    checkPrincipal(entry.principal, partition, below(here, 'principal'));
    const names = accessPolicies(entry).map(({ name }) => name);
    if (names.length === 0 && !entry.groups?.length) here([], 'grants nothing', 'Give it `policies` or `groups`.');
    const twice = names.find((name, index) => names.indexOf(name) !== index);
    if (twice) here(['policies'], `has ${twice} twice`, 'List it once, with all of its namespaces.');
    if (entry.groups?.some((group) => group.startsWith('system:')))
      here(['groups'], 'has a system: group, which EKS refuses', 'For system:masters, use the policy cluster-admin.');
  }
}

function checkPrincipal(principal: Text, partition: string, report: Report): void {
  if (isRef(principal)) return;
  if (principal.includes(':role/aws-service-role/'))
    report([], 'is a service-linked role, which EKS refuses', 'Name an ordinary role.');
  if (!principal.startsWith(`arn:${partition}:`))
    report([], "is outside the cluster's partition", `Its ARN must start with arn:${partition}:.`);
}

function checkGroupRole({ role = {}, type }: Group, report: Report): void {
  if (role.arn && role.policies?.length) report(['policies'], 'has no effect on an existing role', ATTACH_IT);
  for (const field of ['instanceProfileArn', 'accessEntry'] as const) {
    if (!role.arn && role[field] !== undefined)
      report([field], 'is only for an existing role', 'Give `arn` too, or remove this.');
  }
  if (type === 'managed' && role.instanceProfileArn)
    report(
      ['instanceProfileArn'],
      'is only for self-managed groups',
      "Remove it: EKS makes a managed group's profile.",
    );
}

function checkSharing(group: Group, other: Group, report: Report): void {
  const [entry, otherEntry] = [group, other].map(({ role }) => role?.accessEntry ?? true);
  const shared = `is also the role of ${other.key}`;
  if (entry !== otherEntry)
    report(['arn'], `${shared}, which differs in \`accessEntry\``, 'A role has one entry, so give both the same.');
  else if (entry && isWindows(group.image) !== isWindows(other.image))
    report(['arn'], `${shared}, and its one entry can't admit both Linux and Windows`, 'Give each a role of its own.');
  else if (entry && group.type !== other.type) {
    const remedy = "EKS withdraws a role's access when its last managed group goes. Give each kind a role of its own.";
    report(['arn'], `${shared}, which is ${other.type}`, remedy);
  }
}
