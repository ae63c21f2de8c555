import { stringify } from 'yaml';
import { ownCommand } from '../engine/engine.ts';
import type { Identity } from '../terraform/root.ts';
import { type LiveOptions, liveCluster } from './live.ts';
import { awsOf, connectAws, openProject, ownIdentity } from './project.ts';

const EXEC_API = 'client.authentication.k8s.io/v1beta1';

/** A kubeconfig that holds no secret. It asks this copy of eksmith for tokens, so it needs no AWS CLI. */
export async function kubeconfig(options: LiveOptions = {}): Promise<string> {
  const project = await openProject(options);
  const { arn: name, endpoint, certificate } = await liveCluster(project, await awsOf(project), options);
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
