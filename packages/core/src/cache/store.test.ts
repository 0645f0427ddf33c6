import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { ConfigMap } from '../objects/built-in-kinds.js';
import { metadataOf } from '../objects/kind.js';
import { hasLabel } from '../objects/selectors.js';
import { stored } from '../transport/scripted-server.fixture.js';
import { isNewer, Store } from './store.js';

function setUp(selection = {}, kind = ConfigMap) {
  const changes = [];
  const store = new Store(kind, selection, (change) => changes.push(change));
  store.replace([], '1');
  return {
    store,
    changes,
    versionOf: (name) => store.objects.get(`default/${name}`)?.metadata.resourceVersion,
  };
}

test.each([
  ['10', '9', true],
  ['9', '10', false],
  ['7', '7', false],
  ['9007199254740993', '9007199254740992', true],
  ['100000000000000000000001', '100000000000000000000000', true],
])('version %s is newer than %s: %s', (version, than, expected) => {
  expect(isNewer(version, than)).toBe(expected);
});

test('a reply shows at once, and the lagging watch does not take it back', () => {
  const { store, changes, versionOf } = setUp();
  store.learn(stored('a', 5));
  store.apply({ type: 'ADDED', object: stored('a', 3) });
  store.apply({ type: 'MODIFIED', object: stored('a', 5) });
  expect([versionOf('a'), changes.length]).toEqual(['5', 1]);
});

test('a slow reply does not bring back an object that the watch saw deleted', () => {
  const { store } = setUp();
  store.apply({ type: 'ADDED', object: stored('a', 3) });
  store.apply({ type: 'DELETED', object: stored('a', 4) });
  store.learn(stored('a', 3));
  expect(store.objects.size).toBe(0);
});

test('a list that started before a write does not undo it', () => {
  const { store, versionOf } = setUp();
  store.apply({ type: 'ADDED', object: stored('gone', 2) });
  store.beginList();
  store.learn(stored('new', 9));
  store.learnGone(stored('gone', 2));
  store.replace([stored('gone', 2)], '5');
  expect([versionOf('new'), versionOf('gone')]).toEqual(['9', undefined]);
});

test('a relist reports what went missing, and a new UID under an old name', () => {
  const { store, changes } = setUp();
  store.replace([stored('same', 2), stored('lost', 3), stored('reborn', 4)], '4');
  changes.length = 0;
  store.replace([stored('same', 2), stored('reborn', 8, { uid: 'other' })], '9');
  expect(changes.map(({ before, after }) => [before.metadata.uid, after?.metadata.uid])).toEqual([
    ['uid-lost', undefined],
    ['uid-reborn', 'other'],
  ]);
});

test('replies outside the selection are not kept, as the watch would never remove them', () => {
  const { store } = setUp({ namespace: 'default', labels: hasLabel('ours') });
  store.learn(stored('unlabelled', 2));
  store.learn(stored('elsewhere', 3, { namespace: 'other', labels: { ours: '' } }));
  store.learn(stored('relabelled', 4, { labels: { ours: '' } }));
  expect([...store.objects.keys()]).toEqual(['default/relabelled']);
  store.learn(stored('relabelled', 5));
  expect(store.objects.size).toBe(0);
});

test("a cached object's maps are frozen at every depth, and it has no managed fields", () => {
  const { store } = setUp();
  store.learn({ ...stored('a', 2, { managedFields: [{}] }), list: [{ deep: 1 }] });
  const object = store.objects.get('default/a');
  expect(object.metadata).not.toHaveProperty('managedFields');
  expect(() => (object.list[0].deep = 2)).toThrow(/read only/);
});

test('a metadata cache keeps nothing else of a whole reply', () => {
  const { store } = setUp({}, metadataOf(ConfigMap));
  store.learn({ ...stored('a', 2), data: { large: 'x' } });
  expect(store.objects.get('default/a')).toEqual(stored('a', 2));
});

test('however replies and the watch interleave, own writes show and the end state is true', () => {
  const step = fc.record({
    does: fc.constantFrom('put', 'put', 'delete', 'watch', 'watch', 'reply', 'reply', 'relist'),
    name: fc.constantFrom('a', 'b'),
    ours: fc.boolean(),
    pick: fc.nat(),
  });
  const property = fc.property(fc.array(step, { maxLength: 60, size: 'max' }), (steps) => {
    const { store, versionOf } = setUp();
    const server = new Map();
    const events = [];
    const replies = [];
    const acknowledged = new Map();
    let version = 1;
    for (const { does, name, ours, pick } of steps) {
      const current = server.get(name);
      if (does === 'put') {
        const object = stored(name, ++version, { uid: current?.metadata.uid ?? `uid-${version}` });
        server.set(name, object);
        events.push({ type: 'MODIFIED', object });
        if (ours)
          replies.push(
            () => (
              store.learn(object),
              acknowledged.set(
                name,
                Math.max(acknowledged.get(name) ?? 0, Number(object.metadata.resourceVersion)),
              )
            ),
          );
      } else if (does === 'delete' && current) {
        server.delete(name);
        events.push({
          type: 'DELETED',
          object: stored(name, ++version, { uid: current.metadata.uid }),
        });
        if (ours) replies.push(() => store.learnGone(current));
      } else if (does === 'watch' && events.length > 0) {
        store.apply(events.shift());
      } else if (does === 'reply' && replies.length > 0) {
        replies.splice(pick % replies.length, 1)[0]();
      } else if (does === 'relist') {
        store.beginList();
        store.replace([...server.values()], String(version));
        events.length = 0;
      }
      for (const [key, least] of acknowledged) {
        const alive = server.get(key) && Number(server.get(key).metadata.uid.slice(4)) <= least;
        if (alive || versionOf(key)) expect(Number(versionOf(key))).toBeGreaterThanOrEqual(least);
      }
    }
    for (const event of events) store.apply(event);
    for (const deliver of replies) deliver();
    expect(['a', 'b'].map(versionOf)).toEqual(
      ['a', 'b'].map((name) => server.get(name)?.metadata.resourceVersion),
    );
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test('an object shares what it can with its last version, a sibling, or else the latest object', () => {
  const { store } = setUp();
  const put = (name, version, owner, image) => {
    const object = stored(name, version, { ownerReferences: [{ uid: owner }] });
    store.apply({ type: 'MODIFIED', object: { ...object, data: { image } } });
    return store.objects.get(`default/${name}`).data;
  };
  const red = put('a-0', 2, 'a', 'red');
  const blue = put('b-0', 3, 'b', 'blue');
  expect(put('c-0', 4, 'c', 'blue')).toBe(blue);
  expect(put('a-1', 5, 'a', 'red')).toBe(red);
  expect(put('a-2', 6, 'a', 'green')).toEqual({ image: 'green' });
  expect(put('a-0', 7, 'a', 'red')).toBe(red);
});

test('an object is kept only while it passes `keeps`', () => {
  const keeps = ({ metadata }) => metadata.labels !== undefined;
  const store = new Store(ConfigMap, {}, () => undefined, { keeps });
  const at = (resourceVersion, labels?) => ({
    metadata: { name: 'a', uid: 'a', resourceVersion, labels },
  });
  store.replace([at('1')], '1');
  expect(store.objects.size).toBe(0);
  store.apply({ type: 'MODIFIED', object: at('2', {}) });
  expect(store.objects.size).toBe(1);
  store.apply({ type: 'MODIFIED', object: at('3') });
  expect(store.objects.size).toBe(0);
});
