import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { setCondition, truncate } from './conditions.js';
import { mergePatch, sameJson } from './merge-patch.js';
import { isDns1035Label, isDnsSubdomain, isLabelKey } from './names.js';
import { matchesSelector, selectorText } from './selectors.js';

describe('mergePatch', () => {
  test.each([
    [{ a: 1, b: { c: 2 } }, { b: { c: 2 }, a: 1 }, undefined],
    [{ a: null }, { a: undefined }, undefined],
    [{ a: { keep: 1, b: 1 } }, { a: { keep: 1, b: 2 } }, { a: { b: 2 } }],
    [{ a: 1, b: 1 }, { a: 1 }, { b: null }],
    [{ a: [{ unknown: 1, b: 1 }] }, { a: [{ unknown: 1, b: 2 }] }, { a: [{ unknown: 1, b: 2 }] }],
    [{}, { constructor: 'x' }, { constructor: 'x' }],
    [{ constructor: 'x' }, {}, { constructor: null }],
  ])('from %j to %j is %j', (before, after, expected) => {
    expect(mergePatch(before, after)).toEqual(expected);
  });

  test('applied as RFC 7386 says, it gives the target', () => {
    const isObject = (value) =>
      typeof value === 'object' && value !== null && !Array.isArray(value);
    const apply = (target, patch) => {
      if (!isObject(patch)) return patch;
      const result = new Map(isObject(target) ? Object.entries(target) : []);
      for (const [key, value] of Object.entries(patch)) {
        if (value === null) result.delete(key);
        else result.set(key, apply(result.get(key), value));
      }
      return Object.fromEntries(result);
    };
    const { document } = fc.letrec((tie) => ({
      value: fc.oneof(
        { maxDepth: 3 },
        fc.nat(2),
        fc.array(tie('value'), { maxLength: 2 }),
        tie('document'),
      ),
      document: fc.dictionary(fc.constantFrom('a', 'b', 'c'), tie('value'), {
        noNullPrototype: true,
      }),
    }));
    const property = fc.property(document, document, (before, after) => {
      expect(apply(before, mergePatch(before, after) ?? {})).toEqual(after);
      expect(mergePatch(before, after) === undefined).toBe(sameJson(before, after));
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });
});

describe('setCondition', () => {
  const wanted = { type: 'Ready', status: 'True', reason: 'A', message: 'a' };
  const first = setCondition(undefined, wanted, 1500);

  test('moves the time only when the status flips', () => {
    expect(setCondition(first, { ...wanted, reason: 'B' }, 9000)).toEqual([
      { ...wanted, reason: 'B', lastTransitionTime: '1970-01-01T00:00:01Z' },
    ]);
    expect(setCondition(first, { ...wanted, status: 'False' }, 9000)[0].lastTransitionTime).toBe(
      '1970-01-01T00:00:09Z',
    );
  });

  test('cuts a message to what the API takes', () => {
    expect(setCondition([], { ...wanted, message: 'x'.repeat(40_000) }, 0)[0].message).toHaveLength(
      32_768,
    );
    expect(truncate('😀😀😀', 9)).toBe('😀...');
  });
});

test.each([
  [{}, true, ''],
  [{ matchLabels: { a: '1' } }, true, 'a=1'],
  [{ matchLabels: { a: '1', b: '' } }, false, 'a=1,b='],
  [{ matchExpressions: [{ key: 'a', operator: 'In', values: ['1', '2'] }] }, true, 'a in (1,2)'],
  [{ matchExpressions: [{ key: 'a', operator: 'NotIn', values: ['1'] }] }, false, 'a notin (1)'],
  [{ matchExpressions: [{ key: 'b', operator: 'NotIn', values: ['1'] }] }, true, 'b notin (1)'],
  [{ matchExpressions: [{ key: 'constructor', operator: 'Exists' }] }, false, 'constructor'],
  [{ matchExpressions: [{ key: 'b', operator: 'DoesNotExist' }] }, true, '!b'],
])('selector %j matches a=1: %s, and reads "%s"', (selector, matches, text) => {
  expect([matchesSelector(selector, { a: '1' }), selectorText(selector)]).toEqual([matches, text]);
});

test.each([
  ['a-1', true, true, true],
  ['1a', false, true, true],
  ['a.b', false, true, true],
  ['A_b', false, false, true],
  ['example.com/Name', false, false, true],
  ['a/b/c', false, false, false],
  ['a'.repeat(64), false, true, false],
  ['a\n', false, false, false],
  ['', false, false, false],
])('%j as a Service name, a subdomain and a label key: %s, %s, %s', (text, ...expected) => {
  expect([isDns1035Label(text), isDnsSubdomain(text), isLabelKey(text)]).toEqual(expected);
});
