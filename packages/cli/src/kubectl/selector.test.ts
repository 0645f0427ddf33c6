import { expect, test } from '@jest/globals';
import { matchesSelector } from '@headway-k8s/core';
import { parseSelector } from './selector.js';

test.each([
  ['team=vision', true],
  ['team==speech', false],
  ['team!=speech, example.com/size', true],
  ['team,!example.com/size', false],
  ['example.com/size in (s, m),team notin (speech)', true],
  ['owner=', false],
])('%s', (text, matches) => {
  const labels = { team: 'vision', 'example.com/size': 'm' };
  expect(matchesSelector(parseSelector(text), labels)).toBe(matches);
});

test.each(['', 'a,', '!a=b', 'a=b c', 'a in (b', 'a>1', 'a=$(b)'])('"%s" is refused', (text) => {
  expect(() => parseSelector(text)).toThrow('It must be like');
});
