import * as z from 'zod';
import { data, whole } from './fields.ts';

const quantities = z.record(z.string(), z.string());

/** The settings that both Linux families take, under the names of the kubelet's own configuration file. */
export const kubeletSchema = z
  .strictObject({
    maxPods: whole(1, 1000).describe('The most pods on one node.'),
    kubeReserved: quantities.describe('Resources kept for Kubernetes, such as `{ memory: 1Gi }`.'),
    systemReserved: quantities.describe('Resources kept for the operating system.'),
    evictionHard: quantities.describe('Thresholds at which the kubelet evicts at once.'),
    evictionSoft: quantities.describe('Thresholds at which it evicts after a grace period.'),
    evictionSoftGracePeriod: quantities.describe('The grace period for each soft threshold.'),
    imageGCHighThresholdPercent: whole(0, 100).describe('Disk use at which unused images are removed.'),
    imageGCLowThresholdPercent: whole(0, 100).describe('Disk use at which that stops.'),
    containerLogMaxSize: z.string().describe('The size at which a container log rotates.'),
    containerLogMaxFiles: whole(2, 1000).describe('Log files kept for each container.'),
    cpuManagerPolicy: z.enum(['none', 'static']).describe('Whether pods can get CPUs of their own.'),
    podPidsLimit: whole(-1, 4_194_304).describe('The most processes in one pod.'),
    allowedUnsafeSysctls: z.array(z.string()).describe('Unsafe sysctls that pods may set.'),
    clusterDNS: z.array(z.string()).describe('The DNS servers that pods use.'),
    config: data.describe('Any other KubeletConfiguration field. AL2023 only.'),
    flags: z
      .array(z.string().regex(/^--[a-z][^\s"'\\`$]*$/, 'Write one flag with no spaces or quotes, such as --v=4.'))
      .describe('Command-line flags. Not for Bottlerocket.'),
  })
  .partial();

export type Kubelet = z.infer<typeof kubeletSchema>;
