import * as z from 'zod';
import { amount, duration, whole } from './fields.ts';

export const rolloutSchema = z
  .strictObject({
    order: whole(-1000, 1000).describe('Groups roll one at a time, lowest first, then by key. Default: 0.'),
    maxSurge: amount.describe(
      'Nodes added before each batch is drained. When EKS rolls a group it picks the number, and only 0 has an effect. Default: 25%.',
    ),
    maxUnavailable: amount.describe(
      'Nodes drained at once without a new node standing by. When EKS rolls a group: all the nodes that it drains at once. Default: 0, and 10% for EKS.',
    ),
    drainTimeout: duration.describe('How long one drain may take. Default: 15m.'),
    readyTimeout: duration.describe('How long new nodes may take to become Ready. Default: 15m.'),
    loadBalancerDelay: duration.describe(
      'The wait between taking drained nodes out of load balancers and terminating them, if a Service could route to them. Default: 30s.',
    ),
    unbudgetedLimit: amount.describe(
      'Pods that may be down at once in a workload with no disruption budget. Default: 25%, at least one.',
    ),
    keepEmptyDir: z.boolean().describe('Refuse to drain a pod with an emptyDir volume on disk. Default: false.'),
    evictUnmanagedPods: z.boolean().describe('Evict pods that no controller would make again. Default: false.'),
    ignorePlacement: z.boolean().describe('Evict pods that no remaining group can take. Default: false.'),
    deleteAfterTimeout: z
      .boolean()
      .describe('At the drain timeout, delete the pods that budgets still protect. Default: false.'),
  })
  .partial();

export type RolloutInput = z.infer<typeof rolloutSchema>;
export type Rollout = Required<RolloutInput>;

export const ROLLOUT_DEFAULTS: Rollout = {
  order: 0,
  maxSurge: '25%',
  maxUnavailable: 0,
  drainTimeout: '15m',
  readyTimeout: '15m',
  loadBalancerDelay: '30s',
  unbudgetedLimit: '25%',
  keepEmptyDir: false,
  evictUnmanagedPods: false,
  ignorePlacement: false,
  deleteAfterTimeout: false,
};
