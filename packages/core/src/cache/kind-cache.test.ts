import { afterEach, expect, test } from '@jest/globals';
import { ConfigMap } from '../objects/built-in-kinds.js';
import { openWatch, scriptedServer, stored } from '../transport/scripted-server.fixture.js';
import { ByteBudget } from './byte-budget.js';
import { KindCache } from './kind-cache.js';
import { Topics } from './topics.js';

/** Each takes 100 kB, and there is room for one. */
const large = (name, version) => ({
  ...stored(name, version),
  data: { text: name.padEnd(50_000, '.') },
});
const LIMITS = { namespace: 150_000, total: 150_000 };
const page = (items, more = {}) => ({
  json: { items, metadata: { resourceVersion: '7', ...more } },
});

let cache;
afterEach(() => cache.stop());

async function setUp(list) {
  const watches = [];
  const { clock, environment } = scriptedServer((request) =>
    request.query.watch ? watches[watches.push(openWatch()) - 1] : list(request),
  );
  const shared = { topics: new Topics(), budget: new ByteBudget(LIMITS) };
  cache = new KindCache(ConfigMap, {}, {}, shared, environment);
  await cache.start();
  await clock.advance();
  return { clock, watches };
}

test.each([
  ['listed again', () => cache.start()],
  ['read live', () => cache.store.restore(large('b', 6))],
])('a placeholder that was %s leaves every list when its object is deleted', async (_, repeat) => {
  const { clock, watches } = await setUp(() => page([large('a', 5), large('b', 6)]));
  const names = () => cache.list({}).value.map(({ metadata }) => metadata.name);
  expect([names(), cache.placeholders]).toEqual([['a', 'b'], 1]);
  await repeat();
  await clock.advance();
  watches.at(-1).emit('DELETED', large('b', 8));
  await clock.advance();
  expect([names(), cache.placeholders]).toEqual([['a'], 0]);
});

test.each([
  ['before', [], [large('a', 5), large('b', 6)]],
  ['after', [large('a', 5), large('b', 6)], []],
])('keepAll in a list, %s the room runs out, leaves no placeholder', async (_, first, second) => {
  let finish;
  const held = new Promise((resolve) => (finish = resolve));
  const { clock } = await setUp(({ query }) =>
    query.continue ? held.then(() => page(second)) : page(first, { continue: 'next' }),
  );
  cache.keepAll();
  finish();
  await clock.advance();
  expect([cache.availability.state, cache.placeholders]).toEqual(['ready', 0]);
  expect([...cache.store.objects.values()]).toEqual([large('a', 5), large('b', 6)]);
});
