import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { cutNesting } from '../objects/nesting.js';
import { intern } from './intern.js';

const kept = (text, model = undefined) => intern(JSON.parse(text), model);
const isFrozenThrough = (value) =>
  (Array.isArray(value) || Object.isFrozen(value)) &&
  (typeof value !== 'object' || Object.values(value ?? {}).every(isFrozenThrough));

/** So few keys and values that two documents often agree in part. */
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom('null', '0', '"0"', 'false'),
    fc.array(tie('json'), { maxLength: 2 }).map((items) => `[${items.join()}]`),
    fc
      .uniqueArray(fc.tuple(fc.constantFrom('a', 'b', '0', 'length', '__proto__'), tie('json')), {
        maxLength: 2,
        selector: ([key]) => key,
      })
      .map((fields) => `{${fields.map(([key, value]) => `"${key}":${value}`).join()}}`),
  ),
}));

test('whatever the model, the result is the same JSON in the same order, with frozen maps', () => {
  fc.assert(
    fc.property(json, json, (earlier, text) => {
      const result = kept(text, kept(earlier));
      expect(JSON.stringify(result)).toBe(JSON.stringify(JSON.parse(text)));
      expect(isFrozenThrough(result)).toBe(true);
      expect(kept(text, result)).toBe(result);
    }),
    { seed: 1, numRuns: 3000 },
  );
});

test.each([
  ['another order of keys', '{"a":1,"b":2}', '{"b":2,"a":1}'],
  ['a key less', '{"a":1,"b":2}', '{"a":1}'],
  ['an item less', '[1,2]', '[1]'],
  ['a list for a map', '{}', '[]'],
  ['a key that every object inherits', '{"a":1}', '{"__proto__":{}}'],
])('%s is not mistaken for the model', (_name, earlier, text) => {
  const result = kept(text, kept(earlier));
  expect(JSON.stringify(result)).toBe(text);
  expect(isFrozenThrough(result)).toBe(true);
});

test('equal parts are shared inside parts that differ', () => {
  const model = kept('{"env":[{"name":"PORT"},{"rank":1}],"limits":{"cpu":1}}');
  const result = kept(
    '{"hostname":"b","env":[{"name":"PORT"},{"rank":2}],"limits":{"cpu":1}}',
    model,
  );
  expect(result.env[0]).toBe(model.env[0]);
  expect(result.limits).toBe(model.limits);
});

test.each([99, 100, 101, 10_000])('%i levels are cut as a webhook cuts them', (levels) => {
  const text = `${'{"a":'.repeat(levels)}1${'}'.repeat(levels)}`;
  const expected = JSON.parse(text);
  cutNesting(expected);
  expect(JSON.stringify(kept(text))).toBe(JSON.stringify(expected));
});
