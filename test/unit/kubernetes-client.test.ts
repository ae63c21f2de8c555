import { createServer, type ServerResponse } from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { listen } from '../../sandbox/program.ts';
import { KubernetesClient } from '../../src/kubernetes/client.ts';
import { watch } from '../../src/kubernetes/watch.ts';

type Answer = (response: ServerResponse) => unknown;

const json =
  (code: number, body: object): Answer =>
  (response) =>
    response.writeHead(code).end(JSON.stringify(body));
const drop: Answer = (response) => response.destroy();
const hang: Answer = () => {};
const object = (uid: string, resourceVersion = '1', name = uid) => ({ metadata: { uid, name, resourceVersion } });
const page = (items: object[], metadata = {}) => json(200, { items, metadata: { resourceVersion: '1', ...metadata } });
const line = (type: string, object: object) => `${JSON.stringify({ type, object })}\n`;
const events =
  (...lines: string[]): Answer =>
  (response) =>
    response.end(lines.join(''));
const name = (raw) => raw.metadata.name;

/** A server that gives these answers in turn, and then none. */
async function serve(...answers: Answer[]) {
  const seen = [];
  const server = createServer((request, response) => {
    const query = Object.fromEntries(new URL(request.url, 'http://127.0.0.1').searchParams);
    seen.push({ query, token: request.headers.authorization, type: request.headers['content-type'] });
    (answers.shift() ?? hang)(response);
  });
  const client = new KubernetesClient({
    endpoint: `http://127.0.0.1:${await listen(server)}`,
    ca: '',
    token: async (refresh) => (refresh ? 'new' : 'old'),
    noProxy: '*',
    retryDelayMs: 1,
  });
  onTestFinished(async () => {
    await client.close();
    server.close().closeAllConnections();
  });
  return { client, seen };
}

describe('request', () => {
  test('refreshes the token once after a 401', async () => {
    const { client, seen } = await serve(json(401, {}), json(201, { ok: true }), json(401, {}), json(401, {}));
    expect(await client.request('POST', '/x')).toEqual({ ok: true });
    await expect(client.request('GET', '/x')).rejects.toThrow('GET /x: 401 Unauthorized');
    expect(seen.map(({ token }) => token)).toEqual(['Bearer old', 'Bearer new', 'Bearer old', 'Bearer new']);
  });

  test('retries a lost connection, a server error, throttling and a cut answer', async () => {
    const throttled: Answer = (response) => response.writeHead(429).end('Too many requests');
    const cut: Answer = (response) => response.write('{"ok"', () => response.destroy());
    const { client, seen } = await serve(drop, json(503, {}), throttled, cut, json(200, { ok: true }));
    expect(await client.request('PATCH', '/x', { body: {} })).toEqual({ ok: true });
    expect(seen[4].type).toBe('application/merge-patch+json');
  });

  test('gives up after five attempts', async () => {
    const { client, seen } = await serve(...Array(6).fill(json(500, { message: 'etcd is down' })));
    await expect(client.request('GET', '/x')).rejects.toThrow('etcd is down');
    expect(seen).toHaveLength(5);
  });

  test.each([
    ['POST', {}],
    ['PATCH', { patchType: 'json' }],
    ['DELETE', { retry: false }],
  ] as const)('does not repeat %s %j', async (method, options) => {
    const { client } = await serve(drop, json(200, {}));
    await expect(client.request(method, '/x', options)).rejects.toMatchObject({ status: undefined, transient: true });
  });

  test('tells a used-up budget from throttling', async () => {
    const causes = [{ reason: 'DisruptionBudget', message: 'needs 2 healthy pods' }];
    const { client } = await serve(json(429, { reason: 'TooManyRequests', details: { causes } }));
    const failure = { status: 429, reason: 'TooManyRequests', causes, transient: false };
    await expect(client.request('POST', '/x', { retry: true })).rejects.toMatchObject(failure);
  });

  test("ends at its deadline, or with the caller's reason", async () => {
    const stopping = new AbortController();
    const { client } = await serve(() => stopping.abort(new Error('enough')));
    await expect(client.request('GET', '/x', { signal: stopping.signal })).rejects.toThrow(/^enough$/);
    await expect(client.request('GET', '/x', { timeoutMs: 1, retry: false })).rejects.toThrow('no answer');
  });
});

test('list follows pages, and starts again when they expire', async () => {
  const { client, seen } = await serve(
    page([object('stale')], { continue: 'a' }),
    json(410, {}),
    page([object('one')], { continue: 'b' }),
    page([object('two')], { resourceVersion: '7' }),
  );
  expect(await client.list('/x', name)).toEqual({ items: ['one', 'two'], resourceVersion: '7' });
  expect(seen.map(({ query }) => query.continue)).toEqual([undefined, 'a', undefined, 'b']);
});

describe('watch', () => {
  test('resumes from the last bookmark after a dropped and a silent connection', async () => {
    const silent: Answer = (response) => response.flushHeaders();
    const { client, seen } = await serve(
      page([object('a')]),
      events(line('ADDED', object('b', '2')), line('BOOKMARK', object('', '5'))),
      drop,
      silent,
      events(line('DELETED', object('a', '6'))),
    );
    const watching = await watch(client, '/x', { map: name, silenceMs: 500 });
    await expect.poll(() => [...watching.items.values()], { timeout: 20_000 }).toEqual(['b']);
    await watching.stop();
    expect(seen.slice(1, 5).map(({ query }) => query.resourceVersion)).toEqual(['1', '5', '5', '5']);
  });

  test.each([
    ['a status', json(410, {})],
    ['an event', events(line('ERROR', { code: 410, reason: 'Expired' }))],
  ])('lists again after a 410 as %s, and tells a namesake from the original', async (_, expired) => {
    const { client } = await serve(page([object('old', '1', 'db-0')]), expired, page([object('new', '9', 'db-0')]));
    const changes = [];
    const watching = await watch(client, '/x', {
      map: (raw) => raw.metadata.uid,
      onChange: (...change) => changes.push(change),
    });
    await expect.poll(() => changes.length, { timeout: 20_000 }).toBe(3);
    await watching.stop();
    expect(changes).toEqual([
      ['old', undefined],
      [undefined, 'old'],
      ['new', undefined],
    ]);
  });

  test("fails with a refusal, and with a callback's exception", async () => {
    const { client } = await serve(page([]), json(403, {}), page([]), events(line('ADDED', object('a'))));
    const onChange = () => {
      throw new Error('a bug');
    };
    await expect((await watch(client, '/x', { map: name })).done).rejects.toMatchObject({ status: 403 });
    await expect((await watch(client, '/x', { map: name, onChange })).done).rejects.toThrow('a bug');
  });
});
