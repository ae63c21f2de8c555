import type { Image } from './context.ts';
import type { Call, Failure, Faults, Scope } from './faults.ts';
import type { ServedRegion } from './region.ts';

/** What tests can ask of the front. For a group, `match` is looked for in its name and its tags. */
export interface FrontRoutes {
  /** Oldest first. */
  calls(scope: Scope): Call[];
  clearCalls(scope: Scope): void;
  /** Delays each matching Describe, Get and List call. */
  setReadLatency(input: { ms: number; match?: string }): void;
  /** Refuses the next `times` matching calls with the service's own throttling error. */
  throttle(input: Scope & { times: number }): void;
  /** Refuses them with an error of the test's choosing. */
  fail(input: Required<Pick<Failure, 'error'>> & Failure): void;
  /** Keeps matching groups' instances Pending, and later Terminating, for that long. */
  setInstanceDelay(input: { match: string; ms: number }): void;
  /** Fails matching groups' launches for lack of capacity. With `failing: false` they catch up. */
  failLaunches(input: { match: string; failing: boolean }): Promise<void>;
  /** Publishes a series' next release, in one region. */
  publishImage(input: { region: string; amiType: string; kubernetesVersion: string }): Omit<Image, 'created'>;
}

export function frontRoutes(
  faults: Faults,
  regions: Map<string, ServedRegion>,
  region: (name: string) => ServedRegion,
): FrontRoutes {
  return {
    calls: (scope) => faults.calls(scope),
    clearCalls: (scope) => faults.clearCalls(scope),
    setReadLatency: ({ ms, match = '' }) => void faults.readLatencies.set(match, ms),
    throttle: (input) => faults.fail(input),
    fail: (input) => faults.fail(input),
    setInstanceDelay: ({ match, ms }) => void faults.instanceDelays.set(match, ms),
    async failLaunches({ match, failing }) {
      if (failing) faults.launchFailures.set(match, 'We currently do not have sufficient capacity.');
      else faults.launchFailures.delete(match);
      await Promise.all([...regions.values()].map((each) => each.autoScaling.reconcile()));
    },
    publishImage: (input) => region(input.region).images.publish(input.amiType, input.kubernetesVersion),
  };
}
