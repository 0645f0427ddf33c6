import { expect, test } from '@jest/globals';
import { settled } from '../decision/outcome.js';
import { create, patch, remove } from '../decision/plan.js';
import { ConfigMap, Namespace } from '../objects/built-in-kinds.js';
import { planOf } from './decide.js';

const objectIn = (namespace) => ({ metadata: { name: 'a', namespace } });
const plan = (namespace, write) =>
  planOf(ConfigMap, objectIn(namespace), { outcome: settled, writes: [write] }, () => false).writes;

test.each([
  ['create', create(ConfigMap, objectIn('other'))],
  ['update', patch(ConfigMap, objectIn('other'), (draft) => (draft.data = { a: 'b' }))],
  ['delete', remove(ConfigMap, objectIn('other'))],
])('only an object of that namespace, or of none, may %s an object in it', (verb, write) => {
  expect(() => plan('team', write)).toThrow(`namespace team may not ${verb} ConfigMap other/a`);
  expect(plan('other', write)).toEqual([write]);
  expect(plan(undefined, write)).toEqual([write]);
});

test('an object in a namespace may write one that has none', () => {
  expect(plan('team', create(Namespace, objectIn(undefined)))).toHaveLength(1);
});
