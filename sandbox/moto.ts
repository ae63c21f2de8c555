import { join } from 'node:path';
import { freePort, Program } from './program.ts';

/** moto loads each service at its first call, which takes seconds for these. */
const FIRST_CALLS = {
  sts: 'Action=GetCallerIdentity&Version=2011-06-15',
  ec2: 'Action=DescribeVpcs&Version=2016-11-15',
  iam: 'Action=ListRoles&Version=2010-05-08',
  autoscaling: 'Action=DescribeAutoScalingGroups&Version=2011-01-01',
};

/** Variables under which no AWS library or HashiCorp program looks beyond this computer. */
export const OFFLINE_ENV = {
  AWS_ACCESS_KEY_ID: 'sandbox',
  AWS_SECRET_ACCESS_KEY: 'sandbox',
  AWS_REGION: 'us-east-1',
  AWS_DEFAULT_REGION: 'us-east-1',
  AWS_EC2_METADATA_DISABLED: 'true',
  CHECKPOINT_DISABLE: '1',
};

export async function startMoto(bin: string, folder: string): Promise<{ url: string; stop(): Promise<void> }> {
  const port = await freePort();
  const url = `http://127.0.0.1:${port}`;
  // Through Python itself, because a deep cache folder is too long for the script's first line.
  const moto = new Program(join(bin, 'python'), ['-m', 'moto.server', '--host', '127.0.0.1', '--port', String(port)], {
    folder,
    env: { ...OFFLINE_ENV, AWS_ENDPOINT_URL: url, MOTO_IAM_LOAD_MANAGED_POLICIES: 'true' },
  });
  try {
    await moto.until(async () => (await fetch(`${url}/moto-api/`)).ok);
  } catch (error) {
    await moto.stop();
    throw error;
  }
  // A failure here costs only time, and a real call would report it.
  warm(url).catch(() => {});
  return { url, stop: () => moto.stop() };
}

async function warm(url: string): Promise<void> {
  for (const [service, body] of Object.entries(FIRST_CALLS)) {
    const scope = `${OFFLINE_ENV.AWS_ACCESS_KEY_ID}/20260101/${OFFLINE_ENV.AWS_REGION}/${service}/aws4_request`;
    const headers = {
      authorization: `AWS4-HMAC-SHA256 Credential=${scope}, SignedHeaders=host, Signature=0`,
      'content-type': 'application/x-www-form-urlencoded',
    };
    await (await fetch(url, { method: 'POST', headers, body })).arrayBuffer();
  }
}
