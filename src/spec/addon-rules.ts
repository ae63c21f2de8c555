// Rules for add-ons and for the roles of pods.
import type { Identity } from './access-schema.ts';
import { AGENT, CNI, knownAccount, type ResolvedAddon, usesPodIdentity } from './addons.ts';
import { profileFor, runsAutoMode } from './compute-rules.ts';
import { below, type Report } from './problems.ts';
import type { Cluster } from './resolve.ts';

export function checkAddons(cluster: Cluster, report: Report): void {
  checkCni(cluster, report);
  const holders = new Map<string, string>();
  const claim = (namespace: string | undefined, name: string | undefined, path: [string, string]): void => {
    const holder = namespace && holders.get(`${namespace}/${name}`);
    if (holder) report(path, `names the same service account as ${holder}`, 'An account has one role. Keep one.');
    holders.set(`${namespace}/${name}`, path.join('.'));
  };
  if (cluster.karpenter) {
    const { namespace = 'kube-system', serviceAccount = 'karpenter' } = cluster.karpenter;
    holders.set(`${namespace}/${serviceAccount}`, 'karpenter');
  }
  for (const [name, addon] of Object.entries(cluster.addons)) {
    const here = below(report, 'addons', name);
    checkAddon(name, addon, here);
    if (!addon.via) continue;
    checkIdentity(cluster, addon, name === CNI ? undefined : addon.namespace, here);
    claim(addon.namespace, addon.serviceAccount, ['addons', name]);
  }
  for (const [key, account] of Object.entries(cluster.serviceAccounts ?? {})) {
    const here = below(report, 'serviceAccounts', key);
    if (!account.name && /[A-Z_]/.test(key)) here([], "is no service account's name", 'Give it a `name`.');
    if (!account.roleArn && !account.policies?.length && !account.statements?.length)
      here([], 'grants nothing', 'Give it `policies`, `statements` or a `roleArn`.');
    checkIdentity(cluster, account, account.namespace, here);
    claim(account.namespace, account.name ?? key, ['serviceAccounts', key]);
  }
}

function checkCni(cluster: Cluster, report: Report): void {
  const { addons, addonsOff, cni, groups } = cluster;
  const needless = cluster.existing || (groups.length === 0 && (runsAutoMode(cluster) || cluster.fargate));
  if (addonsOff.includes(CNI) && cni !== 'own' && !needless)
    report(['addons', CNI], 'leaves nodes without a pod network', 'If you install one yourself, say `cni: own`.');
  if (cni === 'own' && addons[CNI])
    report(['addons', CNI], 'contradicts `cni: own`', 'Remove one. A CNI that chains to vpc-cni needs no `cni`.');
  if (addons[CNI]?.order === 'after-nodes')
    report(['addons', CNI, 'order'], 'would wait for nodes that wait for it', 'Remove it.');
  const early = Object.entries(addons).find(([, { via, order }]) => via === 'pod-identity' && order === 'before-nodes');
  if (early && addons[AGENT]?.order === 'after-nodes')
    report(['addons', AGENT, 'order'], `is too late for ${early[0]}, which gets its role from the agent`, 'Remove it.');
  if (addons.coredns?.order === 'before-nodes' && !cluster.existing && !runsAutoMode(cluster))
    report(['addons', 'coredns', 'order'], "would hold up the nodes that CoreDNS can't start without", 'Remove it.');
}

function checkAddon(name: string, addon: ResolvedAddon, report: Report): void {
  const known = knownAccount(name);
  if (!addon.via) {
    for (const field of ['serviceAccount', 'namespace'] as const) {
      if (addon[field]) report([field], 'has no effect without a role', 'Give `policies`, or remove this.');
    }
    return;
  }
  if (!known && !addon.roleArn && !addon.policies?.length && !addon.statements?.length)
    report([], 'asks for a role that grants nothing', 'Give it `policies`, `statements` or a `roleArn`.');
  const annotatedOnly = addon.via === 'irsa' && addon.roleArn;
  const lookUp = 'The documentation of the add-on names it.';
  if (!addon.serviceAccount && !annotatedOnly) report([], 'needs `serviceAccount` for its role', lookUp);
  if (!addon.namespace && !annotatedOnly && addon.via === 'irsa') report([], 'needs `namespace` for IRSA', lookUp);
}

function checkIdentity(cluster: Cluster, identity: Identity, namespace: string | undefined, report: Report): void {
  for (const field of ['policies', 'statements'] as const) {
    if (identity.roleArn && identity[field])
      report([field], 'has no effect on an existing role', 'Attach them where the role is managed.');
  }
  identity.statements?.forEach((statement, index) => {
    if (!(statement.Action ?? statement.NotAction) || !(statement.Resource ?? statement.NotResource))
      report(['statements', index], 'is no IAM statement', 'Give it `Action` and `Resource`, spelt as IAM does.');
  });
  if (usesPodIdentity(identity) && namespace && profileFor(cluster, namespace, {}))
    report([], 'runs on Fargate, which has no Pod Identity', 'Say `via: irsa`.');
}
