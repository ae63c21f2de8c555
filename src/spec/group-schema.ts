import * as z from 'zod';
import { groupRole } from './access-schema.ts';
import { arn, awsId, data, entryKey, kubernetesVersion, listOrRef, orRef, tags, whole, zone } from './fields.ts';
import { IMAGE_FAMILIES } from './images.ts';
import { kubeletSchema } from './kubelet.ts';
import { overridesOf } from './overrides.ts';
import { rolloutSchema } from './rollout.ts';

const NAME = '[A-Za-z0-9]([\\w.-]{0,61}[A-Za-z0-9])?';
const DOMAIN = '[a-z0-9]([a-z0-9-]*[a-z0-9])?(\\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*';
const NAME_REMEDY = 'Use at most 63 letters, digits, - _ and . with a letter or digit at each end';

const labelKey = z
  .string()
  .regex(
    new RegExp(`^((?=[^/]{1,253}/)${DOMAIN}/)?${NAME}$`),
    `${NAME_REMEDY}, after an optional prefix such as example.com/.`,
  );
const labelValue = z.string().regex(new RegExp(`^(${NAME})?$`), `${NAME_REMEDY}.`);

const taint = z.strictObject({
  key: labelKey.describe("The taint's key."),
  value: labelValue.optional().describe('Its value.'),
  effect: z
    .enum(['NoSchedule', 'PreferNoSchedule', 'NoExecute'])
    .describe('What it does to pods that lack a toleration.'),
});

const count = whole(0, 10_000);

const size = z.union([
  count,
  z
    .strictObject({
      min: count.describe('The fewest nodes.'),
      max: count.describe('The most nodes.'),
      initial: count.describe('The count at creation. Default: `min`.'),
      discovery: z.boolean().describe("False leaves off Cluster Autoscaler's tags. Default: true."),
    })
    .partial(),
]);

const image = z
  .strictObject({
    family: z.enum(IMAGE_FAMILIES).describe('The operating system. Default: al2023.'),
    id: orRef(awsId('ami')).describe('A custom image of that family, in place of the release in the lock.'),
    fips: z.boolean().describe("Takes Bottlerocket's FIPS variant. Default: false."),
  })
  .partial();

const device = z.string().regex(/^(\/dev\/)?(sd|xvd)[a-z]{1,2}\d?$/, 'Write a device name, such as /dev/xvda.');

export const disk = z
  .strictObject({
    size: whole(1, 65_536).describe('GiB. Default: 50.'),
    iops: whole(3000, 80_000).describe('At most 500 for each GiB. Default: 3000.'),
    throughput: whole(125, 2000).describe('MiB/s, at most a quarter of `iops`. Default: 125.'),
    kmsKeyArn: orRef(arn).describe(
      "Your own key. Its policy must admit Auto Scaling's service-linked role. Default: the account's EBS key.",
    ),
    device: device.describe("The device name. Default: the one that holds containers in the family's images."),
  })
  .partial();

const volume = disk.omit({ device: true }).extend({
  size: whole(1, 65_536).describe('GiB.'),
  kmsKeyArn: orRef(arn).optional().describe("Your own key. Default: the disk's."),
});

const capacity = z.union([
  z.enum(['on-demand', 'spot', 'capacity-block']),
  z
    .strictObject({
      onDemandBase: count.describe('How many of the first nodes are on demand. Default: 0.'),
      onDemandPercent: whole(0, 100).describe('The share of the others that is on demand. Default: 0.'),
    })
    .partial(),
]);

const reservation = z
  .strictObject({
    id: orRef(awsId('cr')).describe('One capacity reservation, or a capacity block.'),
    groupArn: orRef(arn).describe('A resource group of reservations.'),
  })
  .partial();

const efa = z.strictObject({
  interfaces: whole(1, 64).describe("How many to attach, one on each of the instance type's network cards."),
});

const warmPool = z.strictObject({
  size: whole(1, 10_000).describe('How many instances wait.'),
  state: z.enum(['stopped', 'running']).optional().describe('How they wait. Default: stopped.'),
});

const dependency = z
  .string()
  .regex(
    /^(module|(data\.)?[a-z0-9]+_\w+)\.[A-Za-z_][\w-]*$/,
    'Write the address of a whole resource or module, such as aws_route.nat or module.vpc.',
  )
  .regex(/^(?!(?!module\.).*\.eksmith(_|$))/, 'Name a resource of your own. eksmith orders those that it makes.');

const adopted = z
  .strictObject({
    namePrefix: z.string().describe("The prefix of the group's name. Unset if the name is a fixed one."),
    template: z.literal(false).describe("The group doesn't run on eksmith's launch template."),
  })
  .partial()
  .describe('Written by `eksmith migrate`, so that the group keeps its name.');

export const groupSchema = z
  .strictObject({
    type: z
      .enum(['managed', 'self-managed'])
      .describe('An EKS managed node group, or an Auto Scaling group. Default: managed.'),
    instanceTypes: z
      .array(z.string().regex(/^[a-z][a-z0-9-]*\.[a-z0-9-]+$/, 'Write an instance type, such as m7g.large.'))
      .min(1, 'List at least one instance type.')
      .max(40, 'Auto Scaling takes at most 40 instance types.')
      .describe("In order of preference. The image's architecture and GPU variant follow from these. Required."),
    capacity: capacity.describe(
      'How instances are bought. A self-managed group can mix on-demand and spot. Default: on-demand.',
    ),
    reservation: reservation.describe('Reserved capacity to launch into: one of these.'),
    efa: efa.describe('Elastic Fabric Adapters, with their placement group and security group.'),
    warmPool: warmPool.describe('Instances that boot ahead of need, outside the cluster. Self-managed groups only.'),
    size: size.describe('A fixed count, or a range within which an autoscaler owns the count. Default: 2.'),
    image: image.describe('What nodes boot from.'),
    version: kubernetesVersion.describe(
      "The nodes' Kubernetes version, to let them trail the control plane. Default: the cluster's.",
    ),
    labels: z.record(labelKey, labelValue).describe('Node labels. Every node also has `eksmith/group`, with its key.'),
    taints: z.array(taint).max(50, 'EKS takes at most 50 taints.').describe('Node taints.'),
    disk: disk.describe('The encrypted gp3 volume that holds images and containers.'),
    volumes: z.record(device, volume).describe('More encrypted gp3 volumes, by device name. They go with the node.'),
    kubelet: kubeletSchema.describe('Kubelet settings.'),
    bootScript: z
      .string()
      .describe('Runs once, before the kubelet starts. Without a #! line it runs in bash; on Windows, in PowerShell.'),
    settings: data.describe(
      "The family's own settings: Bottlerocket's `settings` table, or the `spec` of AL2023's NodeConfig.",
    ),
    tags: tags.describe("Tags for this group, which win over the cluster's."),
    subnetIds: listOrRef(awsId('subnet'), 1).describe("Where nodes run. Default: the network's private subnets."),
    zones: z.array(zone).min(1, 'List at least one zone.').describe('Keeps nodes to the subnets in these zones.'),
    securityGroupIds: listOrRef(awsId('sg')).describe("Security groups beside the cluster's own."),
    clusterSecurityGroup: z.boolean().describe("False leaves the cluster's security group off. Default: true."),
    targetGroupArns: listOrRef(arn).describe('Target groups that nodes register with. Self-managed groups only.'),
    dependsOn: z.array(dependency).describe("Resources or modules of yours that must outlive the group's drain."),
    role: groupRole,
    repair: z.boolean().describe('Whether EKS replaces unhealthy nodes. Managed Linux groups only. Default: true.'),
    rollout: rolloutSchema.describe('How nodes are changed.'),
    hold: z.boolean().describe('Keeps nodes as they are. Changes to what they run wait until it is lifted.'),
    launchTemplateVersion: whole(1, 10_000).describe('Runs exactly this version of the launch template.'),
    renamedFrom: entryKey.describe("The group's former key. It can go once the rename is applied."),
    adopted,
    overrides: z
      .strictObject({
        launchTemplate: overridesOf('aws_launch_template'),
        nodeGroup: overridesOf('aws_eks_node_group'),
        autoScalingGroup: overridesOf('aws_autoscaling_group'),
      })
      .describe('Provider attributes that have no field.'),
  })
  .partial()
  .meta({ id: 'NodeGroup' });

export type GroupInput = z.infer<typeof groupSchema>;
export type Taint = z.infer<typeof taint>;
export type Disk = z.infer<typeof disk>;
