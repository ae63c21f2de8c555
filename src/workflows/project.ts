import { dirname } from 'node:path';
import type { Aws } from '../aws/index.ts';
import { checkLimits } from '../compile/limits.ts';
import { identityOf } from '../compile/settings.ts';
import { Engine, type EngineOptions } from '../engine/engine.ts';
import { findFile, loadCluster } from '../project/load.ts';
import { readLock } from '../project/lock-file.ts';
import { readTerraformFiles } from '../project/terraform-files.ts';
import type { Kubernetes } from '../settle/kubernetes.ts';
import type { LiveCluster } from '../settle/live.ts';
import type { Lock } from '../spec/lock.ts';
import type { Cluster } from '../spec/resolve.ts';
import { containsRef, type Text } from '../terraform/expression.ts';
import { type Identity, type Root, summariseRoot } from '../terraform/root.ts';
import { type Options, progress } from './host.ts';

/** One cluster's folder, read and checked. */
export interface Project {
  file: string;
  folder: string;
  cluster: Cluster;
  root: Root;
  lock: Lock;
}

export async function openProject({ config }: Options): Promise<Project> {
  const file = findFile(config);
  const folder = dirname(file);
  const root = summariseRoot((await readTerraformFiles(folder)).map(({ body }) => body));
  const cluster = await loadCluster(file, (loaded, report) => checkLimits(loaded, root, report));
  return { file, folder, cluster, root, lock: await readLock(folder) };
}

export function engineOf(folder: string, options: Options & EngineOptions): Engine {
  return new Engine(folder, options, (message, source) => progress(options, message, source));
}

/** Only the engine can evaluate an identity made of expressions, so then it is the environment's. */
export function usableIdentity(identity: Identity<Text>): Identity {
  return containsRef(identity) ? {} : (identity as Identity);
}

export function ownIdentity({ cluster, root }: Project): Identity {
  return usableIdentity(identityOf(cluster, root));
}

export async function connectAws(cluster: { name: string; region: string }, identity: Identity): Promise<Aws> {
  return (await import('../aws/index.ts')).connect(cluster, identity);
}

export async function connectKubernetes(
  aws: Aws,
  { endpoint, certificate }: LiveCluster,
  options: { attempts?: number } = {},
): Promise<Kubernetes> {
  const { KubernetesCluster } = await import('../kubernetes/cluster.ts');
  return new KubernetesCluster({ endpoint, ca: atob(certificate), token: aws.cachedToken, ...options });
}

export function awsOf(project: Project): Promise<Aws> {
  return connectAws(project.cluster, ownIdentity(project));
}
