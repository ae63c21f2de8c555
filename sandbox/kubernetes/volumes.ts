import { createHash } from 'node:crypto';
import { ignoreStatus, type KubernetesClient } from '../../src/kubernetes/client.ts';
import { watch } from '../../src/kubernetes/watch.ts';
import type { Background } from './background.ts';
import { type Metadata, NODES, type Node, type Pod } from './objects.ts';

const DRIVER = 'ebs.csi.aws.com';
const ZONE = 'topology.kubernetes.io/zone';
const STORAGE = '/apis/storage.k8s.io/v1';
const DETACH_MS = 500;

interface Claim {
  metadata: Metadata;
  spec: {
    volumeName?: string;
    storageClassName?: string;
    accessModes: string[];
    resources: { requests: { storage: string } };
  };
}

/** Stands in for the EBS CSI driver: it makes a volume in the zone of its first pod, and attaches it where a pod runs. */
export class Volumes {
  readonly #client: KubernetesClient;
  readonly #background: Background;
  /** The UIDs of the pods that use each VolumeAttachment. */
  readonly #users = new Map<string, Set<string>>();

  constructor(client: KubernetesClient, background: Background) {
    this.#client = client;
    this.#background = background;
  }

  async start(): Promise<void> {
    const body = {
      metadata: { name: 'gp3', annotations: { 'storageclass.kubernetes.io/is-default-class': 'true' } },
      provisioner: DRIVER,
      volumeBindingMode: 'WaitForFirstConsumer',
    };
    await this.#client.request('POST', `${STORAGE}/storageclasses`, { body });
    const claims = await watch(this.#client, '/api/v1/persistentvolumeclaims', {
      signal: this.#background.signal,
      map: (claim: Claim) => claim,
      onChange: (claim) => claim && this.#background.run(this.#provision(claim)),
    });
    this.#background.run(claims.done);
  }

  async attach({ metadata, spec }: Pod): Promise<void> {
    for (const { persistentVolumeClaim } of spec.volumes ?? []) {
      if (!persistentVolumeClaim) continue;
      const path = `/api/v1/namespaces/${metadata.namespace}/persistentvolumeclaims/${persistentVolumeClaim.claimName}`;
      const { volumeName } = (await this.#client.request<Claim>('GET', path)).spec;
      const name = `csi-${createHash('sha256').update(`${volumeName}${DRIVER}${spec.nodeName}`).digest('hex')}`;
      this.#users.set(name, (this.#users.get(name) ?? new Set<string>()).add(metadata.uid));
      const body = {
        metadata: { name },
        spec: { attacher: DRIVER, nodeName: spec.nodeName, source: { persistentVolumeName: volumeName } },
      };
      await this.#client.request('POST', `${STORAGE}/volumeattachments`, { body }).catch(ignoreStatus(409));
      await this.#client.request('PATCH', `${STORAGE}/volumeattachments/${name}/status`, {
        body: { status: { attached: true } },
      });
    }
  }

  /** Detaches, a little later, the volumes that no other pod on the node has taken up by then. */
  release({ metadata }: Pod): void {
    for (const [name, users] of this.#users) {
      if (!users.delete(metadata.uid)) continue;
      this.#background.after(Number(metadata.annotations?.['sandbox/detach-ms'] ?? DETACH_MS), async () => {
        if (users.size > 0) return;
        await this.#client.request('DELETE', `${STORAGE}/volumeattachments/${name}`).catch(ignoreStatus(404));
      });
    }
  }

  async #provision({ metadata, spec }: Claim): Promise<void> {
    const nodeName = metadata.annotations?.['volume.kubernetes.io/selected-node'];
    if (spec.volumeName || !nodeName) return;
    const zone = (await this.#client.request<Node>('GET', `${NODES}/${nodeName}`)).metadata.labels?.[ZONE];
    const inZone = { matchExpressions: [{ key: ZONE, operator: 'In', values: [zone] }] };
    const body = {
      metadata: { name: `pvc-${metadata.uid}` },
      spec: {
        accessModes: spec.accessModes,
        capacity: spec.resources.requests,
        storageClassName: spec.storageClassName,
        claimRef: { namespace: metadata.namespace, name: metadata.name, uid: metadata.uid },
        csi: { driver: DRIVER, volumeHandle: `vol-${metadata.uid.replaceAll('-', '').slice(0, 17)}` },
        nodeAffinity: zone && { required: { nodeSelectorTerms: [inZone] } },
      },
    };
    await this.#client.request('POST', '/api/v1/persistentvolumes', { body }).catch(ignoreStatus(409));
  }
}
