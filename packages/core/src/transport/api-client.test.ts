import { expect, test } from '@jest/globals';
import { ConfigMap } from '../objects/built-in-kinds.js';
import { sleep } from '../time/clock.js';
import { ApiError, NoAnswer } from './api-error.js';
import { failure, never, scriptedServer } from './scripted-server.fixture.js';

const name = { namespace: 'default', name: 'a' };
const read = (client) => client.get(ConfigMap, name);
const write = (client) => client.patch(ConfigMap, name, {});
const reset = () => Promise.reject(new Error('socket hang up'));
const busy = (code) => () => failure(code, {}, { 'retry-after': ['2'] });

test.each([
  ['a throttled write waits as told', write, busy(429), [0, 2000, 4000, 6000, 8000], ApiError],
  [
    'a throttled write waits a second by default',
    write,
    () => failure(429),
    [0, 1000, 2000, 3000, 4000],
    ApiError,
  ],
  [
    'a read is retried on a 503 that says when',
    read,
    busy(503),
    [0, 2000, 4000, 6000, 8000],
    ApiError,
  ],
  ['a write is not, as it may have happened', write, busy(503), [0], ApiError],
  ['a plain 500 is not retried', read, () => failure(500), [0], ApiError],
  ['a conflict is never resent', write, () => failure(409), [0], ApiError],
  ['a read is retried once on a broken connection', read, reset, [0, 0], NoAnswer],
  ['a write is not retried on a broken connection', write, reset, [0], NoAnswer],
  ['a request that hangs times out', read, never, [0], NoAnswer],
])('%s', async (_name, call, answer, times, errorType) => {
  const { client, clock, requests } = scriptedServer(answer);
  const outcome = call(client).catch((error) => error);
  await clock.advance(31_000);
  expect(await outcome).toBeInstanceOf(errorType);
  expect(requests.map(({ at }) => at)).toEqual(times);
});

test('requests in flight are bounded, and another client does not queue behind them', async () => {
  const server = scriptedServer(() => sleep(server.clock, 100).then(() => ({})));
  const all = Promise.all([
    ...Array.from({ length: 70 }, () => write(server.client)),
    read(server.client.with({})),
  ]);
  await server.clock.advance(1000);
  await all;
  const startedAt = (time) => server.requests.filter(({ at }) => at === time).length;
  expect([0, 100, 200].map(startedAt)).toEqual([33, 32, 6]);
});

test('a rate limit lets a burst through and spaces the rest', async () => {
  const { client, clock, requests } = scriptedServer(() => ({}), {
    rateLimit: { perSecond: 10, burst: 2 },
  });
  const all = Promise.all(Array.from({ length: 4 }, () => write(client)));
  await clock.advance(1000);
  await all;
  expect(requests.map(({ at }) => at)).toEqual([0, 0, 100, 200]);
});

test('a guard stops writes and not reads', async () => {
  const beforeWrite = () => {
    throw new Error('not the leader');
  };
  const { client, requests } = scriptedServer(() => ({}), { beforeWrite });
  await read(client);
  await expect(write(client)).rejects.toThrow('not the leader');
  expect(requests.map(({ method }) => method)).toEqual(['GET']);
});

test("a user's text cannot change the path or the selector", async () => {
  const { client, requests } = scriptedServer(() => ({ json: { items: [], metadata: {} } }));
  for (const hostile of ['../secrets/x', '..', '']) {
    expect(await client.get(ConfigMap, { namespace: 'default', name: hostile })).toBeUndefined();
  }
  await expect(client.delete(ConfigMap, { namespace: 'default', name: '' })).rejects.toThrow(
    'not a valid name',
  );
  await expect(client.list(ConfigMap, { labels: { matchLabels: { a: 'b,c=d' } } })).rejects.toThrow(
    'not valid in a label',
  );
  await client.get(ConfigMap, { namespace: 'default', name: 'a?watch=true' });
  await client.list(ConfigMap, { fields: { 'metadata.name': 'a,b=c' } });
  expect(requests.map(({ path, query }) => [path, query.watch, query.fieldSelector])).toEqual([
    ['/api/v1/namespaces/default/configmaps/a%3Fwatch%3Dtrue', undefined, undefined],
    ['/api/v1/configmaps', undefined, 'metadata.name=a\\,b\\=c'],
  ]);
});
