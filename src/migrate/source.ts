// Finds the cluster to adopt in a state, and gives its resources their new addresses.
import { EksmithError } from '../errors.ts';
import type { Address } from '../terraform/document.ts';
import { type Ref, ref } from '../terraform/expression.ts';
import type { State, StateObject } from '../terraform/state.ts';

/** One call of terraform-aws-eks, as the state has it. */
export interface Source {
  /** Such as `module.eks`, `module.eks[0]` or `module.platform.module.eks`. */
  address: string;
  state: State;
  cluster: StateObject;
  /** Its managed resources and those of its submodules. None is tainted or deposed. */
  objects: StateObject[];
}

/** Stands for all that adopted groups need from the kept resources, so that those outlive a drain. */
export const NODE_NEEDS: Address = 'terraform_data.eks_node_needs';

/** Such as `time_sleep` or aws-auth. These leave the state, and nothing is deleted. */
export function isHelper({ type }: StateObject): boolean {
  return !type.startsWith('aws_');
}

export function findSource(state: State, chosen?: string): Source {
  const clusters = state.objects.filter(
    ({ mode, type, name, module, deposed }) =>
      mode === 'managed' && type === 'aws_eks_cluster' && name === 'this' && module && !deposed,
  );
  const matches = clusters.filter(({ module }) => !chosen || module === chosen || module === `${chosen}[0]`);
  const [cluster, another] = matches;
  if (!cluster || another) {
    const choices = `Choose with --module: ${clusters.map(({ module }) => module).join(', ')}.`;
    const none =
      'No terraform-aws-eks module was found in the state. Run this in its root and workspace, or give --state.';
    const problem = another ? 'The state has several clusters.' : `The state has no cluster in ${chosen}.`;
    throw new EksmithError('invalid-input', clusters.length === 0 ? none : `${problem} ${choices}`);
  }
  const address = cluster.module;
  const objects = state.objects.filter(
    ({ mode, module }) => mode === 'managed' && `${module}.`.startsWith(`${address}.`),
  );
  const unsound = objects.flatMap((object) => {
    if (isHelper(object)) return [];
    if (object.deposed)
      return [`${object.address} has a deposed object. Finish that replacement with the module first.`];
    return object.tainted
      ? [`${object.address} is tainted, so any apply would replace it. Untaint it, or apply with the module first.`]
      : [];
  });
  if (unsound.length > 0) throw new EksmithError('refused', unsound.join('\n'));
  return { address, state, cluster, objects };
}

/** The types whose ids, ARNs and names are worth a reference, with the attributes that others know them by. */
const REFERRED_BY: Record<string, string[]> = {
  aws_vpc: ['id'],
  aws_subnet: ['id'],
  aws_security_group: ['id'],
  aws_iam_role: ['arn', 'name'],
  aws_iam_policy: ['arn'],
  aws_iam_instance_profile: ['arn', 'name'],
  aws_iam_openid_connect_provider: ['arn'],
  aws_kms_key: ['arn', 'key_id'],
  aws_placement_group: ['name'],
  aws_lb_target_group: ['arn'],
};

/** Where each of the module's resources goes if eksmith doesn't model it, and how to refer to resources by value. */
export class Names {
  readonly #addresses = new Map<StateObject, Address>();
  readonly #references = new Map<unknown, Ref>();

  constructor({ address, state, objects }: Source) {
    const inRoot = state.objects.filter(({ module, mode, deposed }) => !module && mode === 'managed' && !deposed);
    const taken = new Set<string>(inRoot.map(({ type, name }) => `${type}.${name}`));
    for (const object of objects) {
      const stem: Address = `${object.type}.${plainName(object, address)}`;
      let free = stem;
      for (let count = 2; taken.has(free); count++) free = `${stem}_${count}` as Address;
      taken.add(free);
      this.#addresses.set(object, free);
    }
    for (const object of [...inRoot, ...objects]) {
      for (const name of REFERRED_BY[object.type] ?? []) {
        const target = this.#addresses.get(object) ?? object.address;
        if (object.attributes[name]) this.#references.set(object.attributes[name], ref(`${target}.${name}`));
      }
    }
  }

  kept(object: StateObject): Address {
    return this.#addresses.get(object) ?? (object.address as Address);
  }

  /** A reference to the resource, kept or in the root, that this id, ARN or name belongs to. Else the value itself. */
  refer<Value>(value: Value): Value | Ref {
    return this.#references.get(value) ?? value;
  }
}

/** `module.eks.module.eks_managed_node_group["apps"].aws_iam_role.this[0]` becomes `eks_apps`. */
function plainName({ module, name, index }: StateObject, source: string): string {
  const inner = module.slice(source.length);
  const owner = /\["(.*?)"\]/.exec(inner)?.[1] ?? /module\.(\w+)$/.exec(inner)?.[1];
  const key = typeof index === 'string' ? index.split('/').at(-1) : index || undefined;
  const parts = ['eks', owner, name === 'this' ? undefined : name, key].filter((part) => part !== undefined);
  return parts.join('_').replace(/[^\w-]+/g, '_');
}
