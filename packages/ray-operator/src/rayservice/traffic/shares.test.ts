import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { nextStep } from './shares.js';

const START = { from: { capacity: 100, traffic: 100 }, to: { capacity: 0, traffic: 0 } };
const END = { from: START.to, to: START.from };
const movedAt = '2030-01-01T00:00:00Z';

function step(move, options, { isDue = true, ...state } = {}) {
  const timer = { reached: () => isDue };
  return nextStep(
    move,
    {
      options: { intervalSeconds: 1, ...options },
      movedAt,
      isReady: true,
      hasShrunk: true,
      ...state,
    },
    timer,
  );
}
const moveOf = ([fromCapacity, toCapacity, traffic]) => ({
  from: { capacity: fromCapacity, traffic: 100 - traffic },
  to: { capacity: toCapacity, traffic },
});

test('an upgrade ends, within its surge and its step, and so does a rollback from any point of it', () => {
  const percent = fc.integer({ min: 1, max: 100 });
  const property = fc.property(percent, percent, fc.nat(60), (a, b, turnAt) => {
    const options = { stepSizePercent: Math.min(a, b), maxSurgePercent: Math.max(a, b) };
    let move = START;
    const faults = [];
    for (let steps = 0; steps < 400; steps++) {
      if (steps === turnAt) move = { from: move.to, to: move.from };
      const last = move;
      move = step(last, options);
      const { from, to } = move;
      const holds =
        from.traffic + to.traffic === 100 &&
        from.capacity + to.capacity <= 100 + options.maxSurgePercent &&
        to.traffic - last.to.traffic <= options.stepSizePercent &&
        [from, to].every(
          ({ capacity, traffic }) => traffic >= 0 && traffic <= capacity && capacity <= 100,
        );
      if (!holds) faults.push(move);
    }
    expect([faults, move]).toEqual([[], END]);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test.each([
  ['traffic waits for readiness', [100, 50, 0], { isReady: false }],
  ['traffic waits for the interval', [100, 50, 10], { isDue: false }],
  ['a surge waits until the other cluster has shrunk', [50, 50, 50], { hasShrunk: false }],
  [
    'the last replicas stay for one interval after the last request',
    [50, 100, 100],
    { isDue: false },
  ],
])('%s', (_, shares, state) => {
  const options = { stepSizePercent: 10, maxSurgePercent: 50 };
  expect(step(moveOf(shares), options, state)).toEqual(moveOf(shares));
  expect(step(moveOf(shares), options)).not.toEqual(moveOf(shares));
});
