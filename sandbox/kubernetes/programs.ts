import { execFile } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { promisify } from 'node:util';
import type { KubernetesClient } from '../../src/kubernetes/client.ts';
import { freePort, Program } from '../program.ts';
import { connect } from './objects.ts';

/** How long a node may be silent before it turns Unknown. Kubernetes' default is 50. */
export const NODE_GRACE_SECONDS = 20;

const CONTROLLERS = [
  'deployment',
  'replicaset',
  'statefulset',
  'daemonset',
  'job',
  'disruption',
  'garbagecollector',
  'nodelifecycle',
  'taint-eviction-controller',
  'podgc',
  'namespace',
  'clusterrole-aggregation',
  'persistentvolume-binder',
  'pvc-protection',
  'pv-protection',
];

export interface Credentials {
  /** Self-signed, so it is its own authority. */
  cert: string;
  key: string;
  adminToken: string;
}

/** Writes `tls.crt`, `tls.key` and `tokens.csv` in the folder. The key signs service account tokens too. */
export async function createCredentials(bin: string, folder: string): Promise<Credentials> {
  const args = [
    ...['req', '-x509', '-newkey', 'ec', '-pkeyopt', 'ec_paramgen_curve:prime256v1', '-noenc', '-days', '365'],
    ...['-subj', '/CN=kubernetes', '-addext', 'subjectAltName=IP:127.0.0.1', '-keyout', 'tls.key', '-out', 'tls.crt'],
  ];
  await promisify(execFile)(join(bin, 'openssl'), args, { cwd: folder });
  const adminToken = randomUUID();
  await writeFile(join(folder, 'tokens.csv'), `${adminToken},sandbox-admin,1,system:masters\n`);
  const read = (name: string): Promise<string> => readFile(join(folder, name), 'utf8');
  return { cert: await read('tls.crt'), key: await read('tls.key'), adminToken };
}

/** One cluster's etcd, API server, controller manager and scheduler. */
export class Programs {
  readonly #bin: string;
  readonly #folder: string;
  readonly #credentials: Credentials;
  readonly #started: Program[] = [];
  #stopped = false;

  constructor(bin: string, folder: string, credentials: Credentials) {
    this.#bin = bin;
    this.#folder = folder;
    this.#credentials = credentials;
  }

  async startApiServer(webhookUrl: string): Promise<{ port: number; client: KubernetesClient }> {
    const etcd = await this.#startEtcd();
    const port = await freePort();
    const endpoint = `https://127.0.0.1:${port}`;
    const { cert: ca, adminToken: token } = this.#credentials;
    await this.#writeKubeconfig('webhook.kubeconfig', { server: webhookUrl }, {});
    await this.#writeKubeconfig(
      'admin.kubeconfig',
      { server: endpoint, 'certificate-authority': 'tls.crt' },
      { token },
    );
    const server = this.#run('kube-apiserver', {
      'etcd-servers': etcd,
      'bind-address': '127.0.0.1',
      'advertise-address': '127.0.0.1',
      'secure-port': port,
      'endpoint-reconciler-type': 'none',
      'tls-cert-file': 'tls.crt',
      'tls-private-key-file': 'tls.key',
      'token-auth-file': 'tokens.csv',
      'authentication-token-webhook-config-file': 'webhook.kubeconfig',
      'authentication-token-webhook-version': 'v1',
      'authentication-token-webhook-cache-ttl': '0s',
      'authorization-mode': 'RBAC',
      'service-account-issuer': endpoint,
      'service-account-key-file': 'tls.crt',
      'service-account-signing-key-file': 'tls.key',
      'service-cluster-ip-range': '10.100.0.0/16',
      'disable-admission-plugins': 'ServiceAccount',
    });
    const client = connect({ endpoint, ca, token });
    await server.until(async () => {
      // Its answer is plain text with no line end, so the stream has only a status to give.
      await client.stream('/readyz', { silenceMs: 5000 }).next();
      return true;
    });
    return { port, client };
  }

  /** Resolves once `working` says that the controllers have done something. */
  async startControllers(working: () => Promise<boolean>): Promise<void> {
    const rates = process.env.EKSMITH_SANDBOX_DEFAULT_QPS ? {} : { 'kube-api-qps': 200, 'kube-api-burst': 300 };
    const common = { kubeconfig: 'admin.kubeconfig', 'secure-port': 0, 'leader-elect': false, ...rates };
    this.#run('kube-scheduler', common);
    await this.#run('kube-controller-manager', {
      ...common,
      controllers: CONTROLLERS.join(','),
      'node-monitor-period': '1s',
      'node-monitor-grace-period': `${NODE_GRACE_SECONDS}s`,
      'flex-volume-plugin-dir': 'flex-volumes',
    }).until(working);
  }

  async stop(): Promise<void> {
    this.#stopped = true;
    await Promise.all(this.#started.map((program) => program.stop()));
  }

  async #startEtcd(): Promise<string> {
    const url = `http://127.0.0.1:${await freePort()}`;
    const peerUrl = `http://127.0.0.1:${await freePort()}`;
    const etcd = this.#run('etcd', {
      'data-dir': 'etcd',
      'listen-client-urls': url,
      'advertise-client-urls': url,
      'listen-peer-urls': peerUrl,
      'initial-advertise-peer-urls': peerUrl,
      'initial-cluster': `default=${peerUrl}`,
      'heartbeat-interval': 50,
      'election-timeout': 250,
      'unsafe-no-fsync': true,
    });
    await etcd.until(async () => (await fetch(`${url}/health`)).ok);
    return url;
  }

  #run(name: string, flags: Record<string, string | number | boolean | undefined>): Program {
    if (this.#stopped) throw new Error('The cluster was stopped while it started.');
    const args = Object.entries(flags).map(([flag, value]) => `--${flag}=${value}`);
    // Collecting garbage less often trades memory for a quicker start.
    const program = new Program(join(this.#bin, name), args, { folder: this.#folder, env: { GOGC: '200' } });
    this.#started.push(program);
    return program;
  }

  async #writeKubeconfig(file: string, cluster: object, user: object): Promise<void> {
    const config = {
      apiVersion: 'v1',
      kind: 'Config',
      clusters: [{ name: 'only', cluster }],
      users: [{ name: 'only', user }],
      contexts: [{ name: 'only', context: { cluster: 'only', user: 'only' } }],
      'current-context': 'only',
    };
    await writeFile(join(this.#folder, file), JSON.stringify(config));
  }
}
