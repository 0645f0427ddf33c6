import { expect, test } from '@jest/globals';
import { ConfigMap } from '../objects/built-in-kinds.js';
import { viewOf } from '../offline/view-of.js';
import { stored } from '../transport/scripted-server.fixture.js';
import { deleteAfterTtl } from './deadlines.js';

const finishedAt = '2030-01-01T00:00:00Z';
const END = Date.parse(finishedAt);

test.each([
  ['not finished', { finishedAt: undefined, seconds: 0 }, END, [], 0],
  ['no TTL', { finishedAt, seconds: undefined }, END, [], 0],
  ['a TTL of zero', { finishedAt, seconds: 0 }, END, [], 1],
  ['a millisecond early', { finishedAt, seconds: 5 }, END + 4999, [END + 5000], 0],
  ['on time', { finishedAt, seconds: 5 }, END + 5000, [], 1],
  ['finished by a clock that is ahead', { finishedAt, seconds: 0 }, END - 60_000, [END], 0],
])('TTL: %s', (_name, ttl, now, timers, deletes) => {
  const view = viewOf([], { now });
  const writes = deleteAfterTtl(view, ConfigMap, stored('a', 1), ttl);
  expect([...view.timers]).toEqual(timers);
  expect(writes).toEqual(
    Array(deletes).fill(expect.objectContaining({ verb: 'delete', ifUnchanged: true })),
  );
});
