import ipaddr from 'ipaddr.js';
import * as z from 'zod';
import { awsId, cidr, entryKey, listOrRef, orRef, whole, zone } from './fields.ts';

/** Oldest first. EKS moves only forwards, one at a time. */
export const AUTHENTICATION_MODES = ['CONFIG_MAP', 'API_AND_CONFIG_MAP', 'API'] as const;

/** Fields that can change only with a new cluster. */
export const REPLACING_FIELDS = [
  'name',
  'region',
  'network.cidr',
  'network.vpcId',
  'network.ipFamily',
  'network.serviceCidr',
];

const RETENTION_DAYS = [
  0, 1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365, 400, 545, 731, 1096, 1827, 2192, 2557, 2922, 3288, 3653,
];

const ipv6Cidr = (text: string): boolean =>
  ipaddr.IPv6.isValidCIDR(text) && text.startsWith(`${ipaddr.IPv6.networkAddressFromCIDR(text)}/`);

const anyCidr = z
  .string()
  .refine(
    (text) => cidr.safeParse(text).success || ipv6Cidr(text),
    'Write a range in its shortest form, starting at its first address, such as 203.0.113.0/24 or 2001:db8::/32.',
  );

// AWS reports a key by this ARN, so an alias would show as a change in every plan.
const keyArn = z
  .string()
  .regex(
    /^arn:aws[a-z-]*:kms:[a-z0-9-]+:\d{12}:key\/[\w-]+$/,
    "Write the key's ARN, not its id or alias, or { $ref: ... } for a Terraform value.",
  );

const port = whole(0, 65535);
const peer = z
  .strictObject({
    cidr: orRef(anyCidr).describe('An IPv4 or IPv6 range. A `$ref` may be either.'),
    securityGroupId: orRef(awsId('sg')).describe('A security group.'),
    prefixListId: orRef(awsId('pl')).describe('A prefix list.'),
  })
  .partial();

const rule = z
  .strictObject({
    from: peer.describe('Who may connect: exactly one of these.'),
    protocol: z.enum(['tcp', 'udp', 'icmp', 'icmpv6', 'all']).describe('Default: tcp.'),
    port: port.describe('The port, or the first of a range. For tcp and udp.'),
    toPort: port.describe('The last port of a range.'),
  })
  .partial();

export type SecurityRule = z.infer<typeof rule>;

const remote = z
  .strictObject({
    nodes: z.array(cidr).min(1, 'List at least 1.').describe('The ranges of hybrid nodes.'),
    pods: z
      .array(cidr)
      .min(1, 'List at least 1.')
      .describe('The ranges of their pods, if the control plane must reach webhooks there.'),
  })
  .partial();

const network = z
  .strictObject({
    cidr: cidr.describe('Makes a VPC of this range, /16 to /22, with a public and a private subnet in each zone.'),
    zones: z
      .array(zone)
      .min(2, 'EKS needs two zones.')
      .describe("The new VPC's zones. Default: three, chosen once and kept in the lock."),
    nat: z.enum(['per-zone', 'single']).describe("The new VPC's NAT gateways. Default: per-zone."),
    vpcId: orRef(awsId('vpc')).describe('An existing VPC.'),
    subnetIds: listOrRef(awsId('subnet'), 2).describe(
      "Its subnets, in two zones or more. Default with `existing`: the cluster's.",
    ),
    ipFamily: z
      .enum(['ipv4', 'ipv6'])
      .describe("The addresses of pods and services. It can't change later. Default: ipv4."),
    serviceCidr: cidr.describe("The private range of services, /12 to /24. It can't change later. Default: EKS picks."),
    securityGroupIds: listOrRef(awsId('sg')).describe("More security groups for the control plane's interfaces."),
    rules: z
      .record(entryKey, rule)
      .describe("Inbound rules on the cluster's security group, which the control plane and nodes share."),
    remote: remote.describe('Networks outside AWS, for hybrid nodes.'),
  })
  .partial();

const endpoint = z
  .strictObject({
    public: z.boolean().describe('Whether the Kubernetes API is reachable from the internet. Default: false.'),
    private: z.boolean().describe('Whether it has an address inside the VPC. Default: true.'),
    cidrs: listOrRef(anyCidr, 1).describe('Who may reach the public endpoint. Default: anyone.'),
  })
  .partial();

const logs = z
  .strictObject({
    types: z
      .array(z.enum(['api', 'audit', 'authenticator', 'controllerManager', 'scheduler']))
      .describe('The logs to keep. Default: api, audit and authenticator.'),
    retentionDays: z
      .number()
      .refine((days) => RETENTION_DAYS.includes(days), `CloudWatch takes only ${RETENTION_DAYS.join(', ')}.`)
      .describe('How long to keep them; 0 is for ever. Default: 90.'),
    kmsKeyArn: orRef(keyArn).describe('Your own key for the log group. Its policy must admit CloudWatch Logs.'),
    createGroup: z.boolean().describe('False leaves the log group to you, or to EKS. Default: true.'),
  })
  .partial();

export const clusterFields = {
  existing: z
    .boolean()
    .optional()
    .describe("Something else manages the cluster, and this file adds to it. `version` is then the nodes'."),
  network: network
    .default({})
    .describe('Either `cidr`, or `vpcId` and `subnetIds`. With `existing`, neither is needed.'),
  endpoint: endpoint.optional().describe('Who can reach the Kubernetes API.'),
  authenticationMode: z
    .enum(AUTHENTICATION_MODES)
    .optional()
    .describe(
      "API_AND_CONFIG_MAP also honours the aws-auth ConfigMap. CONFIG_MAP is for an adopted cluster. There's no way back. Default: API.",
    ),
  kmsKeyArn: orRef(keyArn)
    .optional()
    .describe("Your own key for Kubernetes' data. It can be added, but never changed or removed."),
  logs: logs.optional().describe("The control plane's logs."),
  deletionProtection: z.boolean().optional().describe('Refuses to delete the cluster. Default: false.'),
  supportPolicy: z
    .enum(['standard', 'extended'])
    .optional()
    .describe(
      'When standard support ends, AWS upgrades the cluster, or charges for extended support. Default: extended.',
    ),
  zonalShift: z.boolean().optional().describe('Lets traffic be shifted away from an impaired zone. Default: false.'),
};
