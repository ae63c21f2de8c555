import { hasStatus, type KubernetesClient, KubernetesError, type List, type Query, type Status } from './client.ts';

const SILENCE_MS = 60_000;

export interface Versioned {
  metadata: { uid: string; resourceVersion: string };
}

export interface WatchOptions<Raw, Item> {
  /** Picks what to keep of each object. */
  map: (raw: Raw) => Item;
  /**
   * Called for each object of the first list, then for each change, after `items` has taken it in.
   * `item` is undefined for a deletion, and `previous` for a creation.
   */
  onChange?: (item: Item | undefined, previous: Item | undefined) => void;
  /** Called for each failure that the watch will retry. `items` is stale until it succeeds. */
  onRetry?: (error: KubernetesError) => void;
  /** Label and field selectors. */
  query?: Query;
  /** Ends the watch, like `stop`. */
  signal?: AbortSignal;
  /** A connection that is silent for this long is taken for dead. */
  silenceMs?: number;
}

export interface Watch<Item> {
  /** By UID, so that an object made again under the same name is another object. */
  readonly items: ReadonlyMap<string, Item>;
  /** Resolves when the watch is stopped. Rejects with a callback's exception, or a refusal that retrying can't mend. */
  readonly done: Promise<void>;
  stop(): Promise<void>;
}

type WatchEvent<Raw> =
  { type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK'; object: Raw } | { type: 'ERROR'; object: Status };

interface Entry<Item> {
  uid: string;
  item: Item | undefined;
}

/** Lists a collection, resolves, and keeps `items` current from then on. */
export async function watch<Raw extends Versioned, Item>(
  client: KubernetesClient,
  path: string,
  options: WatchOptions<Raw, Item>,
): Promise<Watch<Item>> {
  const stopping = new AbortController();
  const signal = options.signal ? AbortSignal.any([options.signal, stopping.signal]) : stopping.signal;
  const source = new Source(client, path, { ...options, signal });
  const items = new Map<string, Item>();

  const apply = (entries: Entry<Item>[]): void => {
    const previous = entries.map(({ uid }) => items.get(uid));
    for (const { uid, item } of entries) {
      if (item === undefined) items.delete(uid);
      else items.set(uid, item);
    }
    for (const [index, { item }] of entries.entries()) {
      if (item !== undefined || previous[index] !== undefined) options.onChange?.(item, previous[index]);
    }
  };
  const follow = async (resourceVersion: string): Promise<void> => {
    for await (const change of source.changes(resourceVersion)) {
      if (Array.isArray(change)) {
        const listed = new Set(change.map(({ uid }) => uid));
        const gone = [...items.keys()].filter((uid) => !listed.has(uid)).map((uid) => ({ uid, item: undefined }));
        apply([...gone, ...change]);
      } else apply([change]);
    }
  };

  const first = await source.list();
  apply(first.items);
  const done = follow(first.resourceVersion).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  return {
    items,
    done,
    stop: () => {
      stopping.abort();
      return done;
    },
  };
}

/** The network side of a watch. It hides lost connections and expired versions. */
class Source<Raw extends Versioned, Item> {
  readonly #client: KubernetesClient;
  readonly #path: string;
  readonly #options: WatchOptions<Raw, Item>;

  constructor(client: KubernetesClient, path: string, options: WatchOptions<Raw, Item>) {
    this.#client = client;
    this.#path = path;
    this.#options = options;
  }

  list(): Promise<List<Entry<Item>>> {
    const { map, query, signal } = this.#options;
    return this.#client.list(this.#path, (raw: Raw) => ({ uid: raw.metadata.uid, item: map(raw) }), { query, signal });
  }

  /** Yields one entry for each event, and the whole collection whenever it had to be listed again. */
  async *changes(from: string): AsyncGenerator<Entry<Item> | Entry<Item>[]> {
    const { map, onRetry, signal } = this.#options;
    let version: string | undefined = from;
    for (let failures = 0; ; ) {
      let failure: KubernetesError | undefined;
      try {
        if (version === undefined) {
          const list = await this.list();
          version = list.resourceVersion;
          yield list.items;
        }
        for await (const { type, object } of this.#events(version)) {
          if (type === 'ERROR') throw new KubernetesError(`WATCH ${this.#path}`, object);
          failures = 0;
          version = object.metadata.resourceVersion;
          if (type === 'BOOKMARK') continue;
          yield { uid: object.metadata.uid, item: type === 'DELETED' ? undefined : map(object) };
        }
        failures = 0;
      } catch (error) {
        if (!(error instanceof KubernetesError && (error.transient || error.status === 410))) throw error;
        // 504 is how a server says that it has not seen this version yet, as after a restore of etcd.
        if (hasStatus(error, 410, 504)) version = undefined;
        failure = error;
      }
      if (failure) onRetry?.(failure);
      await this.#client.backOff(++failures, failure, signal);
    }
  }

  /** The server is asked to end the watch before `silenceMs`, so that only a dead connection is silent for that long. */
  #events(resourceVersion: string): AsyncGenerator<WatchEvent<Raw>> {
    const { query, signal, silenceMs = SILENCE_MS } = this.#options;
    const timeoutSeconds = Math.ceil((silenceMs * 0.75) / 1000);
    return this.#client.stream(this.#path, {
      query: { ...query, watch: true, allowWatchBookmarks: true, resourceVersion, timeoutSeconds },
      signal,
      silenceMs,
    });
  }
}
