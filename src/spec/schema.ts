import * as z from 'zod';
import { accessFields } from './access-schema.ts';
import { clusterFields } from './cluster-schema.ts';
import { computeFields } from './compute-schema.ts';
import { arn, data, entryKey, kubernetesVersion, tags } from './fields.ts';
import { groupSchema } from './group-schema.ts';
import { overridesOf } from './overrides.ts';

export const MAX_GROUPS = 500;

const aws = z
  .strictObject({
    profile: z.string().describe('A named AWS profile.'),
    assumeRole: z
      .strictObject({
        arn: arn.describe("The role's ARN."),
        externalId: z.string().optional().describe('The external id that its trust policy asks for.'),
        sessionName: z.string().optional().describe("The session's name."),
      })
      .describe('A role to assume.'),
  })
  .partial();

export const clusterSchema = z.strictObject({
  $schema: z.string().optional().describe('For editors that read it from a JSON file.'),
  extends: z
    .string()
    .optional()
    .describe('A file to take settings from, relative to this one. Maps merge, and this file wins.'),
  name: z
    .string()
    .regex(/^[A-Za-z0-9][\w-]{0,99}$/, 'Use at most 100 letters, digits, - and _, starting with a letter or digit.')
    .describe("The cluster's name."),
  region: z
    .string()
    .regex(/^[a-z]{2,4}(-[a-z]+)+-\d+$/, 'Write an AWS region, such as us-east-1.')
    .describe('Its AWS region, in any partition.'),
  version: kubernetesVersion.describe("The control plane's Kubernetes version, and its groups' default."),
  ...clusterFields,
  tags: tags
    .optional()
    .describe(
      "Reach every resource, Auto Scaling group, instance and volume, and win over the provider's `default_tags`.",
    ),
  ...accessFields,
  ...computeFields,
  nodeDefaults: groupSchema.optional().describe("Any group field. A group's own value wins, and maps merge."),
  nodeGroups: z
    .record(entryKey, groupSchema)
    .optional()
    .describe(`Groups of both kinds, at most ${MAX_GROUPS}. The key is the group's identity.`),
  aws: aws.optional().describe('The AWS identity to use, unless your own `.tf` files configure the provider.'),
  backend: z
    .record(z.string(), data)
    .optional()
    .describe(
      'One state backend with its settings, such as `s3: { bucket: my-state }`. S3 gets a key, the region, encryption and locking by default.',
    ),
  overrides: z
    .strictObject({ cluster: overridesOf('aws_eks_cluster') })
    .optional()
    .describe('Provider attributes that have no field.'),
});

export type ClusterInput = z.infer<typeof clusterSchema>;

/** What one file may hold: with `extends`, the required fields can come from the other file. */
export type ClusterFile = Partial<ClusterInput> &
  (Pick<ClusterInput, 'name' | 'region' | 'version'> | { extends: string });

/** Gives a TypeScript file its types. The checks run when the file is loaded. */
export function defineCluster(cluster: ClusterFile): ClusterFile {
  return cluster;
}

/** No field is required here, because a file may extend another or be extended. */
export function jsonSchema(): object {
  return { title: 'eksmith', ...z.toJSONSchema(clusterSchema.partial(), { io: 'input', target: 'draft-7' }) };
}
