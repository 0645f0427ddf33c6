import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { Job, Pod } from '@headway-k8s/core';
import { NoAnswer } from '@headway-k8s/core/internal';
import { mergeUnseen, unseenIn, Watcher } from './reader.js';

beforeEach(() => {
  jest.useFakeTimers();
});
afterEach(() => {
  jest.useRealTimers();
});

test('kinds that are unseen for one reason are named together', () => {
  expect(
    mergeUnseen([
      'a.io in team: forbidden',
      'b: forbidden',
      'c in team: forbidden',
      'd.io: forbidden',
    ]),
  ).toEqual(['a.io, c in team: forbidden', 'b, d.io: forbidden']);
});

test('in an outage a watcher keeps what it had, and says so once for all kinds', async () => {
  const lost = 'cannot reach the API server at https://here: refused';
  const client = {
    list: async () => ({
      items: [{ metadata: { name: 'a', resourceVersion: '1' } }],
      resourceVersion: '1',
    }),
    watch() {
      throw new NoAnswer(lost);
    },
  };
  const watcher = new Watcher({ client });
  const listBoth = () => Promise.all([watcher.list(Job), watcher.list(Pod)]);
  const first = listBoth();
  await jest.advanceTimersByTimeAsync(1000);
  expect(unseenIn(await first)).toEqual([]);

  await jest.advanceTimersByTimeAsync(30_000);
  const listings = await listBoth();
  expect(unseenIn(listings)).toEqual([`the cluster: ${lost}`]);
  expect(listings.map(({ found }) => found.length)).toEqual([1, 1]);
  await watcher.stop();
});
