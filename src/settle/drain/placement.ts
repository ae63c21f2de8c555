// Whether evicted pods would have somewhere to go. It knows selectors, taints, volumes and requests, not pod affinity.
import { hardwareOf } from '../../spec/instance-types.ts';
import { tolerates } from '../../spec/taints.ts';
import type { Demands, Labels, Node, NodeTaint, Pod, Resources } from '../kubernetes.ts';
import type { GroupWork } from '../work.ts';
import { CORDONED, DRAINING, isStartupTaint } from './node-marks.ts';
import type { Obstacle } from './pods.ts';
import { selectsAny } from './selectors.ts';
import type { View } from './view.ts';

/** A node that exists or could. Without `free`, there is room for anything. */
export interface Place {
  labels: Labels;
  taints: NodeTaint[];
  free?: Resources;
}

const RESOURCES = ['cpu', 'memory', 'pods'] as const;

export function placeOf({ labels, taints }: Node): Place {
  return { labels, taints: taints.filter(({ key }) => key !== DRAINING.key && key !== CORDONED.key) };
}

/** Karpenter and Auto Mode make more nodes like their own when pods need them. */
export function placeWithRoom(view: View, node: Node): Place {
  if ('karpenter.sh/nodepool' in node.labels) return placeOf(node);
  const free = { ...node.allocatable };
  for (const { demands, phase } of view.podsOn(node)) if (phase !== 'finished') take(free, demands.requests);
  return { ...placeOf(node), free };
}

/** The nodes that a group would launch. Labels that agents add come from its most recent node, or a predecessor's. */
export function futurePlaces(view: View, { wanted, group, predecessors, stale }: GroupWork): Place[] {
  const old = new Set(stale);
  const current = group.instances.filter((instance) => !old.has(instance));
  const [sample] = view.nodesOf([...current, ...stale, ...predecessors.flatMap(({ instances }) => instances)]);
  const { 'kubernetes.io/hostname': _, ...inherited } = sample?.labels ?? {};
  const taints = wanted.taints.filter((taint) => !isStartupTaint(taint));
  return group.zones.flatMap((zone) =>
    wanted.instanceTypes.map((type) => ({
      taints,
      labels: {
        ...inherited,
        'kubernetes.io/os': 'linux',
        'kubernetes.io/arch': hardwareOf(type).architecture === 'arm64' ? 'arm64' : 'amd64',
        'node.kubernetes.io/instance-type': type,
        'topology.kubernetes.io/zone': zone,
        'topology.ebs.csi.aws.com/zone': zone,
        'failure-domain.beta.kubernetes.io/zone': zone,
        ...(group.managed && { 'eks.amazonaws.com/nodegroup': group.name }),
        ...wanted.labels,
      },
    })),
  );
}

function take(free: Resources, requests: Resources): void {
  for (const name of RESOURCES) free[name] -= requests[name];
}

/** Each test that a place must pass, with what to say when it is the first that none does. */
function testsFor(view: View, pod: Pod): [test: (place: Place) => boolean, failure: string][] {
  const { nodes, tolerations, requests } = pod.demands;
  const volumes = view.volumesOf(pod).flatMap((volume) => (volume.nodes ? [volume.nodes] : []));
  return [
    [() => true, 'no node remains'],
    [
      ({ labels }) => nodes.every((each) => selectsAny(each, labels)),
      'no remaining node has the labels that it selects',
    ],
    [
      ({ taints }) => taints.every((taint) => taint.effect === 'PreferNoSchedule' || tolerates(tolerations, taint)),
      "it doesn't tolerate the remaining nodes' taints",
    ],
    [({ labels }) => volumes.every((each) => selectsAny(each, labels)), 'no remaining node is where its volume is'],
    [
      ({ free }) => !free || RESOURCES.every((name) => requests[name] <= free[name]),
      'the remaining nodes lack room for it',
    ],
  ];
}

/** The pods that no place can take, packing the largest first. It uses up the places' room. */
export function unplaced(view: View, pods: Pod[], places: Place[]): Obstacle[] {
  // A place that failed one pod fails every later pod like it, so each kind of pod passes over the places once.
  const searches = new Map<Demands, Map<string, { at: number; reason?: string }>>();
  const bySize = pods.toSorted((a, b) => b.demands.requests.memory - a.demands.requests.memory);
  return bySize.flatMap((pod) => {
    const kind = JSON.stringify(view.volumesOf(pod).map(({ nodes }) => nodes));
    const alike = searches.get(pod.demands) ?? new Map();
    const search = alike.get(kind) ?? { at: 0 };
    searches.set(pod.demands, alike.set(kind, search));
    const tests = testsFor(view, pod);
    for (let place = places[search.at]; place; place = places[++search.at]) {
      if (!tests.every(([test]) => test(place))) continue;
      if (place.free) take(place.free, pod.demands.requests);
      return [];
    }
    search.reason ??= tests.find(
      (_, last) => !places.some((place) => tests.slice(0, last + 1).every(([test]) => test(place))),
    )?.[1];
    return [{ pod, reason: `has nowhere to go: ${search.reason}. Give it a group, or set rollout.ignorePlacement.` }];
  });
}
