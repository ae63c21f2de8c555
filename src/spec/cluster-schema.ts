import * as z from 'zod';
import { awsId, cidr, listOrRef, orRef, zone } from './fields.ts';

const network = z
  .strictObject({
    cidr: cidr.describe('Makes a VPC of this range, /16 to /22, with a public and a private subnet in each zone.'),
    zones: z
      .array(zone)
      .min(2, 'EKS needs two zones.')
      .describe("The new VPC's zones. Default: three, chosen once and kept in the lock."),
    nat: z.enum(['per-zone', 'single']).describe("The new VPC's NAT gateways. Default: per-zone."),
    vpcId: orRef(awsId('vpc')).describe('An existing VPC.'),
    subnetIds: listOrRef(awsId('subnet'), 2).describe('Its subnets, in two zones or more.'),
  })
  .partial();

const endpoint = z
  .strictObject({
    public: z.boolean().describe('Whether the Kubernetes API is reachable from the internet. Default: false.'),
  })
  .partial();

export const clusterFields = {
  network: network.describe('Either `cidr`, or `vpcId` and `subnetIds`.'),
  endpoint: endpoint.optional().describe('Who can reach the Kubernetes API. It is always reachable from the VPC.'),
};
