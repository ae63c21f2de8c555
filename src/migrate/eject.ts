// Turns a compiled document into Terraform that needs no eksmith.
import { address, GATE, GUARD, groupAddresses, OWNER, SETTLE } from '../compile/addresses.ts';
import { changesNodes, isUnfinished, type Work } from '../settle/work.ts';
import type { Cluster } from '../spec/resolve.ts';
import { type Address, type Document, splitAddress } from '../terraform/document.ts';
import { type Body, isObject, isRef, ref, sortedEntries, toHcl, type Value } from '../terraform/expression.ts';
import { hclBlock, hclFile, jsonencode, policyDocument } from '../terraform/hcl-write.ts';
import type { ResourceChange } from '../terraform/plan.ts';
import { type Attributes, isMarked, type PlannedObject, sameValue, valueIn } from '../terraform/plan-json.ts';
import type { BlockSchema, ProviderSchema } from '../terraform/provider-schema.ts';
import { liveGroup } from './eject-group.ts';

const ONE_BLOCK = { nesting_mode: 'single', block: {} };

/** The resources that only eksmith needs. */
export function stepsOf({ groups }: Cluster): Set<string> {
  const origins = groups.map((group) => groupAddresses(group).origin);
  return new Set([OWNER, GUARD, SETTLE, GATE, address('terraform_data', 'handover'), ...origins]);
}

/** What an apply has to finish first. Changes that a hold postpones don't count. */
export function unfinishedWork(changes: ResourceChange[], work: Work): string[] {
  return [
    ...work.groups.flatMap((each) => {
      if (isUnfinished(each.group)) return [`${each.wanted.key} is in the middle of a roll or a drain.`];
      return changesNodes(each) || each.launchFrom ? [`${each.wanted.key} does not run what the file says.`] : [];
    }),
    ...work.retiring.map(({ group }) => `${group.name} has yet to be drained and deleted.`),
    ...changes.map(({ address, action }) => `${address} has a change that is not applied (${action}).`),
  ];
}

/** `objects` are those of a refreshed plan with no changes. */
export function ejectedFile(
  cluster: Cluster,
  document: Document,
  objects: PlannedObject[],
  schema: ProviderSchema,
): string {
  const steps = stepsOf(cluster);
  const live = new Map(objects.map((object) => [object.address, object]));
  const groups = new Map(cluster.groups.map((group) => [groupAddresses(group).group, group]));
  const blocks = [...document.blocks]
    .filter(([at]) => !steps.has(at))
    .map(([at, compiled]) => {
      const kind = at.startsWith('data.') ? 'data' : 'resource';
      const [type, name] = splitAddress(at);
      const block = schema[kind][type]?.block ?? {};
      const [object, group] = [live.get(at), groups.get(at)];
      const body = object && group ? liveGroup(group, compiled, object, block, objects) : compiled;
      const named = withLiveName(body, object?.before ?? {}, steps);
      const plain = withOwner(named, String(live.get(OWNER)?.before?.id)) as Body;
      return hclBlock([kind, type, name], inNativeSyntax(plain, steps), block);
    });
  const shapes = [...steps].map((step) => `${splitAddress(step as Address)[1]}_shape`);
  const locals = Object.fromEntries(sortedEntries(document.locals).filter(([name]) => !shapes.includes(name)));
  const outputs = sortedEntries(document.outputs).map(([name, value]) => hclBlock(['output', name], { value }));
  const header = [
    `The cluster ${cluster.name}, as it ran when it left eksmith. This file is yours to edit.`,
    'Terraform does not drain a group before it shrinks, replaces or deletes it.',
  ];
  return hclFile(header, [...settings(document), hclBlock(['locals'], locals), ...blocks, ...outputs]);
}

function settings(document: Document): string[] {
  const { terraform, provider } = document.settings as Record<string, Body | undefined>;
  const { backend = {}, ...rest } = terraform ?? {};
  const backends = sortedEntries(backend as Body).map(([type, body]) => [`backend ${toHcl(type)}`, body] as const);
  const nested = (...names: string[]): BlockSchema => ({
    block_types: Object.fromEntries(names.map((name) => [name, ONE_BLOCK])),
  });
  const schema = nested('required_providers', ...backends.map(([header]) => header));
  return [
    hclBlock(['terraform'], { ...rest, ...Object.fromEntries(backends) }, schema),
    ...(provider ? [hclBlock(['provider', 'aws'], provider.aws as Body, nested('assume_role'))] : []),
  ];
}

/** A name that came from a step, or whose changes were ignored, becomes the one that the resource has. */
function withLiveName(body: Body, live: Attributes, steps: Set<string>): Body {
  const { ignore_changes = [], ...lifecycle } = (body.lifecycle ?? {}) as Body;
  const ignored = ignore_changes as string[];
  const fromStep = (value: Value): boolean =>
    isRef(value) && (value.$ref.match(/terraform_data\.[\w-]+/g) ?? []).some((at) => steps.has(at));
  const key = ['name', 'node_group_name'].find(
    (each) => ignored.includes(`${each}_prefix`) || fromStep(body[`${each}_prefix`]) || fromStep(body[each]),
  );
  if (!key) return body;
  const { [key]: _name, [`${key}_prefix`]: _prefix, ...rest } = body;
  const used = live[`${key}_prefix`] ? `${key}_prefix` : key;
  const still = ignored.filter((path) => path !== `${key}_prefix`);
  return { [used]: String(live[used]), ...rest, lifecycle: { ...lifecycle, ignore_changes: still } };
}

/** The owner tag stays, as text, because taking it off would be a change. */
function withOwner(value: Value, owner: string): Value {
  if (isRef(value)) return value.$ref === `${OWNER}.id` ? owner : value;
  if (Array.isArray(value)) return value.map((item) => withOwner(item, owner));
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value as Body).map(([key, item]) => [key, withOwner(item, owner)]));
}

/** JSON has addresses as text, where the native syntax has them bare. */
function inNativeSyntax({ depends_on, lifecycle, ...own }: Body, steps: Set<string>): Body {
  const bare = (list: Value): Value => {
    const left = [...new Set((list ?? []) as string[])].filter((item) => !steps.has(item));
    return left.length > 0 ? left.map(ref) : undefined;
  };
  const rules = { ...(lifecycle as Body), ignore_changes: bare((lifecycle as Body | undefined)?.ignore_changes) };
  const attributes = Object.entries(own).map(([name, value]) => {
    const policy = policyDocument(name, value);
    return [name, policy ? jsonencode(policy) : value];
  });
  return {
    ...Object.fromEntries(attributes),
    lifecycle: sortedEntries(rules).length > 0 ? rules : undefined,
    depends_on: bare(depends_on),
  };
}

/** Names each resource that a plan changes, with the attributes that differ. */
export function describeChanges(objects: PlannedObject[]): string[] {
  return objects
    .filter(({ action }) => action !== 'none')
    .map(({ address, action, before, after, unknown }) => {
      const differs = (name: string): boolean =>
        !sameValue(before?.[name], after?.[name]) || isMarked(valueIn(unknown, name));
      const names = before && after ? Object.keys({ ...before, ...after }).filter(differs) : [];
      return `${address}: ${action}${names.length > 0 ? ` (${names.join(', ')})` : ''}`;
    });
}
