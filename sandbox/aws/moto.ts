import { Agent, request as httpRequest, type IncomingMessage } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { EC2 } from '@aws-sdk/client-ec2';
import { IAM } from '@aws-sdk/client-iam';
import { STS } from '@aws-sdk/client-sts';
import { ACCOUNT, type AwsResponse, type Caller } from './protocol.ts';

const HOP_HEADERS = ['connection', 'keep-alive', 'transfer-encoding', 'expect'];

function endToEndHeaders({ headers }: IncomingMessage): Record<string, string> {
  const kept = Object.entries(headers).filter(([name]) => !HOP_HEADERS.includes(name));
  return Object.fromEntries(kept.map(([name, value]) => [name, String(value)]));
}

/** The emulator behind the front. */
export class Moto {
  readonly #url: string;
  readonly #agent = new Agent({ keepAlive: true });
  readonly #callers = new Map<string, Caller>();

  constructor(url: string) {
    this.#url = url;
  }

  async forward(incoming: IncomingMessage, body: Buffer): Promise<AwsResponse> {
    const headers = { ...endToEndHeaders(incoming), 'content-length': body.length };
    const options = { method: incoming.method, path: incoming.url, headers, agent: this.#agent };
    const reply = await new Promise<IncomingMessage>((resolve, reject) => {
      httpRequest(this.#url, options, resolve).on('error', reject).end(body);
    });
    return { status: reply.statusCode ?? 502, headers: endToEndHeaders(reply), body: await buffer(reply) };
  }

  clients(region: string, accessKeyId = 'sandbox'): { ec2: EC2; iam: IAM; sts: STS } {
    const config = {
      region,
      endpoint: this.#url,
      credentials: { accessKeyId, secretAccessKey: 'sandbox' },
      requestHandler: { httpAgent: this.#agent },
    };
    return { ec2: new EC2(config), iam: new IAM(config), sts: new STS(config) };
  }

  async callerOf(accessKeyId: string, region: string): Promise<Caller> {
    const key = `${region}/${accessKeyId}`;
    const caller = this.#callers.get(key) ?? (await this.#identify(accessKeyId, region));
    this.#callers.set(key, caller);
    return caller;
  }

  close(): void {
    this.#agent.destroy();
  }

  async #identify(accessKeyId: string, region: string): Promise<Caller> {
    const { sts, iam } = this.clients(region, accessKeyId);
    const { Arn: arn = '', Account: account = ACCOUNT } = await sts.getCallerIdentity({});
    const [, partition, RoleName] = /^arn:([^:]+):sts::\d+:assumed-role\/([^/]+)\//.exec(arn) ?? [];
    // moto names its default user under sts. A real user's ARN is under iam.
    if (!RoleName) return { accessKeyId, account, arn, principalArn: arn.replace(':sts::', ':iam::') };
    // A session's ARN leaves out the role's path. moto also lets anyone assume a role that doesn't exist.
    const found = await iam.getRole({ RoleName }).catch(ifMissing);
    const principalArn = found?.Role?.Arn ?? `arn:${partition}:iam::${account}:role/${RoleName}`;
    return { accessKeyId, account, arn, principalArn };
  }
}

/** For `.catch` on an SDK call: undefined if the thing doesn't exist. */
export function ifMissing(error: Error): undefined {
  if (!/NoSuchEntity|NotFound/.test(error.name)) throw error;
  return undefined;
}
