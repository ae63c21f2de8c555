import { AutoScalingClient } from '@aws-sdk/client-auto-scaling';
import { EC2Client } from '@aws-sdk/client-ec2';
import { EKSClient } from '@aws-sdk/client-eks';
import { IAMClient } from '@aws-sdk/client-iam';
import { SSMClient } from '@aws-sdk/client-ssm';
import { GetCallerIdentityCommand, STSClient, type STSClientResolvedConfig } from '@aws-sdk/client-sts';
import { fromEnv, fromNodeProviderChain, fromTemporaryCredentials } from '@aws-sdk/credential-providers';
import { UndiciHttpHandler } from '@smithy/undici-http-handler';
import { EnvHttpProxyAgent } from 'undici';
import { EksmithError, messageOf } from '../errors.ts';
import type { Identity } from '../terraform/root.ts';

type Credentials = STSClientResolvedConfig['credentials'];

const TIMEOUT_MS = 30_000;
/** With the SDK's backoff, this rides out about a minute of throttling. */
const MAX_ATTEMPTS = 10;

/** Clients for one region, as one identity. */
export class Session {
  readonly region: string;
  readonly sts: STSClient;
  readonly eks: EKSClient;
  readonly ec2: EC2Client;
  readonly ssm: SSMClient;
  readonly iam: IAMClient;
  readonly autoScaling: AutoScalingClient;

  constructor(region: string, identity: Identity) {
    const dispatcher = new EnvHttpProxyAgent({ headersTimeout: TIMEOUT_MS, bodyTimeout: TIMEOUT_MS });
    const { profile } = identity;
    const transport = {
      region,
      profile,
      maxAttempts: MAX_ATTEMPTS,
      requestHandler: new UndiciHttpHandler({ dispatcher }),
    };
    const assumed = (identity.roles ?? []).reduce(
      (masterCredentials: Credentials, role) =>
        fromTemporaryCredentials({
          masterCredentials,
          clientConfig: transport,
          params: { RoleArn: role.arn, ExternalId: role.externalId, RoleSessionName: role.sessionName ?? 'eksmith' },
        }),
      sourceCredentials(identity, transport),
    );
    this.region = region;
    this.sts = new STSClient({ ...transport, credentials: explained(assumed) });
    // A client caches its credentials, so sharing this one's assumes each role once.
    const config = { ...transport, credentials: this.sts.config.credentials };
    this.eks = new EKSClient(config);
    this.ec2 = new EC2Client(config);
    this.iam = new IAMClient(config);
    this.ssm = new SSMClient(config);
    this.autoScaling = new AutoScalingClient(config);
  }

  /** The ARN that AWS knows us by. */
  async caller(): Promise<string> {
    try {
      return (await this.sts.send(new GetCallerIdentityCommand({}))).Arn ?? '';
    } catch (error) {
      throw hasName(error, 'ExpiredToken', 'InvalidClientTokenId', 'SignatureDoesNotMatch')
        ? noCredentials(error)
        : error;
    }
  }
}

/** In the provider's order, where keys in the environment win over AWS_PROFILE. The SDK's own order is the reverse. */
function sourceCredentials(identity: Identity, clientConfig: object): Credentials {
  const { profile, accessKeyId, secretAccessKey, sessionToken } = identity;
  if (accessKeyId && secretAccessKey) return async () => ({ accessKeyId, secretAccessKey, sessionToken });
  return !profile && process.env.AWS_ACCESS_KEY_ID ? fromEnv() : fromNodeProviderChain({ profile, clientConfig });
}

function explained(credentials: Credentials): Credentials {
  return (options) =>
    credentials(options).catch((error: unknown) => {
      throw noCredentials(error);
    });
}

function noCredentials(cause: unknown): EksmithError {
  const remedy = 'Run `aws sso login`, set AWS_PROFILE, or set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY.';
  return new EksmithError('credentials', `No usable AWS credentials: ${messageOf(cause)}\n${remedy}`, { cause });
}

function hasName(error: unknown, ...names: string[]): boolean {
  return error instanceof Error && names.includes(error.name);
}

/** For `.catch()`: turns these errors into undefined. */
export function ignore(...names: string[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasName(error, ...names)) throw error;
  };
}
