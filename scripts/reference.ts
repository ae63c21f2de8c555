// Writes docs/reference.md from the schema.
import * as z from 'zod';
import { reference } from '../src/spec/fields.ts';
import { groupSchema } from '../src/spec/group-schema.ts';
import { RESERVED_ATTRIBUTES } from '../src/spec/overrides.ts';
import { providerShapes } from '../src/spec/provider.generated.ts';
import { clusterSchema } from '../src/spec/schema.ts';
import { alternatives } from '../src/spec/schema-walk.ts';

type Schema = z.core.$ZodType;

const PROVIDER_DOCS = 'https://registry.terraform.io/providers/hashicorp/aws/latest/docs/resources';

function idOf(schema: Schema): string | undefined {
  return schema instanceof z.ZodOptional ? idOf(schema.unwrap()) : z.globalRegistry.get(schema)?.id;
}

/** The type of a part that is described elsewhere. */
function link(schema: Schema): string | undefined {
  const id = idOf(schema);
  if (id === idOf(groupSchema)) return '[group](#a-group)';
  return id && id in providerShapes ? `[${id}](${PROVIDER_DOCS}/${id.replace('aws_', '')})` : undefined;
}

function descriptionOf(schema: Schema): string {
  const own = z.globalRegistry.get(schema)?.description;
  return own ?? (schema instanceof z.ZodOptional ? descriptionOf(schema.unwrap()) : '');
}

function itemOf(schema: Schema): Schema | undefined {
  if (schema instanceof z.ZodArray) return schema.element;
  return schema instanceof z.ZodRecord ? schema.valueType : undefined;
}

function isFreeForm(schema: Schema): boolean {
  return schema instanceof z.ZodLazy && !link(schema);
}

function typeOf(schema: Schema): string {
  if (isFreeForm(schema)) return 'anything';
  const options = (): Schema[] => alternatives(schema).filter((option) => option !== reference);
  return link(schema) ?? options().map(plainType).join(' or ');
}

function plainType(schema: Schema): string {
  if (schema instanceof z.ZodLiteral) return `\`${schema.value}\``;
  if (schema instanceof z.ZodEnum) return schema.options.map((option) => `\`${option}\``).join(' or ');
  if (schema instanceof z.ZodNumber) return `${schema.minValue} to ${schema.maxValue}`;
  const item = itemOf(schema);
  if (item) return `${schema instanceof z.ZodArray ? 'list' : 'map'} of ${typeOf(item)}`;
  const { type } = schema._zod.def;
  return type === 'object' ? 'fields' : type;
}

function takesRef(schema: Schema): string {
  if (link(schema)) return idOf(schema) === idOf(groupSchema) ? '' : 'values';
  const options = alternatives(schema);
  if (options.includes(reference)) return 'yes';
  const items = options.flatMap((option) => itemOf(option) ?? []);
  return items.some((item) => isFreeForm(item) || alternatives(item).includes(reference)) ? 'values' : '';
}

function rows(schema: Schema, path: string): string[] {
  if (schema instanceof z.ZodObject) {
    return Object.entries<Schema>(schema.shape).flatMap(([key, field]) => {
      const name = path ? `${path}.${key}` : key;
      const type = `${typeOf(field)}${field instanceof z.ZodOptional ? '' : ', required'}`;
      return [`| \`${name}\` | ${type} | ${takesRef(field)} | ${descriptionOf(field)} |`, ...rowsBelow(field, name)];
    });
  }
  const item = itemOf(schema);
  return item ? rowsBelow(item, `${path}${schema instanceof z.ZodArray ? '[]' : '.*'}`) : [];
}

function rowsBelow(schema: Schema, path: string): string[] {
  if (link(schema) || isFreeForm(schema)) return [];
  return alternatives(schema).flatMap((option) => (option === reference ? [] : rows(option, path)));
}

function table(schema: Schema): string {
  return ['| Field | Type | `$ref` | Meaning |', '|---|---|---|---|', ...rows(schema, '')].join('\n');
}

export function referencePage(): string {
  const reserved = Object.entries(RESERVED_ATTRIBUTES).map(
    ([target, reasons]) => `| \`${target}\` | \`${Object.keys(reasons).join('`, `')}\` |`,
  );
  return `<!-- Written by \`npm run generate\` from the schema in src/spec. -->

# Reference

Every field of the file. [The file](file.md) says how they combine. In the \`$ref\` column, "yes" means that the field,
or an item of its list, can be a reference. "values" means that the values inside it can.

## The cluster

${table(clusterSchema)}

## A group

${table(groupSchema)}

## Attributes that can't be overridden

The error for each gives the reason, or the field to set instead.

| Under \`overrides\` | Attributes |
|---|---|
${reserved.join('\n')}
`;
}
