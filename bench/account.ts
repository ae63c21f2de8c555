import { setTimeout as sleep } from 'node:timers/promises';
import { EC2 } from '@aws-sdk/client-ec2';
import { type Control, control } from '../sandbox/aws/control.ts';
import { type EksRoutes, eksControl } from '../sandbox/aws/eks/control.ts';

export const REGION = 'us-east-1';
export const VERSION = '1.35';
const READ_LATENCY_MS = 30;
const PATIENCE_MS = 5 * 60_000;

export interface Network {
  vpcId: string;
  subnetIds: string[];
}

export function sandbox(): { aws: Control; eks: EksRoutes } {
  const url = process.env.AWS_ENDPOINT_URL ?? '';
  return { aws: control(url), eks: eksControl(url) };
}

export async function createNetwork(): Promise<Network> {
  const ec2 = new EC2();
  const vpcId = (await ec2.createVpc({ CidrBlock: '10.0.0.0/16' })).Vpc?.VpcId ?? '';
  const subnetIds = ['a', 'b', 'c'].map(async (letter, index) => {
    const input = { VpcId: vpcId, CidrBlock: `10.0.${index * 16}.0/20`, AvailabilityZone: REGION + letter };
    return (await ec2.createSubnet(input)).Subnet?.SubnetId ?? '';
  });
  return { vpcId, subnetIds: await Promise.all(subnetIds) };
}

/** Setting up is not measured, so only `work` waits for AWS's answers. */
export async function withLatency<Result>(work: () => Promise<Result>): Promise<Result> {
  await sandbox().aws.setReadLatency({ ms: READ_LATENCY_MS });
  try {
    return await work();
  } finally {
    await sandbox().aws.setReadLatency({ ms: 0 });
  }
}

export async function waitFor(what: string, isDone: () => Promise<boolean>): Promise<void> {
  for (const end = Date.now() + PATIENCE_MS; !(await isDone()); await sleep(1000))
    if (Date.now() > end) throw new Error(`Gave up waiting for ${what}.`);
}
