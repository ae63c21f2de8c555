import { type Body, type Json, type Ref, ref, sortedEntries, toJson, type Value } from './expression.ts';

/** A resource's or data source's address, such as `aws_eks_cluster.eksmith`. */
export type Address = `${string}.${string}`;

export function attribute(address: Address, path: string): Ref {
  return ref(`${address}.${path}`);
}

export function splitAddress(address: Address): [type: string, name: string] {
  return address.replace(/^data\./, '').split('.') as [string, string];
}

export type DocumentJson = Record<string, Json>;

/** Collects the blocks of one `.tf.json` file, and refuses an address that is declared twice. */
export class Document {
  readonly blocks = new Map<Address, Body>();
  readonly locals: Body = {};
  readonly outputs: Record<string, Value> = {};
  readonly moves: { from: string; to: string }[] = [];
  /** Blocks at the top of the file, other than the above: `terraform`, `provider`. */
  readonly settings: Body = {};

  add(address: Address, body: Body): Address {
    if (this.blocks.has(address)) throw new Error(`${address} is declared twice`);
    this.blocks.set(address, body);
    return address;
  }

  /** Adds a block that several builders share, unless one of them already has. */
  share(address: Address, body: Body): Address {
    return this.blocks.has(address) ? address : this.add(address, body);
  }

  /** Lets a feature add to a block that another builder has made. */
  amend(address: Address, change: (body: Body) => Body): void {
    const body = this.blocks.get(address);
    if (!body) throw new Error(`${address} is not declared`);
    this.blocks.set(address, change(body));
  }

  toJSON(): DocumentJson {
    const sections: Record<'data' | 'resource', Record<string, Body>> = { data: {}, resource: {} };
    for (const [address, body] of this.blocks) {
      const section = sections[address.startsWith('data.') ? 'data' : 'resource'];
      const [type, name] = splitAddress(address);
      section[type] ??= {};
      section[type][name] = body;
    }
    const output = Object.fromEntries(sortedEntries(this.outputs).map(([name, value]) => [name, { value }]));
    const top = { ...this.settings, ...sections, locals: this.locals, output, moved: this.moves };
    // The engines refuse an empty section.
    return toJson(
      Object.fromEntries(Object.entries(top).filter(([, body]) => Object.keys(body).length)),
    ) as DocumentJson;
  }
}
