// Turns the ids, ARNs and names in kept resources into references, so that Terraform knows their order.
import { CLUSTER } from '../compile/addresses.ts';
import { attribute } from '../terraform/document.ts';
import { type Body, isObject, isRef, type Ref, type Value } from '../terraform/expression.ts';
import { jsonencode, policyDocument } from '../terraform/hcl-write.ts';
import type { StateObject } from '../terraform/state.ts';
import type { Names } from './source.ts';

/** Free text, which may equal a resource's name by chance. */
const TEXT = new Set(['description', 'labels', 'selector', 'tag', 'tags', 'value']);

function mapLeaves(value: Value, change: (leaf: Value) => Value): Value {
  if (Array.isArray(value)) return value.map((item) => mapLeaves(item, change));
  if (!isObject(value)) return change(value);
  const entries = Object.entries(value as Body);
  return Object.fromEntries(entries.map(([key, item]) => [key, TEXT.has(key) ? item : mapLeaves(item, change)]));
}

export class References {
  readonly #names: Names;
  readonly #kept: StateObject[];
  /** The resources that each kept one refers to so far. */
  readonly #needs: Map<string, Set<string>>;

  constructor(names: Names, kept: StateObject[]) {
    this.#names = names;
    this.#kept = kept;
    this.#needs = new Map(kept.map((object) => [names.kept(object), new Set()]));
  }

  link(object: StateObject, settings: Body): Body {
    const from = this.#names.kept(object);
    return Object.fromEntries(
      Object.entries(settings).map(([name, value]) => [name, this.#setting(from, name, value)]),
    );
  }

  #setting(from: string, name: string, value: Value): Value {
    if (value === undefined || TEXT.has(name) || /(^|_)name(_prefix)?$/.test(name))
      return name === 'cluster_name' ? attribute(CLUSTER, 'name') : value;
    const document = policyDocument(name, value);
    if (document) return jsonencode(mapLeaves(document, (leaf) => this.#inPolicy(from, leaf)));
    // An instance profile often has its role's name.
    const role = name === 'role' && this.#kept.find((it) => it.type === 'aws_iam_role' && it.attributes.name === value);
    if (role) return this.#unlessCircular(from, attribute(this.#names.kept(role), 'name'), value);
    return mapLeaves(value, (leaf) => this.#unlessCircular(from, this.#names.refer(leaf), leaf));
  }

  /** A policy may name one of the root's own roles, which may in turn be made from the cluster. */
  #inPolicy(from: string, leaf: Value): Value {
    const found = typeof leaf === 'string' && leaf.startsWith('arn:') ? this.#names.refer(leaf) : leaf;
    return isRef(found) && this.#needs.has(target(found)) ? this.#unlessCircular(from, found, leaf) : leaf;
  }

  #unlessCircular(from: string, found: Value, literal: Value): Value {
    if (!isRef(found) || this.#reaches(target(found), from)) return literal;
    this.#needs.get(from)?.add(target(found));
    return found;
  }

  #reaches(start: string, goal: string): boolean {
    return start === goal || [...(this.#needs.get(start) ?? [])].some((next) => this.#reaches(next, goal));
  }
}

function target({ $ref }: Ref): string {
  return $ref.slice(0, $ref.lastIndexOf('.'));
}
