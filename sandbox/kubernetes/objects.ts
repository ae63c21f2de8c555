/** The parts of Kubernetes objects that the sandbox reads, and where they live. */
import { KubernetesClient } from '../../src/kubernetes/client.ts';
import type { ControlPlane, Taint } from './types.ts';

export interface Metadata {
  name: string;
  namespace?: string;
  uid: string;
  resourceVersion: string;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  ownerReferences?: { kind: string; controller?: boolean }[];
}

interface Condition {
  type: string;
  status: string;
}

export interface Pod {
  metadata: Metadata;
  spec: { nodeName?: string; volumes?: { persistentVolumeClaim?: { claimName: string } }[] };
  status: { phase: string; conditions?: Condition[] };
}

export interface Node {
  metadata: Metadata;
  spec: { taints?: Taint[]; unschedulable?: boolean; providerID?: string };
  status: { conditions?: Condition[] };
}

export const PODS = '/api/v1/pods';
export const NODES = '/api/v1/nodes';

export function podPath({ metadata }: Pod): string {
  return `/api/v1/namespaces/${metadata.namespace}/pods/${metadata.name}`;
}

export function readiness(object: Pod | Node): string | undefined {
  return object.status.conditions?.find(({ type }) => type === 'Ready')?.status;
}

export function isReady(object: Pod | Node): boolean {
  return readiness(object) === 'True';
}

export async function podsOn(client: KubernetesClient, node: string): Promise<Pod[]> {
  return (await client.list(PODS, (pod: Pod) => pod, { query: { fieldSelector: `spec.nodeName=${node}` } })).items;
}

/** A client for a cluster of the sandbox, which never goes through a proxy. */
export function connect({ endpoint, ca, token }: ControlPlane['admin']): KubernetesClient {
  return new KubernetesClient({ endpoint, ca, token: async () => token, noProxy: '*' });
}
