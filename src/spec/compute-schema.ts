import * as z from 'zod';
import { awsId, entryKey, listOrRef, policy } from './fields.ts';

const NAME_REMEDY = 'Use at most 63 lower-case letters, digits and -, with a letter or digit at each end.';
const kubernetesName = z.string().regex(/^[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?$/, NAME_REMEDY);

const selector = z.strictObject({
  namespace: z
    .string()
    .regex(/^[a-z0-9*?]([a-z0-9*?-]{0,61}[a-z0-9*?])?$/, `${NAME_REMEDY} * and ? are wildcards.`)
    .describe("The pods' namespace. `*` and `?` are wildcards."),
  labels: z
    .record(
      z.string().regex(/^[\w./*?-]{1,127}$/, 'Write a label key of at most 127 characters. * and ? are wildcards.'),
      z.string().regex(/^[\w.*?-]{1,63}$/, 'Write a label value of 1 to 63 characters. * and ? are wildcards.'),
    )
    .refine((labels) => Object.keys(labels).length <= 5, 'EKS allows five labels in a selector.')
    .optional()
    .describe('Labels that a pod must all have, at most five.'),
});

const profile = z.strictObject({
  selectors: z
    .array(selector)
    .min(1, 'List at least one.')
    .max(5, 'EKS allows five selectors. Put the rest in another profile.')
    .describe('A pod that matches any of these, at most five, runs on Fargate.'),
  subnetIds: listOrRef(awsId('subnet'), 1).optional().describe("Private subnets for the pods. Default: the cluster's."),
  policies: z
    .array(policy)
    .optional()
    .describe(
      "More policies for the profile's pod execution role, such as one for logging. Containers don't get them.",
    ),
});

const autoMode = z
  .strictObject({
    enabled: z.boolean().describe('`false` turns Auto Mode off, which ends its nodes. Default: true.'),
    nodePools: z
      .array(z.enum(['general-purpose', 'system']))
      .describe('The built-in node pools. With none, you write your own NodeClass and NodePool. Default: both.'),
    policies: z.array(policy).describe("More policies for the nodes' roles."),
  })
  .partial();

const karpenter = z
  .strictObject({
    namespace: kubernetesName.describe("The controller's namespace. Default: kube-system."),
    serviceAccount: kubernetesName.describe("The controller's service account. Default: karpenter."),
    policies: z.array(policy).describe("More policies for the role of Karpenter's nodes."),
    controllerPolicies: z.array(policy).describe('More policies for the controller, such as one for a KMS key.'),
    tagSubnets: z
      .boolean()
      .describe(
        'Whether the subnets get the tag `karpenter.sh/discovery`. Default: true in a new VPC. With an existing one, you must choose.',
      ),
  })
  .partial();

export type FargateProfile = z.infer<typeof profile>;

export const computeFields = {
  fargate: z.record(entryKey, profile).optional().describe('Fargate profiles, by a key of your choice.'),
  autoMode: autoMode.optional().describe('EKS Auto Mode. `{}` turns it on with the defaults.'),
  karpenter: karpenter
    .optional()
    .describe('What Karpenter needs in AWS. `{}` takes the defaults. You install its chart.'),
};
