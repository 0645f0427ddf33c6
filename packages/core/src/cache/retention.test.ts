import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { ConfigMap } from '../objects/built-in-kinds.js';
import { stored } from '../transport/scripted-server.fixture.js';
import { ByteBudget } from './byte-budget.js';
import { LargeObjects } from './large-objects.js';
import { isPlaceholder, placeholderFor } from './placeholder.js';
import { MAX_RECENT, MAX_RECENT_IN_NAMESPACE, RecentObjects } from './recent-objects.js';
import { Store } from './store.js';

const LIMITS = { namespace: 350_000, total: 550_000 };
let version = 0;

function setUp(retention) {
  const store = new Store(ConfigMap, {}, () => undefined, { retention });
  const put = (object) => store.apply({ type: 'ADDED', object });
  const list = (objects) => {
    const { trim, release } = store.beginList();
    const items = objects.map(trim);
    release();
    store.replace(items, String(++version));
  };
  const wholeIn = (namespace) =>
    [...store.objects.values()].filter(
      (object) => object.metadata.namespace === namespace && !isPlaceholder(object),
    );
  return { store, put, list, wholeIn };
}

/** Each different text takes 100 kB. */
const large = (namespace, name, seed = name) => ({
  ...stored(name, ++version, { namespace }),
  data: { text: seed.padEnd(50_000, '.') },
});
const small = (namespace, count) =>
  Array.from({ length: count }, (_, index) => stored(`n${index}`, ++version, { namespace }));

test.each(['watch', 'list'])('by %s, one namespace cannot take the room of another', (way) => {
  const { put, list, wholeIn } = setUp(new LargeObjects(new ByteBudget(LIMITS)));
  const objects = [...'abcdef'].map((name) => large('noisy', name));
  objects.push(large('quiet', 'g'), ...small('noisy', 1));
  if (way === 'list') list(objects);
  else objects.forEach(put);
  expect(wholeIn('noisy').map(({ metadata }) => metadata.name)).toEqual(['a', 'b', 'c', 'n0']);
  expect(wholeIn('quiet')).toHaveLength(1);
});

test('siblings pay once for what they share', () => {
  const { put, wholeIn } = setUp(new LargeObjects(new ByteBudget(LIMITS)));
  for (let index = 0; index < 50; index++) put(large('job', `pod-${index}`, 'same'));
  expect(wholeIn('job')).toHaveLength(50);
});

test('whatever is written and deleted, the limits hold, and all room comes back', () => {
  const letter = fc.constantFrom(...'abcdef');
  const step = fc.tuple(fc.constantFrom('x', 'y'), letter, fc.option(letter));
  const property = fc.property(fc.array(step, { maxLength: 40, size: 'max' }), (steps) => {
    const retention = new LargeObjects(new ByteBudget(LIMITS));
    const { store, put, list, wholeIn } = setUp(retention);
    const textsIn = (namespace) => new Set(wholeIn(namespace).map(({ data }) => data)).size;
    for (const [namespace, name, seed] of steps) {
      if (seed) put(large(namespace, name, seed));
      else store.apply({ type: 'DELETED', object: large(namespace, name) });
      expect(Math.max(textsIn('x'), textsIn('y'))).toBeLessThanOrEqual(3);
      expect(textsIn('x') + textsIn('y')).toBeLessThanOrEqual(5);
      expect(retention.placeholders).toBe([...store.objects.values()].filter(isPlaceholder).length);
    }
    list([]);
    for (const name of 'abc') put(large('x', name));
    expect(wholeIn('x')).toHaveLength(3);
  });
  fc.assert(property, { seed: 1, numRuns: 40 });
});

test('a placeholder is small whatever its metadata, and keeps our annotations', () => {
  const many = Object.fromEntries(Array.from({ length: 9000 }, (_, index) => [`k${index}`, 'v']));
  const placeholder = placeholderFor(
    stored('a', 1, {
      labels: many,
      annotations: { ...many, 'waiting.headway.dev/for': 'CacheFull' },
      finalizers: Object.keys(many),
      ownerReferences: [{ controller: true, name: 'a'.repeat(100_000) }],
    }),
  );
  expect(JSON.stringify(placeholder).length).toBeLessThan(20_000);
  expect(placeholder.metadata.annotations['waiting.headway.dev/for']).toBe('CacheFull');
});

test('of a hint, a namespace keeps its latest objects', () => {
  const { store, put, list, wholeIn } = setUp(new RecentObjects());
  list([...small('noisy', MAX_RECENT_IN_NAMESPACE + 10), ...small('quiet', 2)]);
  put(stored('latest', ++version, { namespace: 'noisy' }));
  expect(wholeIn('noisy')).toHaveLength(MAX_RECENT_IN_NAMESPACE);
  expect(['noisy/n0', 'noisy/latest'].map((key) => store.objects.has(key))).toEqual([false, true]);
  expect(wholeIn('quiet')).toHaveLength(2);
});

test('when all namespaces together have too many, the fullest makes room', () => {
  const { store, put, wholeIn } = setUp(new RecentObjects());
  small('quiet', 2).forEach(put);
  for (const namespace of 'abcd') small(namespace, MAX_RECENT_IN_NAMESPACE).forEach(put);
  expect(store.objects.size).toBe(MAX_RECENT);
  expect(wholeIn('quiet')).toHaveLength(2);
});

test('lists that are on their way together share the room, and a failed one gives it back', () => {
  const budget = new ByteBudget(LIMITS);
  const [first, second] = [0, 1].map(() => setUp(new LargeObjects(budget)).store.beginList());
  const wholeOf = (listing, names) =>
    [...names]
      .map((name) => large('noisy', name))
      .map(listing.trim)
      .filter((item) => !isPlaceholder(item));
  expect(wholeOf(first, 'ab')).toHaveLength(2);
  expect(wholeOf(second, 'cde')).toHaveLength(1);
  first.release();
  second.release();
  expect(wholeOf(second, 'cde')).toHaveLength(3);
});
