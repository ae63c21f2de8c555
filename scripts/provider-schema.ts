// Writes src/spec/provider.generated.ts from the schema of the AWS provider that the sandbox pins.
import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Shape } from '../src/spec/overrides.ts';
import { type AttributeType, type BlockSchema, readProviderSchema } from '../src/terraform/provider-schema.ts';

const RESOURCES = ['aws_autoscaling_group', 'aws_eks_cluster', 'aws_eks_node_group', 'aws_launch_template'];

function attributeShape(type: AttributeType): Shape {
  if (typeof type === 'string') return type as Shape;
  return type[0] === 'map' ? 'map' : [attributeShape(type[1])];
}

function blockShape({ attributes = {}, block_types = {} }: BlockSchema): Shape {
  return Object.fromEntries([
    ...Object.entries(attributes)
      .filter(([, { optional, required }]) => optional || required)
      .map(([name, { type }]) => [name, attributeShape(type)]),
    ...Object.entries(block_types).map(([name, { nesting_mode, max_items, block }]) => [
      name,
      nesting_mode === 'single' || max_items === 1 ? blockShape(block) : [blockShape(block)],
    ]),
  ]);
}

export function providerModule(env: NodeJS.ProcessEnv): string {
  const cwd = mkdtempSync(join(tmpdir(), 'eksmith-schema-'));
  const tofu = (...args: string[]): string =>
    execFileSync('tofu', args, { cwd, env, encoding: 'utf8', maxBuffer: 2 ** 28 });
  try {
    writeFileSync(join(cwd, 'main.tf'), 'provider "aws" {}\n');
    tofu('init');
    const { resource } = readProviderSchema(tofu('providers', 'schema', '-json'));
    const shapes = RESOURCES.map((type) => [type, blockShape(resource[type]?.block ?? {})]);
    return `// Written by \`npm run generate\` from the schema of hashicorp/aws.
export const providerShapes = ${JSON.stringify(Object.fromEntries(shapes), null, 2)} as const;
`;
  } finally {
    rmSync(cwd, { recursive: true });
  }
}
