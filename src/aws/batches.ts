// AWS limits how much one call names, how much one reply holds, and how fast calls come.
import pMap from 'p-map';

const CONCURRENCY = 10;

export function each<Item, Result>(items: Iterable<Item>, call: (item: Item) => Promise<Result>): Promise<Result[]> {
  return pMap(items, call, { concurrency: CONCURRENCY });
}

export function chunks<Item>(items: Item[], size: number): Item[][] {
  return Array.from({ length: Math.ceil(items.length / size) }, (_, at) => items.slice(at * size, (at + 1) * size));
}

/** A page may be empty and still not be the last. */
export async function collect<Page, Item>(
  pages: AsyncIterable<Page>,
  itemsOf: (page: Page) => Item[] | undefined,
): Promise<Item[]> {
  const items: Item[] = [];
  for await (const page of pages) items.push(...(itemsOf(page) ?? []));
  return items;
}
