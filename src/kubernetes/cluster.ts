import { EksmithError } from '../errors.ts';
import type { Change, Kubernetes, Node, NodeEdit, Objects, Pod } from '../settle/kubernetes.ts';
import { type ClientOptions, hasStatus, ignoreStatus, KubernetesClient, KubernetesError } from './client.ts';
import {
  podReader,
  type RawNode,
  type RawPod,
  toAttachment,
  toBudget,
  toController,
  toNode,
  toVolume,
} from './objects.ts';
import { type Versioned, watch } from './watch.ts';

const NODES = '/api/v1/nodes';
const PODS = '/api/v1/pods';
const MAX_CONFLICTS = 10;

const RIGHTS = {
  'evict pods': { verb: 'create', resource: 'pods', subresource: 'eviction' },
  'cordon nodes': { verb: 'patch', resource: 'nodes' },
  'watch pods': { verb: 'watch', resource: 'pods' },
};

function podPath({ namespace, name }: Pod): string {
  return `/api/v1/namespaces/${namespace}/pods/${name}`;
}

export class KubernetesCluster implements Kubernetes {
  readonly #client: KubernetesClient;
  readonly #attempts: number;
  readonly #closing = new AbortController();
  readonly #toPod = podReader();

  constructor(options: ClientOptions) {
    this.#client = new KubernetesClient(options);
    this.#attempts = options.attempts ?? 5;
  }

  /** The first call of any run, so it is the one that explains a cluster that is out of reach. */
  async missingRights(): Promise<string[]> {
    const review = async ([right, resourceAttributes]: [string, object]): Promise<string[]> => {
      const path = '/apis/authorization.k8s.io/v1/selfsubjectaccessreviews';
      const options = { body: { spec: { resourceAttributes } }, retry: true, signal: this.#closing.signal };
      return (await this.#client.request<{ status: { allowed: boolean } }>('POST', path, options)).status.allowed
        ? []
        : [right];
    };
    const ask = async (): Promise<string[]> =>
      (await Promise.all(Object.entries(RIGHTS).map(review)).catch(ignoreStatus(401)))?.flat() ?? ['do anything'];
    try {
      // A new access entry takes some seconds to work.
      for (let attempt = 1; ; attempt++) {
        const missing = await ask();
        if (missing.length === 0 || attempt >= this.#attempts) return missing;
        await this.#client.backOff(attempt + 2, undefined, this.#closing.signal);
      }
    } catch (cause) {
      if (!(cause instanceof KubernetesError)) throw cause;
      const remedy = 'Run from inside the VPC, or set endpoint.public in an apply of its own.';
      throw new EksmithError(
        'blocked',
        `The Kubernetes API can't be reached, and a drain needs it. ${remedy}\n${cause.message}`,
        { cause },
      );
    }
  }

  async follow(onChange: (change: Change) => void, onFailure: (error: unknown) => void): Promise<void> {
    const start = async <Kind extends keyof Objects, Raw extends Versioned>(
      kind: Kind,
      path: string,
      map: (raw: Raw) => Objects[Kind],
    ): Promise<void> => {
      const { done } = await watch(this.#client, path, {
        map: (raw: Raw) => ({ uid: raw.metadata.uid, item: map(raw) }),
        signal: this.#closing.signal,
        onChange: (now, before) =>
          onChange({ kind, uid: (now ?? before)?.uid, item: now?.item, previous: before?.item } as Change),
      });
      done.catch(onFailure);
    };
    await Promise.all([
      start('node', NODES, toNode),
      start('pod', PODS, this.#toPod),
      start('budget', '/apis/policy/v1/poddisruptionbudgets', toBudget),
      start('controller', '/apis/apps/v1/replicasets', toController),
      start('controller', '/apis/apps/v1/statefulsets', toController),
      start('controller', '/apis/apps/v1/daemonsets', toController),
      start('volume', '/api/v1/persistentvolumes', toVolume),
      start('attachment', '/apis/storage.k8s.io/v1/volumeattachments', toAttachment),
    ]);
  }

  async nodes(): Promise<Node[]> {
    return (await this.#client.list(NODES, toNode)).items;
  }

  async podsOn(node: string): Promise<Pod[]> {
    return (await this.#client.list(PODS, this.#toPod, { query: { fieldSelector: `spec.nodeName=${node}` } })).items;
  }

  async hasNodePorts(): Promise<boolean> {
    const listens = ({ spec }: { spec: { ports?: { nodePort?: number }[] } }): boolean =>
      !!spec.ports?.some(({ nodePort }) => nodePort);
    return (await this.#client.list('/api/v1/services', listens)).items.includes(true);
  }

  /** A patch replaces the whole list of taints, so it holds only for the version that it was made from. */
  async editNode(node: Node, edit: (current: Node) => NodeEdit | undefined): Promise<void> {
    const path = `${NODES}/${node.name}`;
    for (let current = node, conflicts = 0; ; conflicts++) {
      const change = edit(current);
      if (!change) return;
      const { labels, annotations, ...spec } = change;
      const body = { metadata: { resourceVersion: current.version, labels, annotations }, spec };
      try {
        await this.#client.request('PATCH', path, { body }).catch(ignoreStatus(404));
        return;
      } catch (error) {
        if (!hasStatus(error, 409) || conflicts >= MAX_CONFLICTS) throw error;
      }
      const raw = await this.#client.request<RawNode>('GET', path).catch(ignoreStatus(404));
      if (!raw) return;
      current = toNode(raw);
    }
  }

  async evict(pod: Pod): Promise<string | undefined> {
    const { name, namespace, uid } = pod;
    // Without the UID, this could evict a StatefulSet's new pod of the same name.
    const body = {
      apiVersion: 'policy/v1',
      kind: 'Eviction',
      metadata: { name, namespace },
      deleteOptions: { preconditions: { uid } },
    };
    try {
      await this.#client.request('POST', `${podPath(pod)}/eviction`, { body });
      return undefined;
    } catch (error) {
      if (!(error instanceof KubernetesError)) throw error;
      if (error.status === 404 || error.hasCause('NamespaceTerminating')) return undefined;
      // A request that got no clear answer may have taken effect, and repeating it would spend the budget again.
      return error.status !== 429 && (await this.#isGoing(pod)) ? undefined : error.message;
    }
  }

  async deletePod(pod: Pod): Promise<void> {
    await this.#client
      .request('DELETE', podPath(pod), { body: { preconditions: { uid: pod.uid } } })
      .catch(ignoreStatus(404, 409));
  }

  async close(): Promise<void> {
    this.#closing.abort();
    await this.#client.close();
  }

  async #isGoing(pod: Pod): Promise<boolean> {
    const raw = await this.#client.request<RawPod>('GET', podPath(pod)).catch(ignoreStatus(404));
    return raw?.metadata.uid !== pod.uid || !!raw.metadata.deletionTimestamp;
  }
}
