import type { Tags } from '../settle/input.ts';

export function toTags(list: { Key?: string; Value?: string }[] = []): Tags {
  return Object.fromEntries(list.map(({ Key, Value = '' }) => [Key, Value]));
}

export function toTagList(tags: Tags = {}): { Key: string; Value: string }[] {
  return Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
}
