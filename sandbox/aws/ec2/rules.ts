// What EC2's resources have in common: ids, listing and tag limits.
import { randomBytes } from 'node:crypto';
import type { Tags } from '../context.ts';
import { Listing } from '../listing.ts';
import { AwsError } from '../protocol.ts';
import { hasTooManyTags, MAX_TAGS, type TagEntry, tagProblem, toTags } from '../tags.ts';

export const listing = new Listing('InvalidParameterValue', { wildcards: true });

export function newId(prefix: string): string {
  return `${prefix}-0${randomBytes(8).toString('hex')}`;
}

/** The tags that a resource would have with these added, if EC2 allows that. */
export function withTags(current: Tags, added: TagEntry[] = []): Tags {
  const problem = added.map(tagProblem).find(Boolean);
  if (problem) throw new AwsError('InvalidParameterValue', problem);
  if (new Set(added.map((tag) => tag.Key)).size < added.length) {
    throw new AwsError('InvalidParameterValue', 'Duplicate tag key specified');
  }
  const tags = { ...current, ...toTags(added) };
  if (hasTooManyTags(tags)) throw new AwsError('TagLimitExceeded', `A resource can have at most ${MAX_TAGS} tags`);
  return tags;
}

export function specifiedTags(
  specifications: { ResourceType?: string; Tags?: TagEntry[] }[] | undefined,
  resourceType: string,
): TagEntry[] {
  return specifications?.filter((each) => each.ResourceType === resourceType).flatMap((each) => each.Tags ?? []) ?? [];
}

export function checkUserData(base64 = ''): void {
  if (!/^[A-Za-z0-9+/]*={0,2}$/.test(base64)) {
    throw new AwsError('InvalidUserData.Malformed', 'Invalid BASE64 encoding of user data.');
  }
  if (Buffer.from(base64, 'base64').length > 16_384) {
    throw new AwsError('InvalidUserData.Malformed', 'User data is limited to 16384 bytes');
  }
}
