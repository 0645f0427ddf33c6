import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { PassThrough, Readable } from 'node:stream';
import { gzipSync } from 'node:zlib';
import { expect, test } from '@jest/globals';
import { Store } from '../cache/store.js';
import { ConfigMap } from '../objects/built-in-kinds.js';
import { NoAnswer } from './api-error.js';
import { clientFor } from './connect.js';
import { failure, scriptedServer, stored } from './scripted-server.fixture.js';

const MIB = 1024 * 1024;
const LARGE = 'x'.repeat(MIB);
const page = (items, resourceVersion, token?) => ({
  json: { items, metadata: { resourceVersion, continue: token } },
});
const names = ({ items }) => items.map(({ metadata }) => metadata.name);

/** Pages as the API server does, which ignores the limit at version 0. Counts what is read of each reply. */
function serverOf(values) {
  const bytesRead = [];
  const server = scriptedServer(({ query }) => {
    const from = Number(query.continue ?? 0);
    const limit = query.resourceVersion === '0' ? Infinity : Number(query.limit);
    const to = Math.min(values.length, from + limit);
    const reply = bytesRead.push(0) - 1;
    function* chunks() {
      const metadata = { resourceVersion: '7', continue: to < values.length ? String(to) : '' };
      yield `{"metadata":${JSON.stringify(metadata)},"items":[`;
      for (let at = from; at < to; at++) {
        bytesRead[reply] += values[at].length;
        yield `${at > from ? ',' : ''}{"metadata":{"name":"${at}"},"data":"${values[at]}"}`;
      }
      yield ']}';
    }
    return { stream: Readable.from(chunks(), { highWaterMark: 0 }) };
  });
  return { ...server, bytesRead };
}

test('large objects come in small pages, and the pages grow back after them', async () => {
  const values = [...Array(40).fill(LARGE), ...Array(2000).fill('small')];
  const { client, requests, bytesRead } = serverOf(values);
  const list = await client.list(ConfigMap, {}, ({ metadata }) => ({ metadata }));
  expect(names(list)).toEqual(values.map((_, at) => String(at)));
  expect(Math.max(...bytesRead)).toBeLessThanOrEqual(5 * MIB);
  expect(requests.at(-1).query.limit).toBe('500');
  // Each large object has a page of its own.
  expect(requests.length).toBeLessThan(40 + 20);
});

test('one object that is larger than a page is read', async () => {
  const { client } = serverOf([LARGE.repeat(17), 'small']);
  expect(names(await client.list(ConfigMap))).toEqual(['0', '1']);
});

test("a list from the server's cache is paged too", async () => {
  const { client, requests } = serverOf(Array(600).fill('small'));
  expect((await client.list(ConfigMap, { cached: true })).items).toHaveLength(600);
  expect(requests.map(({ query }) => query)).toEqual([
    { limit: '500', resourceVersion: '1', resourceVersionMatch: 'NotOlderThan' },
    { limit: '500', continue: '500' },
  ]);
});

test('after an expired token the list goes on, and the watch takes no object back', async () => {
  const replies = {
    first: page([stored('a', 5)], '7', 'old'),
    old: failure(410, { metadata: { continue: 'renewed' } }),
    renewed: page([stored('b', 90)], '99'),
  };
  const { client } = scriptedServer(({ query }) => replies[query.continue ?? 'first']);
  const list = await client.list(ConfigMap);
  expect([names(list), list.resourceVersion]).toEqual([['a', 'b'], '7']);

  const store = new Store(ConfigMap, {}, () => undefined);
  store.replace(list.items, list.resourceVersion);
  for (const object of [stored('a', 8), stored('b', 9)]) store.apply({ type: 'MODIFIED', object });
  expect([...store.objects.values()].map(({ metadata }) => metadata.resourceVersion)).toEqual([
    '8',
    '90',
  ]);
});

test('a server that expires every token is not asked for ever', async () => {
  const { client, requests } = scriptedServer(({ query }) =>
    query.continue ? failure(410, { metadata: { continue: 'renewed' } }) : page([], '7', 'old'),
  );
  await expect(client.list(ConfigMap)).rejects.toMatchObject({ code: 410 });
  expect(requests).toHaveLength(3);
});

test.each([
  ['goes on while it arrives', 9000, Object],
  ['fails once it is silent', 11_000, NoAnswer],
])('a page on a slow link %s', async (_name, gapMs, outcomeType) => {
  const stream = new PassThrough({ encoding: 'utf8' });
  const { client, clock } = scriptedServer(() => ({ stream }), { timeoutMs: 10_000 });
  const outcome = client.list(ConfigMap).catch((error) => error);
  for (const chunk of ['{"items":[],', '"metadata":', '{}}']) {
    await clock.advance(gapMs);
    stream.write(chunk);
    await clock.advance();
  }
  stream.end();
  expect((await outcome).constructor).toBe(outcomeType);
});

test('a list is asked for in gzip, and one that is cut short is an error', async () => {
  const whole = gzipSync(JSON.stringify(page([stored('é', 5)], '7').json));
  let body = whole;
  const server = createServer((request, response) => {
    if (request.headers['accept-encoding'] !== 'gzip') response.writeHead(406).end();
    else response.writeHead(200, { 'content-encoding': 'gzip' }).end(body);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const folder = mkdtempSync(join(tmpdir(), 'headway-gzip-'));
  const kubeconfig = join(folder, 'config');
  const cluster = {
    server: `http://127.0.0.1:${server.address().port}`,
  };
  writeFileSync(
    kubeconfig,
    JSON.stringify({
      'current-context': 'a',
      contexts: [{ name: 'a', context: { cluster: 'a', user: 'a' } }],
      clusters: [{ name: 'a', cluster }],
      users: [{ name: 'a', user: {} }],
    }),
  );
  const client = await clientFor({ kubeconfig });
  try {
    expect(names(await client.list(ConfigMap))).toEqual(['é']);
    body = whole.subarray(0, 30);
    await expect(client.list(ConfigMap)).rejects.toBeInstanceOf(NoAnswer);
  } finally {
    client.close();
    server.close();
    rmSync(folder, { recursive: true });
  }
});
