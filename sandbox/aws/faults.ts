// The call log, and the trouble that tests ask for.
import { setTimeout as sleep } from 'node:timers/promises';
import { throttlingError } from './errors.ts';
import { AwsError, type Caller } from './protocol.ts';

export interface Call {
  service: string;
  action: string;
  region: string;
  path: string;
  /** The form's fields, such as `Tags.member.1.Key`, or the JSON body. */
  params: Record<string, unknown>;
  caller: Caller;
  /** Undefined until the call has been answered. */
  status?: number;
}

/** Tests share a sandbox, so each names its own calls. What is left out matches every call. */
export interface Scope {
  service?: string;
  action?: string;
  /** Text anywhere in the call: a cluster's name, an instance id, an access key, a region. */
  match?: string;
}

export interface Failure extends Scope {
  times: number;
  /** By default, the service's own throttling error. */
  error?: { code: string; message?: string; status?: number };
}

const MAX_CALLS = 50_000;

function within({ service, action, match }: Scope, call: Call): boolean {
  if ((service && service !== call.service) || (action && action !== call.action)) return false;
  return !match || JSON.stringify(call).includes(match);
}

function largest(byMatch: Map<string, number>, text: string): number {
  return Math.max(0, ...[...byMatch].filter(([match]) => text.includes(match)).map(([, ms]) => ms));
}

export class Faults {
  /** Each by the text to match. */
  readonly readLatencies = new Map<string, number>();
  readonly instanceDelays = new Map<string, number>();
  readonly launchFailures = new Map<string, string>();
  #failures: Failure[] = [];
  #calls: Call[] = [];

  calls(scope: Scope): Call[] {
    return this.#calls.filter((call) => within(scope, call));
  }

  clearCalls(scope: Scope): void {
    this.#calls = this.#calls.filter((call) => !within(scope, call));
  }

  /** Replaces an earlier failure of the same scope, so that `times: 0` ends one. */
  fail(failure: Failure): void {
    const key = ({ service, action, match }: Scope): string => JSON.stringify([service, action, match]);
    this.#failures = [...this.#failures.filter((each) => each.times > 0 && key(each) !== key(failure)), failure];
  }

  /** Logs a call, then delays or refuses it if a test asked for that. */
  async admit(call: Call): Promise<void> {
    if (this.#calls.push(call) > MAX_CALLS) this.#calls.shift();
    const latency = largest(this.readLatencies, JSON.stringify(call));
    if (latency > 0 && /^(Describe|Get|List)/.test(call.action)) await sleep(latency);

    const failure = this.#failures.find((each) => each.times > 0 && within(each, call));
    if (!failure) return;
    failure.times--;
    const { error } = failure;
    throw error ? new AwsError(error.code, error.message ?? error.code, error.status) : throttlingError(call.service);
  }

  instanceDelay(group: string): number {
    return largest(this.instanceDelays, group);
  }

  checkLaunch(group: string): void {
    for (const [match, message] of this.launchFailures) {
      if (group.includes(match)) throw new AwsError('InsufficientInstanceCapacity', message);
    }
  }
}
