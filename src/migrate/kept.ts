// Writes what eksmith doesn't model as the user's own Terraform, and the blocks that move the state over.
import { EksmithError } from '../errors.ts';
import { splitAddress } from '../terraform/document.ts';
import { ref, toHcl } from '../terraform/expression.ts';
import { hclBlock, hclFile } from '../terraform/hcl-write.ts';
import type { ProviderSchema } from '../terraform/provider-schema.ts';
import type { StateObject } from '../terraform/state.ts';
import { References } from './kept-references.ts';
import { isNodeEntry, keptSettings } from './kept-settings.ts';
import { isHelper, type Names, NODE_NEEDS, type Source } from './source.ts';
import type { FileEdits, Translation } from './types.ts';

export const KEPT_FILE = 'eks-kept.tf';
export const MOVED_FILE = 'eks-moved.tf';

/** Groups launch from these, so a change would reach nodes without a drain. */
const FROZEN = new Set(['aws_launch_configuration', 'aws_launch_template']);
const NEEDED = new Set([
  ...FROZEN,
  'aws_iam_instance_profile',
  'aws_security_group_rule',
  'aws_vpc_security_group_egress_rule',
  'aws_vpc_security_group_ingress_rule',
]);

export function keptFiles(
  source: Source,
  names: Names,
  translation: Translation,
  schema: ProviderSchema,
): { edits: FileEdits; notes: string[] } {
  const kept = source.objects.filter((object) => !isHelper(object) && !translation.modelled.has(object.address));
  const references = new References(names, kept);
  const resources = kept.map((object) => {
    const block = schema.resource[object.type]?.block;
    if (!block) throw new EksmithError('refused', `${object.address} can't be kept: the AWS provider lacks its type.`);
    const lifecycle = FROZEN.has(object.type) ? { ignore_changes: ref('all') } : undefined;
    const body = { ...references.link(object, keptSettings(object, block)), lifecycle };
    return hclBlock(['resource', ...splitAddress(names.kept(object))], body, block);
  });
  const needs = nodeNeeds(source, kept).map((object) => ref(names.kept(object)));
  const marker = `# Node groups depend on this, so that what it lists outlives their drain.
${hclBlock(['resource', ...splitAddress(NODE_NEEDS)], { depends_on: needs })}`;
  const header = [`The resources of ${source.address} that eksmith does not model. This file is yours to edit.`];
  return {
    edits: new Map([
      [KEPT_FILE, hclFile(header, [marker, ...resources])],
      [MOVED_FILE, movedFile(source, names, translation)],
    ]),
    notes: notes(source, names, kept),
  };
}

function nodeNeeds({ objects }: Source, kept: StateObject[]): StateObject[] {
  const nodeRoles = new Set(
    objects.flatMap(({ type, attributes }) => {
      if (type === 'aws_iam_instance_profile') return [attributes.role];
      return type === 'aws_eks_node_group' ? [String(attributes.node_role_arn).split('/').at(-1)] : [];
    }),
  );
  return kept.filter(
    (object) =>
      NEEDED.has(object.type) ||
      isNodeEntry(object) ||
      (object.type.startsWith('aws_iam_role_policy') && nodeRoles.has(object.attributes.role)),
  );
}

function movedFile({ address, objects }: Source, names: Names, { modelled }: Translation): string {
  const moved = objects
    .filter((object) => !isHelper(object))
    .map((object) => {
      const { module, type, name, index } = object;
      const from = `${module}.${type}.${name}${index === undefined ? '' : `[${toHcl(index)}]`}`;
      return hclBlock(['moved'], { from: ref(from), to: ref(modelled.get(object.address) ?? names.kept(object)) });
    });
  const removed = forgotten(objects).map((from) =>
    hclBlock(['removed'], { from: ref(from), lifecycle: { destroy: false } }),
  );
  const header = [`Moves the state out of ${address}. Delete this file once every workspace has applied it.`];
  return hclFile(header, [...moved, ...removed]);
}

/** A `removed` block takes no instance keys, of the resource or of its modules. */
function forgotten(objects: StateObject[]): string[] {
  const addresses = objects
    .filter(isHelper)
    .map(({ module, type, name }) => `${module.replace(/\[(\d+|"(\\.|[^"\\])*")\]/g, '')}.${type}.${name}`);
  return [...new Set(addresses)];
}

function notes({ objects }: Source, names: Names, kept: StateObject[]): string[] {
  const types = [...new Set(kept.map(({ type }) => type))].sort();
  const counts = types.map((type) => `${kept.filter((object) => object.type === type).length} ${type}`);
  const frozen = kept.filter(({ type }) => FROZEN.has(type)).map((object) => names.kept(object));
  const helpers = forgotten(objects);
  return [
    kept.length > 0 && `${KEPT_FILE} keeps these, with the values that they have now: ${counts.join(', ')}.`,
    frozen.length > 0 && `Edits to these are ignored. Delete each once no group runs on it: ${frozen.join(', ')}.`,
    helpers.length > 0 && `These leave the state, and nothing of theirs is deleted: ${helpers.join(', ')}.`,
  ].filter((note) => note !== false);
}
