import { EksmithError } from '../errors.ts';
import { isObject } from './expression.ts';

export interface StateObject {
  address: string;
  /** Such as `module.eks.module.kms`; empty in the root module. */
  module: string;
  mode: 'managed' | 'data';
  type: string;
  name: string;
  index?: string | number;
  tainted: boolean;
  deposed: boolean;
  attributes: Record<string, unknown>;
}

export interface State {
  objects: StateObject[];
  outputs: Record<string, { value: unknown }>;
}

interface StateFile {
  outputs?: State['outputs'];
  resources?: (Pick<StateObject, 'mode' | 'type' | 'name'> & {
    module?: string;
    instances: {
      index_key?: string | number;
      status?: string;
      deposed?: string;
      attributes?: Record<string, unknown>;
    }[];
  })[];
}

/** Reads what `state pull` prints, which is nothing when there is no state yet. */
export function readState(text: string): State {
  const file: StateFile = text.trim() ? parseState(text) : {};
  const objects = (file.resources ?? []).flatMap(({ module = '', mode, type, name, instances }) =>
    instances.map(({ index_key: index, status, deposed, attributes = {} }): StateObject => {
      const path = [module, mode === 'data' && 'data', type, name].filter(Boolean).join('.');
      const address = index === undefined ? path : `${path}[${JSON.stringify(index)}]`;
      return {
        address,
        module,
        mode,
        type,
        name,
        index,
        tainted: status === 'tainted',
        deposed: !!deposed,
        attributes,
      };
    }),
  );
  return { objects, outputs: file.outputs ?? {} };
}

function parseState(text: string): StateFile {
  let file: unknown;
  try {
    file = JSON.parse(text);
  } catch (cause) {
    throw new EksmithError('invalid-input', 'The state is not complete JSON. Fetch it with `tofu state pull`.', {
      cause,
    });
  }
  if (isObject(file) && file.version === 4) return file;
  throw new EksmithError('invalid-input', 'This is not a version 4 state file. Fetch it with `tofu state pull`.');
}

export function currentObject(state: State, address: string): StateObject | undefined {
  return state.objects.find((object) => object.address === address && !object.deposed);
}

/** State wraps a `terraform_data` attribute together with its type. */
export function dynamicValue(object: StateObject | undefined, name: string): unknown {
  const wrapped = object?.attributes[name];
  return isObject(wrapped) ? wrapped.value : undefined;
}

/** An object's name in AWS. */
export function nameIn({ attributes }: StateObject): string {
  return String(attributes.node_group_name ?? attributes.name);
}

/** The name and region of a cluster's object. Older providers record the region only in the ARN. */
export function clusterLocation(cluster: StateObject): { name: string; region: string } {
  return { name: nameIn(cluster), region: String(cluster.attributes.arn).split(':')[3] ?? '' };
}
