import type { Tags } from './context.ts';

export const MAX_TAGS = 50;

export interface TagEntry {
  Key?: string;
  Value?: string;
}

export function toTags(entries: TagEntry[] = []): Tags {
  return Object.fromEntries(entries.map(({ Key = '', Value = '' }) => [Key, Value]));
}

export function toTagList(tags: Tags): TagEntry[] {
  return Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
}

export function isReserved(text: string): boolean {
  return text.toLowerCase().startsWith('aws:');
}

/** What EC2 and Auto Scaling both refuse in a user's tag, or undefined. */
export function tagProblem({ Key = '', Value = '' }: TagEntry): string | undefined {
  if (Key === '') return 'A tag key must not be empty';
  if (isReserved(Key)) return "Tag keys starting with 'aws:' are reserved for internal use";
  if ([...Key].length > 128) return 'Tag key exceeds the maximum length of 128 characters';
  if ([...Value].length > 256) return 'Tag value exceeds the maximum length of 256 characters';
  return undefined;
}

/** AWS's own tags don't count towards the limit. */
export function hasTooManyTags(tags: Tags): boolean {
  return Object.keys(tags).filter((key) => !isReserved(key)).length > MAX_TAGS;
}
