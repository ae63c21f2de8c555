import type { Tag } from '@aws-sdk/client-auto-scaling';
import { Listing } from '../listing.ts';
import { AwsError } from '../protocol.ts';
import { isReserved, MAX_TAGS, tagProblem } from '../tags.ts';
import type { Settings } from './group.ts';

export const listing = new Listing('ValidationError', { wildcards: false });
export const PAGE = { min: 1, max: 100, default: 50 };

const PROCESSES = [
  'Launch',
  'Terminate',
  'AddToLoadBalancer',
  'AlarmNotification',
  'AZRebalance',
  'HealthCheck',
  'InstanceRefresh',
  'ReplaceUnhealthy',
  'ScheduledActions',
];

export function invalid(message: string): AwsError {
  return new AwsError('ValidationError', message);
}

export function atMost<Item>(limit: number, what: string, items: Item[] = []): Item[] {
  if (items.length > limit) throw invalid(`The number of ${what} that may be passed in is limited to ${limit}`);
  return items;
}

export function checkSizes({ MinSize, MaxSize, DesiredCapacity }: Settings): void {
  if (!(MinSize >= 0 && MaxSize >= 0)) throw invalid('MinSize and MaxSize are required, and must not be negative');
  if (MaxSize < MinSize) throw invalid(`Max bound, ${MaxSize}, must be greater than or equal to min bound, ${MinSize}`);
  if (DesiredCapacity < MinSize || DesiredCapacity > MaxSize) {
    throw invalid(
      `Desired capacity:${DesiredCapacity} must be between the specified min size:${MinSize} and max size:${MaxSize}`,
    );
  }
}

/** Naming no process means all of them. */
export function processesOf(names: string[] = []): string[] {
  const unknown = names.find((name) => !PROCESSES.includes(name));
  if (unknown) throw invalid(`Invalid scaling process type: ${unknown}`);
  return names.length > 0 ? names : PROCESSES;
}

/** The tags that a group would have with these added, if Auto Scaling allows that. */
export function withTags(current: Map<string, Tag>, added: Tag[]): Map<string, Tag> {
  const tags = new Map(current);
  for (const { Key = '', Value = '', PropagateAtLaunch } of added) {
    const problem = tagProblem({ Key, Value });
    if (problem) throw invalid(problem);
    if (isReserved(Value)) throw invalid("Tag values starting with 'aws:' are reserved for internal use");
    tags.set(Key, { Key, Value, PropagateAtLaunch: PropagateAtLaunch ?? true });
  }
  if (tags.size > MAX_TAGS) throw new AwsError('LimitExceeded', `A group can have at most ${MAX_TAGS} tags`);
  return tags;
}
