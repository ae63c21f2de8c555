import { STATUS_CODES } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { type Dispatcher, EnvHttpProxyAgent, request } from 'undici';

const ATTEMPTS = 5;
const REQUEST_TIMEOUT_MS = 30_000;
const PAGE_SIZE = 500;
const LIST_RESTARTS = 3;

const PATCH_TYPES = {
  merge: 'application/merge-patch+json',
  strategic: 'application/strategic-merge-patch+json',
  json: 'application/json-patch+json',
};

export type Method = 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
export type Query = Record<string, string | number | boolean | undefined>;

export interface ClientOptions {
  endpoint: string;
  /** The cluster's certificate authority, as PEM text. */
  ca: string;
  /** Called for every request, so it should cache. `refresh` means that the server refused the last token. */
  token: (refresh: boolean) => Promise<string>;
  /** Takes the place of NO_PROXY. */
  noProxy?: string;
  /** The first wait before a retry. Each later one is twice as long. */
  retryDelayMs?: number;
  /** How often a request is tried. */
  attempts?: number;
}

export interface RequestOptions {
  query?: Query;
  body?: unknown;
  /** The kind of a PATCH. The default is a JSON merge patch. */
  patchType?: keyof typeof PATCH_TYPES;
  signal?: AbortSignal;
  /** How long each attempt may wait for its answer to begin, and then for it to end. */
  timeoutMs?: number;
  /** Whether to repeat after a transient failure. By default all but POSTs and JSON patches are repeated. */
  retry?: boolean;
}

export type ListOptions = Pick<RequestOptions, 'query' | 'signal'>;

export interface List<Item> {
  items: Item[];
  resourceVersion: string;
}

export interface StatusCause {
  reason?: string;
  message?: string;
  field?: string;
}

/** The API's `Status` object, which is how it describes a failure. */
export interface Status {
  code?: number;
  reason?: string;
  message?: string;
  details?: { causes?: StatusCause[]; retryAfterSeconds?: number };
}

interface Page<Raw> {
  items: Raw[] | null;
  metadata: { resourceVersion: string; continue?: string };
}

export class KubernetesError extends Error {
  override readonly name = 'KubernetesError';
  /** The HTTP status. Undefined when no answer came, and then the request may still have taken effect. */
  readonly status: number | undefined;
  readonly reason: string | undefined;
  readonly causes: StatusCause[];
  readonly retryAfterSeconds: number | undefined;

  constructor(call: string, status: Status, options?: ErrorOptions) {
    super(`${call}: ${status.message}`, options);
    this.status = status.code;
    this.reason = status.reason;
    this.causes = status.details?.causes ?? [];
    this.retryAfterSeconds = status.details?.retryAfterSeconds;
  }

  hasCause(reason: string): boolean {
    return this.causes.some((cause) => cause.reason === reason);
  }

  /** A lost connection, a server error or throttling. A used-up disruption budget is a 429 too, and is not this. */
  get transient(): boolean {
    return (
      this.status === undefined || this.status >= 500 || (this.status === 429 && !this.hasCause('DisruptionBudget'))
    );
  }
}

export function hasStatus(error: unknown, ...statuses: number[]): error is KubernetesError {
  return error instanceof KubernetesError && error.status !== undefined && statuses.includes(error.status);
}

/** For `.catch()`: turns these statuses into undefined. */
export function ignoreStatus(...statuses: number[]): (error: unknown) => undefined {
  return (error) => {
    if (!hasStatus(error, ...statuses)) throw error;
  };
}

/** JSON over HTTPS to one API server, on kept-alive connections, through HTTPS_PROXY if that is set. */
export class KubernetesClient {
  readonly #options: ClientOptions;
  readonly #dispatcher: Dispatcher;

  constructor(options: ClientOptions) {
    const { ca, noProxy } = options;
    this.#options = options;
    this.#dispatcher = new EnvHttpProxyAgent({ connect: { ca }, requestTls: { ca }, noProxy });
  }

  async request<Result = unknown>(method: Method, path: string, options: RequestOptions = {}): Promise<Result> {
    const retry = options.retry ?? (method !== 'POST' && options.patchType !== 'json');
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.#attempt<Result>(method, path, options);
      } catch (error) {
        if (
          !(
            retry &&
            attempt < (this.#options.attempts ?? ATTEMPTS) &&
            error instanceof KubernetesError &&
            error.transient
          )
        )
          throw error;
        await this.backOff(attempt, error, options.signal);
      }
    }
  }

  /** Reads a collection page by page, and keeps only what `map` makes of each item. */
  async list<Raw, Item>(path: string, map: (raw: Raw) => Item, options: ListOptions = {}): Promise<List<Item>> {
    let items: Item[] = [];
    let next: string | undefined;
    for (let restarts = 0; ; ) {
      const query = { limit: PAGE_SIZE, ...options.query, continue: next };
      let page: Page<Raw>;
      try {
        page = await this.request('GET', path, { query, signal: options.signal });
      } catch (error) {
        // The snapshot expired between two pages. Going on from a newer one could miss items, so start again.
        if (!(next && hasStatus(error, 410) && restarts++ < LIST_RESTARTS)) throw error;
        items = [];
        next = undefined;
        continue;
      }
      for (const raw of page.items ?? []) items.push(map(raw));
      next = page.metadata.continue;
      if (!next) return { items, resourceVersion: page.metadata.resourceVersion };
    }
  }

  /** Yields each line of a streamed answer, parsed. It fails after `silenceMs` without a byte, and never retries. */
  async *stream<Line>(path: string, options: ListOptions & { silenceMs: number }): AsyncGenerator<Line> {
    const { body } = await this.#send('GET', path, { ...options, timeoutMs: options.silenceMs });
    const decoder = new TextDecoder();
    let partial = '';
    try {
      for await (const chunk of body) {
        const lines = (partial + decoder.decode(chunk, { stream: true })).split('\n');
        partial = lines.pop() ?? '';
        for (const line of lines) if (line) yield JSON.parse(line);
      }
    } catch (error) {
      throw this.#noAnswer('GET', path, error, options.signal);
    }
  }

  /** Waits longer after each failure in a row, with jitter, and no less than the server asked. */
  async backOff(failures: number, error?: KubernetesError, signal?: AbortSignal): Promise<void> {
    const ceiling = (this.#options.retryDelayMs ?? 400) * 2 ** Math.min(failures - 1, 4);
    const asked = Math.min(error?.retryAfterSeconds ?? 0, 30) * 1000;
    await sleep(Math.max(asked, ceiling * (0.5 + Math.random() / 2)), undefined, { signal });
  }

  /** Drops every connection. Stop watches first. */
  async close(): Promise<void> {
    await this.#dispatcher.destroy();
  }

  async #attempt<Result>(method: Method, path: string, options: RequestOptions): Promise<Result> {
    const timeoutMs = options.timeoutMs ?? REQUEST_TIMEOUT_MS;
    const { body } = await this.#send(method, path, { ...options, timeoutMs });
    const deadline = setTimeout(() => body.destroy(new Error(`the answer took over ${timeoutMs} ms`)), timeoutMs);
    try {
      return (await body.json()) as Result;
    } catch (error) {
      throw this.#noAnswer(method, path, error, options.signal);
    } finally {
      clearTimeout(deadline);
    }
  }

  /** Resolves once a successful answer begins. A 401 had no effect, so it is safe to repeat for any method. */
  async #send(
    method: Method,
    path: string,
    options: RequestOptions,
    refresh = false,
  ): Promise<Dispatcher.ResponseData> {
    const url = new URL(path, this.#options.endpoint);
    for (const [key, value] of Object.entries(options.query ?? {})) {
      if (value !== undefined) url.searchParams.set(key, String(value));
    }
    const token = await this.#options.token(refresh);
    const response = await request(url, {
      method,
      dispatcher: this.#dispatcher,
      signal: options.signal,
      headersTimeout: options.timeoutMs,
      bodyTimeout: options.timeoutMs,
      headers: {
        accept: 'application/json',
        authorization: `Bearer ${token}`,
        'content-type': method === 'PATCH' ? PATCH_TYPES[options.patchType ?? 'merge'] : 'application/json',
        'user-agent': 'eksmith',
      },
      body: options.body === undefined ? undefined : JSON.stringify(options.body),
    }).catch((error: unknown) => {
      throw this.#noAnswer(method, path, error, options.signal);
    });
    if (response.statusCode < 300) return response;
    const status = await readStatus(response);
    if (status.code === 401 && !refresh) return this.#send(method, path, options, true);
    throw new KubernetesError(`${method} ${path}`, status);
  }

  #noAnswer(method: Method, path: string, cause: unknown, signal?: AbortSignal): unknown {
    if (signal?.aborted) return signal.reason;
    // When every address of a host refuses, Node's error has a code and no message.
    const { message, code } = cause as NodeJS.ErrnoException;
    const status = { message: `no answer from ${this.#options.endpoint} (${message || code})` };
    return new KubernetesError(`${method} ${path}`, status, { cause });
  }
}

/** Load balancers, proxies and the server's own throttling answer in plain text. */
async function readStatus({ statusCode, headers, body }: Dispatcher.ResponseData): Promise<Status> {
  const text = await body.text().catch(() => '');
  let status: Status;
  try {
    status = { ...JSON.parse(text) };
  } catch {
    status = { message: text.trim().slice(0, 200) };
  }
  return {
    code: statusCode,
    reason: status.reason,
    message: status.message || `${statusCode} ${STATUS_CODES[statusCode]}`,
    details: { retryAfterSeconds: Number(headers['retry-after']) || undefined, ...status.details },
  };
}
