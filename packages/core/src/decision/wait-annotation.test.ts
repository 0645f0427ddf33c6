import { expect, test } from '@jest/globals';
import { stored } from '../transport/scripted-server.fixture.js';
import { publishedWaits } from './wait-annotation.js';

const wait = { reason: 'R', message: 'm', since: '2030-01-01T00:00:00Z', uid: 'uid-a' };

test.each([
  ['its own wait', JSON.stringify(wait), [{ operator: 'x', ...wait }]],
  [
    'one with fields from a later release',
    JSON.stringify({ ...wait, more: 1 }),
    [{ operator: 'x', ...wait }],
  ],
  ['a copy from another object', JSON.stringify({ ...wait, uid: 'uid-b' }), []],
  ['a bad time', JSON.stringify({ ...wait, since: 'soon' }), []],
  ['text that is not JSON', '{', []],
  ['null', 'null', []],
])('reading %s', (_name, text, expected) => {
  expect(
    publishedWaits(stored('a', 1, { annotations: { 'waiting.headway.dev/x': text, other: text } })),
  ).toEqual(expected);
});
