// Turns the API's objects into what settle needs of them. The rest is dropped at once, to keep memory small.
import { NODE_ANNOTATIONS } from '../settle/drain/node-marks.ts';
import type * as Settle from '../settle/kubernetes.ts';
import type { Versioned } from './watch.ts';

type Quantities = Record<string, string | undefined>;

interface Raw<Spec, Status = object> extends Versioned {
  metadata: Versioned['metadata'] & {
    name: string;
    namespace: string;
    generation?: number;
    creationTimestamp: string;
    deletionTimestamp?: string;
    labels?: Settle.Labels;
    annotations?: Settle.Labels;
    ownerReferences?: { apiVersion: string; kind: string; name: string; uid: string; controller?: boolean }[];
  };
  spec: Spec;
  status?: Status;
}

interface Conditions {
  conditions?: { type: string; status: string }[];
}

interface NodeSelector {
  nodeSelectorTerms: { matchExpressions?: Settle.Requirement[]; matchFields?: Settle.Requirement[] }[];
}

interface Container {
  resources?: { requests?: Quantities };
  restartPolicy?: string;
}

interface PodSpec {
  nodeName?: string;
  priorityClassName?: string;
  nodeSelector?: Settle.Labels;
  affinity?: { nodeAffinity?: { requiredDuringSchedulingIgnoredDuringExecution?: NodeSelector } };
  tolerations?: Settle.Toleration[];
  containers: Container[];
  initContainers?: Container[];
  volumes?: { emptyDir?: { medium?: string }; persistentVolumeClaim?: { claimName: string } }[];
}

export type RawNode = Raw<
  { providerID?: string; unschedulable?: boolean; taints?: Settle.NodeTaint[] },
  Conditions & { allocatable?: Quantities }
>;
export type RawPod = Raw<PodSpec, Conditions & { phase?: string }>;
type RawBudget = Raw<
  { selector?: { matchLabels?: Settle.Labels; matchExpressions?: Settle.Requirement[] } },
  Partial<
    Record<'observedGeneration' | 'disruptionsAllowed' | 'currentHealthy' | 'desiredHealthy' | 'expectedPods', number>
  >
>;

const POWERS: Record<string, number> = { n: -3, u: -2, m: -1, k: 1, K: 1, M: 2, G: 3, T: 4, P: 5, E: 6 };

/** Such as `250m`, `1.5Gi` or `1e3`. */
export function readQuantity(text = '0'): number {
  const [, number = '0', unit = '', binary] = /^(.*?)(?:([numkKMGTPE])(i)?)?$/.exec(text) ?? [];
  return Number(number) * (binary ? 1024 : 1000) ** (POWERS[unit] ?? 0);
}

/** CPU is counted in thousandths, so that sums are exact. */
function resources({ cpu, memory, pods }: Quantities = {}): Settle.Resources {
  return { cpu: Math.round(readQuantity(cpu) * 1000), memory: readQuantity(memory), pods: readQuantity(pods) };
}

function readiness(status: Conditions | undefined): string | undefined {
  return status?.conditions?.find(({ type }) => type === 'Ready')?.status;
}

function requirements(labels: Settle.Labels = {}): Settle.Requirement[] {
  return Object.entries(labels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
}

/** A term that names a node by field fits no other node, and an empty one fits none. */
function alternatives({ nodeSelectorTerms }: NodeSelector): Settle.Alternatives {
  return nodeSelectorTerms.flatMap(({ matchExpressions = [], matchFields = [] }) =>
    matchFields.some(({ operator }) => operator === 'In') || matchExpressions.length + matchFields.length === 0
      ? []
      : [matchExpressions],
  );
}

export function toNode({ metadata, spec, status }: RawNode): Settle.Node {
  const ready = readiness(status);
  return {
    name: metadata.name,
    version: metadata.resourceVersion,
    instanceId: /\/(i-\w+)$/.exec(spec.providerID ?? '')?.[1],
    health: ready === 'True' ? 'ready' : ready === 'Unknown' ? 'silent' : 'not-ready',
    unschedulable: !!spec.unschedulable,
    labels: metadata.labels ?? {},
    annotations: Object.fromEntries(
      Object.entries(metadata.annotations ?? {}).filter(([key]) => NODE_ANNOTATIONS.includes(key)),
    ),
    taints: spec.taints ?? [],
    allocatable: resources(status?.allocatable),
  };
}

function demandsOf(spec: PodSpec): Settle.Demands {
  const affinity = spec.affinity?.nodeAffinity?.requiredDuringSchedulingIgnoredDuringExecution;
  const sidecars = spec.initContainers?.filter(({ restartPolicy }) => restartPolicy === 'Always') ?? [];
  const each = [...spec.containers, ...sidecars].map((container) => resources(container.resources?.requests));
  const total = (name: 'cpu' | 'memory'): number => each.reduce((sum, requests) => sum + requests[name], 0);
  return {
    nodes: [[requirements(spec.nodeSelector)], ...(affinity ? [alternatives(affinity)] : [])],
    tolerations: spec.tolerations ?? [],
    requests: { cpu: total('cpu'), memory: total('memory'), pods: 1 },
  };
}

/** Returns a reader that gives pods with equal demands one object for them. */
export function podReader(): (raw: RawPod) => Settle.Pod {
  const known = new Map<string, Settle.Demands>();
  return ({ metadata, spec, status }) => {
    const { uid, namespace, name, deletionTimestamp } = metadata;
    const owner = metadata.ownerReferences?.find(({ controller }) => controller);
    const fresh = demandsOf(spec);
    const key = JSON.stringify(fresh);
    const demands = known.get(key) ?? fresh;
    known.set(key, demands);
    return {
      uid,
      namespace,
      name,
      node: spec.nodeName,
      labels: metadata.labels ?? {},
      owner: owner && { uid: owner.uid, name: owner.name, kind: owner.apiVersion.replace(/[^/]*$/, owner.kind) },
      phase:
        status?.phase === 'Pending'
          ? 'pending'
          : ['Succeeded', 'Failed'].includes(status?.phase ?? '')
            ? 'finished'
            : 'running',
      ready: readiness(status) === 'True',
      created: Date.parse(metadata.creationTimestamp),
      deadline: deletionTimestamp ? Date.parse(deletionTimestamp) : undefined,
      mirror: !!metadata.annotations?.['kubernetes.io/config.mirror'],
      nodeCritical: spec.priorityClassName === 'system-node-critical',
      scratch: !!spec.volumes?.some(({ emptyDir }) => emptyDir && !emptyDir.medium),
      claims:
        spec.volumes?.flatMap(({ persistentVolumeClaim: claim }) => (claim ? `${namespace}/${claim.claimName}` : [])) ??
        [],
      demands,
    };
  };
}

export function toBudget({ metadata, spec: { selector }, status = {} }: RawBudget): Settle.Budget {
  return {
    namespace: metadata.namespace,
    name: metadata.name,
    selector: selector && [...(selector.matchExpressions ?? []), ...requirements(selector.matchLabels)],
    counted: (status.observedGeneration ?? 0) >= (metadata.generation ?? 0),
    allowed: status.disruptionsAllowed ?? 0,
    healthy: status.currentHealthy ?? 0,
    needed: status.desiredHealthy ?? 0,
    expected: status.expectedPods ?? 0,
  };
}

export function toController({ spec }: Raw<{ replicas?: number }>): Settle.Controller {
  return { replicas: spec.replicas };
}

export function toVolume({
  metadata,
  spec,
}: Raw<{ claimRef?: { namespace: string; name: string }; nodeAffinity?: { required?: NodeSelector } }>): Settle.Volume {
  const { claimRef: claim, nodeAffinity: { required } = {} } = spec;
  return {
    name: metadata.name,
    claim: claim && `${claim.namespace}/${claim.name}`,
    nodes: required && alternatives(required),
  };
}

export function toAttachment({
  spec,
}: Raw<{ nodeName: string; source: { persistentVolumeName?: string } }>): Settle.Attachment {
  return { node: spec.nodeName, volume: spec.source.persistentVolumeName };
}
