import type { Subnet } from '@aws-sdk/client-ec2';
import type { Region } from '../context.ts';
import { check, invalidParameter } from './errors.ts';

/** Turns another service's "no such thing" into EKS's refusal. */
async function existing<T>(lookup: Promise<T>, message: string): Promise<T> {
  try {
    return await lookup;
  } catch (error) {
    throw error instanceof Error && /NotFound|NoSuchEntity/.test(error.name) ? invalidParameter(message) : error;
  }
}

export function nameIn(arn: string): string {
  return arn.slice(arn.lastIndexOf('/') + 1);
}

/** The role must exist, and trust `service` if one is given. */
export async function checkRole(region: Region, arn: string | undefined, service?: string): Promise<string> {
  check(arn && /^arn:[\w-]+:iam::\d{12}:role\/./.test(arn), `The role ARN is not valid: ${arn}`);
  const { Role } = await existing(region.iam.getRole({ RoleName: nameIn(arn) }), `No role found for ARN: ${arn}`);
  check(
    !service || decodeURIComponent(Role?.AssumeRolePolicyDocument ?? '').includes(`"${service}`),
    `Following required service principals [${service}] were not found in the trust relationships of ${arn}`,
  );
  return arn;
}

/** The subnets must exist in one VPC, which is `vpcId` if that is given. */
export async function findSubnets(region: Region, ids: string[] | undefined, vpcId?: string): Promise<Subnet[]> {
  check(ids?.length, 'Subnets are required.');
  const { Subnets = [] } = await existing(region.ec2.describeSubnets({ SubnetIds: ids }), `Invalid subnets: ${ids}`);
  const vpc = vpcId ?? Subnets[0]?.VpcId;
  check(
    Subnets.every(({ VpcId }) => VpcId === vpc),
    `Subnets specified must belong to the VPC: ${vpc}`,
  );
  return Subnets;
}

export function countZones(subnets: Subnet[]): number {
  return new Set(subnets.map(({ AvailabilityZone }) => AvailabilityZone)).size;
}

export async function checkSecurityGroups(region: Region, ids: string[], vpcId: string | undefined): Promise<void> {
  if (ids.length === 0) return;
  const lookup = region.ec2.describeSecurityGroups({ GroupIds: ids });
  const { SecurityGroups = [] } = await existing(lookup, `Invalid security groups: ${ids}`);
  check(
    SecurityGroups.every(({ VpcId }) => VpcId === vpcId),
    `Security groups must belong to the VPC: ${vpcId}`,
  );
}
