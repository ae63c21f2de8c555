import { parse } from 'yaml';
import { address } from '../../compile/addresses.ts';
import type { Addon } from '../../spec/access-schema.ts';
import { BEFORE_NODES, CNI, knownAccount, resolveAddons } from '../../spec/addons.ts';
import { addonKey } from '../../spec/lock.ts';
import type { ClusterInput } from '../../spec/schema.ts';
import type { StateObject } from '../../terraform/state.ts';
import { type Context, compact, ofType, unless, unlessEmpty } from './attributes.ts';

export function translateAddons(context: Context, file: ClusterInput): Pick<ClusterInput, 'addons' | 'cni'> {
  const { source, lock, modelled, notes } = context;
  const addons: Record<string, Addon | false> = {};
  for (const object of ofType(source.objects, 'aws_eks_addon')) {
    const name = String(object.attributes.addon_name);
    const identity = identityOf(context, name, object);
    if (!identity) {
      notes.push(`The add-on ${name} is kept as plain Terraform, because eksmith would change how it gets its role.`);
      continue;
    }
    const early = object.name === 'before_compute' && ![...BEFORE_NODES, 'coredns'].includes(name);
    const configuration = unlessEmpty(parse(String(object.attributes.configuration_values ?? '')) ?? {});
    const preserve = object.attributes.preserve === true && !Object.hasOwn(resolveAddons(file, []), name);
    addons[name] = compact<Addon>({ configuration, order: early ? 'before-nodes' : undefined, ...identity }) ?? {};
    if (preserve) addons[name].preserve = true;
    lock.addons[addonKey(name, file.version)] = String(object.attributes.addon_version);
    modelled.set(object.address, address('aws_eks_addon', name));
  }
  const cni = addons[CNI] ? undefined : 'own';
  if (cni) notes.push(`eksmith does not manage the pod network, so the file says \`cni: own\`. It runs on as it is.`);
  for (const name of Object.keys(resolveAddons({ ...file, addons, cni }, []))) addons[name] ??= false;
  for (const name of Object.keys(resolveAddons(file, []))) {
    if (unless(addons[name], {}) === undefined) delete addons[name];
  }
  return { addons: unlessEmpty(addons), cni };
}

/** Undefined if the file can't say it: several roles, or none where eksmith would make one. */
function identityOf({ names }: Context, name: string, { attributes }: StateObject): Addon | undefined {
  const associations = (attributes.pod_identity_association ?? []) as { role_arn: string; service_account: string }[];
  const [association] = associations;
  const irsa = attributes.service_account_role_arn;
  if (associations.length + (irsa ? 1 : 0) > 1) return undefined;
  if (irsa) return { via: 'irsa', roleArn: names.refer(String(irsa)) };
  if (!association) return knownAccount(name) && name !== CNI ? undefined : {};
  const serviceAccount = unless(association.service_account, knownAccount(name)?.name);
  return { roleArn: names.refer(association.role_arn), serviceAccount };
}
