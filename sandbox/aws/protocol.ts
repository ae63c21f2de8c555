import type { IncomingHttpHeaders } from 'node:http';

export const ACCOUNT = '123456789012';

/** Who signed a request, as STS would report it. */
export interface Caller {
  accessKeyId: string;
  account: string;
  /** What GetCallerIdentity returns: a user's ARN, or `arn:aws:sts::…:assumed-role/ROLE/SESSION`. */
  arn: string;
  /** The IAM user or role behind it, with its path. Access entries name this. */
  principalArn: string;
}

export interface AwsRequest {
  /** The service and region of the signature's credential scope. */
  service: string;
  region: string;
  method: string;
  /** Resolved against the front's own address. */
  url: URL;
  headers: IncomingHttpHeaders;
  body: string;
  caller: Caller;
}

export interface AwsResponse {
  status: number;
  headers: Record<string, string>;
  body: string | Buffer;
}

export type Handler = (request: AwsRequest) => Promise<AwsResponse>;

/** A refusal. Throw it from any handler: the front writes it in the service's own protocol. */
export class AwsError extends Error {
  readonly code: string;
  readonly status: number;

  constructor(code: string, message: string, status = 400) {
    super(message);
    this.code = code;
    this.status = status;
  }
}

export function jsonResponse(body: unknown, status = 200): AwsResponse {
  return { status, headers: { 'content-type': 'application/json' }, body: JSON.stringify(body) };
}

const PARTITIONS = { 'cn-': 'aws-cn', 'us-gov-': 'aws-us-gov', 'eusc-': 'aws-eusc' };

export function partitionOf(region: string): string {
  return Object.entries(PARTITIONS).find(([prefix]) => region.startsWith(prefix))?.[1] ?? 'aws';
}
