import * as z from 'zod';

const NULL = z.null();

/** The concrete schemas that a value may match, with optional, lazy and union wrappers opened. */
export function alternatives(schema: z.core.$ZodType): z.core.$ZodType[] {
  if (schema instanceof z.ZodOptional) return alternatives(schema.unwrap());
  if (schema instanceof z.ZodNullable) return [NULL, ...alternatives(schema.unwrap())];
  // Unlike unwrap(), the inner type is built only once.
  if (schema instanceof z.ZodLazy) return alternatives(schema._zod.innerType);
  return schema instanceof z.ZodUnion ? schema.options.flatMap(alternatives) : [schema];
}

/** The schemas that apply one step down from these. */
export function childSchemas(schemas: z.core.$ZodType[], key: string | number): z.core.$ZodType[] {
  return schemas.flatMap((schema) => {
    if (schema instanceof z.ZodArray) return typeof key === 'number' ? alternatives(schema.element) : [];
    if (typeof key === 'number') return [];
    if (schema instanceof z.ZodRecord) return alternatives(schema.valueType);
    return schema instanceof z.ZodObject && Object.hasOwn(schema.shape, key) ? alternatives(schema.shape[key]) : [];
  });
}

export function schemasAt(root: z.core.$ZodType, path: (string | number)[]): z.core.$ZodType[] {
  return path.reduce(childSchemas, alternatives(root));
}
