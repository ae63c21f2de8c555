// Edits of the cluster that the provider plans cleanly, and then ignores or fails on.
import { AUTHENTICATION_MODES } from '../spec/cluster-schema.ts';
import { valueAt } from '../spec/merge.ts';
import { type Body, isRef } from '../terraform/expression.ts';

type Attributes = Record<string, unknown>;

/** When one of these is left out, the provider doesn't turn it off. */
const STICKY = [
  { path: 'deletion_protection', on: true, undo: 'deletionProtection: false' },
  { path: 'upgrade_policy.support_type', on: 'STANDARD', undo: 'supportPolicy: extended' },
  { path: 'zonal_shift_config.enabled', on: true, undo: 'zonalShift: false' },
];

/** Compares the cluster's block with its attributes in state, where each nested block is a list of one. */
export function clusterEditRefusals(body: Body, attributes: Attributes): string[] {
  const wanted = (path: string): unknown => valueAt(body, path.split('.'));
  const running = (path: string): unknown => valueAt(attributes, path.replaceAll('.', '.0.').split('.')) || undefined;
  const refusals: string[] = [];
  const fixed = (field: string, path: string, unset?: unknown): void => {
    const [from, to] = [running(path), wanted(path) ?? unset];
    if (from && from !== to && !isRef(to))
      refusals.push(`The cluster's ${field} is ${from}, and EKS can't change or remove it. Set ${field} to that.`);
  };
  fixed('kmsKeyArn', 'encryption_config.provider.key_arn');
  fixed('network.ipFamily', 'kubernetes_network_config.ip_family', 'ipv4');
  const services = 'kubernetes_network_config.service_ipv4_cidr';
  fixed(
    'network.serviceCidr',
    services,
    ['10.100.0.0/16', '172.20.0.0/16'].find((own) => own === running(services)),
  );

  const mode = 'access_config.authentication_mode';
  refusals.push(...modeRefusals(running(mode), wanted(mode)));
  for (const { path, on, undo } of STICKY) {
    if (running(path) === on && wanted(path) === undefined)
      refusals.push(`Leaving out ${undo.split(':')[0]} doesn't undo it. Put it back, or write ${undo}.`);
  }
  const cidrs = 'vpc_config.public_access_cidrs';
  const open = (running(cidrs) as string[] | undefined)?.includes('0.0.0.0/0') ?? true;
  if (!open && !wanted(cidrs) && wanted('vpc_config.endpoint_public_access'))
    refusals.push("Leaving out endpoint.cidrs doesn't undo it. Put it back, or write cidrs: [0.0.0.0/0].");
  return refusals;
}

function modeRefusals(from: unknown, to: unknown): string[] {
  const [was = -1, next = -1] = [from, to].map((mode) => (AUTHENTICATION_MODES as readonly unknown[]).indexOf(mode));
  if (was < 0 || next < 0 || next === was || next === was + 1) return [];
  const allowed = AUTHENTICATION_MODES[next < was ? was : was + 1];
  return [
    `The cluster's authenticationMode is ${from}, and EKS moves it only forwards, one step at a time. Set it to ${allowed}.`,
  ];
}
