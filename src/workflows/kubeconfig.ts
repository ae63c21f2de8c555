import { stringify } from 'yaml';
import type { Aws } from '../aws/index.ts';
import { ownCommand } from '../engine/engine.ts';
import { EksmithError } from '../errors.ts';
import type { LiveCluster } from '../settle/live.ts';
import type { Identity } from '../terraform/root.ts';
import type { Options } from './host.ts';
import { awsOf, connectAws, openProject, ownIdentity, type Project } from './project.ts';

const EXEC_API = 'client.authentication.k8s.io/v1beta1';

export async function liveCluster({ cluster: { name, region } }: Project, aws: Aws): Promise<LiveCluster> {
  const live = await aws.cloud.cluster();
  if (live?.endpoint) return live;
  const remedy = "Run `eksmith apply`, or set AWS_PROFILE to an identity in the cluster's account.";
  throw new EksmithError('refused', `${await aws.caller()} finds no running cluster ${name} in ${region}. ${remedy}`);
}

/** A kubeconfig that holds no secret. It asks this copy of eksmith for tokens, so it needs no AWS CLI. */
export async function kubeconfig(options: Options = {}): Promise<string> {
  const project = await openProject(options);
  const { arn: name, endpoint, certificate } = await liveCluster(project, await awsOf(project));
  const [command, cli] = ownCommand();
  const { cluster } = project;
  const args = [
    cli,
    'token',
    '--cluster',
    cluster.name,
    '--region',
    cluster.region,
    '--identity',
    JSON.stringify(ownIdentity(project)),
  ];
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    'current-context': name,
    clusters: [{ name, cluster: { server: endpoint, 'certificate-authority-data': certificate } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    users: [{ name, user: { exec: { apiVersion: EXEC_API, command, args } } }],
  };
  return stringify(config, { lineWidth: 0, version: '1.1' });
}

/** The ExecCredential that kubectl asks for. */
export async function token(options: { cluster: string; region: string; identity?: Identity }): Promise<object> {
  const aws = await connectAws({ name: options.cluster, region: options.region }, options.identity ?? {});
  const { token, expires } = await aws.token();
  return {
    apiVersion: EXEC_API,
    kind: 'ExecCredential',
    status: { token, expirationTimestamp: expires.toISOString() },
  };
}
