import { expect, test } from '@jest/globals';
import { configurationPatch, entriesToWrite } from './registration.js';

const entry = (name, more = {}) => ({ name, clientConfig: { url: `https://${name}` }, ...more });
const wanted = [entry('a'), entry('b')];
const registered = configurationPatch({ metadata: {} }, wanted, 'ca');
const namesWritten = (stored, entries, caBundle = 'ca') =>
  configurationPatch(stored, entries, caBundle)?.webhooks.map(({ name }) => name);

test.each([
  ['an empty one is filled', { metadata: {} }, wanted, ['a', 'b']],
  ['a current one is left', registered, wanted, undefined],
  [
    "another version's is replaced",
    registered,
    [entry('a'), entry('b', { timeoutSeconds: 3 })],
    ['a', 'b'],
  ],
  ['an emptied one is filled again', { ...registered, webhooks: undefined }, wanted, ['a', 'b']],
  ['with none to write, an empty one is left', { metadata: {} }, undefined, undefined],
])('%s', (_, stored, entries, names) => {
  expect(namesWritten(stored, entries)).toEqual(names);
});

test.each([
  ['leader', [entry('old')], wanted],
  ['standby', [entry('old')], undefined],
  ['standby', [], wanted],
  ['yielding', [], undefined],
  [undefined, [], undefined],
])('a replica in the role %s that finds %j writes %j', (role, webhooks, written) => {
  expect(entriesToWrite(wanted, { metadata: {}, webhooks }, role)).toBe(written);
});

test("someone's edit to an entry is not fought, and outlasts a new authority", () => {
  const webhooks = registered.webhooks.map((one) => ({ ...one, failurePolicy: 'Ignore' }));
  expect(namesWritten({ ...registered, webhooks }, wanted)).toBeUndefined();
  expect(configurationPatch({ ...registered, webhooks }, wanted, 'new').webhooks).toMatchObject(
    Array(2).fill({ failurePolicy: 'Ignore', clientConfig: { caBundle: 'new' } }),
  );
});
