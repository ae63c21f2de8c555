import { EksmithError } from '../errors.ts';

export type AttributeType = string | [string, AttributeType];

export interface AttributeSchema {
  type: AttributeType;
  required?: boolean;
  optional?: boolean;
  computed?: boolean;
  deprecated?: boolean;
}

export interface BlockSchema {
  attributes?: Record<string, AttributeSchema>;
  block_types?: Record<string, { nesting_mode: string; min_items?: number; max_items?: number; block: BlockSchema }>;
  deprecated?: boolean;
}

/** The AWS provider's resources and data sources, by type. */
export interface ProviderSchema {
  resource: Record<string, { block: BlockSchema }>;
  data: Record<string, { block: BlockSchema }>;
}

interface SchemaFile {
  provider_schemas?: Record<
    string,
    { resource_schemas: ProviderSchema['resource']; data_source_schemas: ProviderSchema['data'] }
  >;
}

/** Reads what `providers schema -json` prints. Each engine names the provider under its own registry. */
export function readProviderSchema(text: string): ProviderSchema {
  const { provider_schemas: providers = {} }: SchemaFile = JSON.parse(text);
  const aws = Object.entries(providers).find(([name]) => name.endsWith('/hashicorp/aws'))?.[1];
  if (!aws) throw new EksmithError('invalid-input', 'This Terraform root does not use the provider hashicorp/aws.');
  return { resource: aws.resource_schemas, data: aws.data_source_schemas };
}
