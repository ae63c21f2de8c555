import * as z from 'zod';
import { data, entryKey, policy } from './fields.ts';

const addon = z
  .strictObject({
    version: z
      .string()
      .regex(/^v\d\S*$/, 'Write an add-on version, such as v1.19.2-eksbuild.1.')
      .describe('In place of the version in the lock.'),
    configuration: data.describe("The add-on's configuration values."),
  })
  .partial();

export const groupRole = z
  .strictObject({
    policies: z.array(policy).describe('Policies beside those that a node needs and those of `nodeRole`.'),
  })
  .partial()
  .describe('Gives the group an IAM role of its own. Default: one that the groups of a kind share.');

export const accessFields = {
  addons: z
    .record(entryKey, addon)
    .optional()
    .describe('EKS add-ons by name. vpc-cni, kube-proxy and coredns are always there.'),
  nodeRole: z
    .strictObject({
      policies: z.array(policy).describe('Policies beside those that a node needs. Changing them disturbs no node.'),
    })
    .partial()
    .optional()
    .describe('What every node role that eksmith makes has.'),
};
