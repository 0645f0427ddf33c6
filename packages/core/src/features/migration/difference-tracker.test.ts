import { expect, test } from '@jest/globals';
import { firstTimes, DifferenceTracker } from './difference-tracker.js';

/** A pass each 5 s. Each word is a topic's letter and its state, and `-` is no difference. */
test.each([
  ['lag that ends', 'a1 a1 - a1 a1 -', []],
  ['lag behind an operator that keeps moving', 'a1 a1 a2 a2 a3 a3', []],
  ['a difference that lasts', 'a1 a1 a1 a1 a1', [10]],
  ['one that changes, ends and comes back', 'a1 a1 a1 a2 a2 a2 - a1 a1 a1', [10]],
  ['another one later', 'a1 a1 a1 b1 b1 b1', [10, 25]],
])('%s (%s) is told at %j', (_, passes, expected) => {
  const tracker = new DifferenceTracker(10);
  const isNew = firstTimes();
  const told = passes.split(' ').flatMap(([topic, state], index) => {
    const differences = state ? [{ topic, state, action: '' }] : [];
    return tracker
      .enter(differences, index * 5)
      .filter((one) => isNew(one.topic))
      .map(() => index * 5);
  });
  expect(told).toEqual(expected);
});

test('a difference stands from when it is due until it ends', () => {
  const tracker = new DifferenceTracker(10);
  const after = (states, now) => {
    tracker.enter(
      states.map((state) => ({ topic: 'a', state, action: '' })),
      now,
    );
    return [tracker.standing, tracker.dueAt];
  };
  expect(after(['1'], 3)).toEqual([0, 13]);
  expect(after(['1'], 13)).toEqual([1, Infinity]);
  expect(after(['2'], 14)).toEqual([1, Infinity]);
  expect(after([], 15)).toEqual([0, Infinity]);
});
