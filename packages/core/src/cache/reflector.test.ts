import { expect, test } from '@jest/globals';
import { ConfigMap } from '../objects/built-in-kinds.js';
import {
  failure,
  openWatch,
  scriptedServer,
  stored,
} from '../transport/scripted-server.fixture.js';
import { watchKind } from './watch-kind.js';

const page = (items, resourceVersion, more = {}) => ({
  json: { items, metadata: { resourceVersion, ...more } },
});

async function setUp({
  list = () => page([stored('a', 5)], '7'),
  watch = openWatch,
  crds = () => page([], '1'),
} = {}) {
  const watches = [];
  const server = scriptedServer((request) => {
    if (request.path.includes('customresource')) return crds(request);
    if (!request.query.watch) return list(request);
    watches.push(watch(watches.length));
    return watches.at(-1);
  });
  const cache = watchKind(server.client, ConfigMap, { clock: server.clock });
  await server.clock.advance();
  const trace = () =>
    server.requests.map(({ query }) => (query.watch ? `watch ${query.resourceVersion}` : 'list'));
  return {
    ...server,
    cache,
    watches,
    trace,
    names: () => cache.list().map(({ metadata }) => metadata.name),
  };
}

test('lists in pages of 500, and shows nothing until the last', async () => {
  let finish;
  const list = ({ query }) =>
    query.continue
      ? new Promise((resolve) => (finish = resolve))
      : page([stored('a', 5)], '7', { continue: 'next' });
  const { clock, cache, names, requests, trace } = await setUp({ list });
  expect([cache.availability.state, names()]).toEqual(['syncing', []]);
  finish(page([stored('b', 6)], '7'));
  await clock.advance();
  expect([cache.availability.state, names()]).toEqual(['ready', ['a', 'b']]);
  expect(requests.slice(0, 2).map(({ query }) => query)).toEqual([
    { limit: '500' },
    { limit: '500', continue: 'next' },
  ]);
  expect(trace()[2]).toBe('watch 7');
});

test('resumes from the last event or bookmark, and asks the server to end each watch', async () => {
  const { clock, watches, trace, requests, names } = await setUp();
  watches[0].emit('ADDED', stored('b', 8));
  watches[0].stream.end();
  await clock.advance();
  watches[1].emit('BOOKMARK', { metadata: { resourceVersion: '20' } });
  watches[1].stream.end();
  await clock.advance();
  expect([trace(), names()]).toEqual([
    ['list', 'watch 7', 'watch 8', 'watch 20'],
    ['a', 'b'],
  ]);
  expect(requests[1].query.allowWatchBookmarks).toBe('true');
  expect(Number(requests[1].query.timeoutSeconds)).toBeGreaterThanOrEqual(300);
  expect(Number(requests[1].query.timeoutSeconds)).toBeLessThan(600);
});

test('an event split across chunks is read whole', async () => {
  const { clock, watches, names } = await setUp();
  const line = `${JSON.stringify({ type: 'ADDED', object: stored('b', 8) })}\n`;
  for (const chunk of [line.slice(0, 9), line.slice(9, 40), line.slice(40)]) {
    watches[0].stream.write(chunk);
    await clock.advance();
  }
  expect(names()).toEqual(['a', 'b']);
});

function errorEvent(code) {
  const watch = openWatch();
  watch.emit('ERROR', failure(code).json);
  return watch;
}

test.each([
  ['410 as a status', () => failure(410)],
  ['410 as an event', () => errorEvent(410)],
  ['a version that the server has not reached', () => errorEvent(504)],
])('lists again after %s, and drops what went missing', async (_name, expired) => {
  const lists = [page([stored('a', 5)], '7'), page([stored('b', 30)], '31')];
  const { clock, trace, names } = await setUp({
    list: () => lists.shift(),
    watch: (index) => (index ? openWatch() : expired()),
  });
  await clock.advance(1000);
  expect([trace(), names()]).toEqual([['list', 'watch 7', 'list', 'watch 31'], ['b']]);
});

test('a silent connection is replaced, with no relist and no alarm', async () => {
  const { clock, trace, cache, watches } = await setUp();
  await clock.advance(74_000);
  watches[0].emit('BOOKMARK', { metadata: { resourceVersion: '9' } });
  await clock.advance(74_000);
  expect(trace()).toEqual(['list', 'watch 7']);
  await clock.advance(2000);
  expect([trace(), cache.availability.state]).toEqual([['list', 'watch 7', 'watch 9'], 'ready']);
});

const closedAtOnce = () => ({ stream: openWatch().stream.end() });
const garbled = () => ({ stream: openWatch().stream.end('{"type":\n') });

test.each([
  ['closes at once', closedAtOnce, 'failing'],
  ['sends half an event', garbled, 'failing'],
  ['answers 500', () => failure(500), 'failing'],
  ['sends an error event', () => errorEvent(500), 'failing'],
  ['answers 403', () => failure(403), 'forbidden'],
])(
  'a watch that %s is retried for ever without spinning, and shows after a grace',
  async (_name, broken, state) => {
    let healed = false;
    const { clock, requests, cache, names } = await setUp({
      watch: () => (healed ? openWatch() : broken()),
    });
    await clock.advance(5000);
    expect(cache.availability.state).toBe('ready');
    await clock.advance(295_000);
    expect([cache.availability.state, names()]).toEqual([state, ['a']]);
    expect(requests.length).toBeGreaterThan(30);
    expect(requests.length).toBeLessThan(75);
    healed = true;
    await clock.advance(11_000);
    expect(cache.availability.state).toBe('ready');
  },
);

test('a forbidden list is not an empty one', async () => {
  const { cache } = await setUp({ list: () => failure(403, { message: 'no access' }) });
  expect(cache.availability).toEqual({
    state: 'forbidden',
    message: 'cannot watch configmaps: no access',
    cause: expect.objectContaining({ code: 403 }),
  });
});

test('a missing kind costs only watches until its CRD comes', async () => {
  let installed = false;
  const crdWatches = [];
  const { clock, cache, trace } = await setUp({
    list: () => (installed ? page([], '30') : failure(404)),
    crds: ({ query }) => {
      if (!query.watch) return page([], '1');
      crdWatches.push(openWatch());
      return crdWatches.at(-1);
    },
  });
  crdWatches[0].emit('BOOKMARK', { metadata: { resourceVersion: '20' } });
  crdWatches[0].stream.end();
  await clock.advance(76_000);
  expect(trace()).toEqual(['list', 'list', 'watch 1', 'watch 20', 'watch 20']);
  installed = true;
  crdWatches[2].emit('ADDED', stored('configmaps', 21));
  await clock.advance();
  expect(cache.availability.state).toBe('ready');
});

test('without the right to watch CRDs, a missing kind is asked for again now and then', async () => {
  let installed = false;
  const { clock, cache } = await setUp({
    list: () => (installed ? page([], '3') : failure(404)),
    crds: () => failure(403),
  });
  expect(cache.availability).toMatchObject({ state: 'notInstalled', reason: 'CRDNotInstalled' });
  installed = true;
  await clock.advance(10_000);
  expect(cache.availability.state).toBe('ready');
});

test('stopping ends the watch and leaves no timer', async () => {
  const { clock, cache, watches } = await setUp();
  await cache.stop();
  expect([watches[0].stream.destroyed, clock.timers.size]).toEqual([true, 0]);
});
