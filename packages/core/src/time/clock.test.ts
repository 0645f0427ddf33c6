import { afterEach, expect, jest, test } from '@jest/globals';
import { backoffDelay } from './backoff.js';
import { at, systemClock } from './clock.js';
import { Timeout, withDeadline } from './deadline.js';
import { VirtualClock } from './virtual-clock.fixture.js';

const DAY = 86_400_000;

afterEach(() => jest.useRealTimers());

test('a timer longer than Node allows fires on time, not at once', () => {
  jest.useFakeTimers();
  const fired = jest.fn();
  systemClock.after(60 * DAY, fired);
  jest.advanceTimersByTime(60 * DAY - 1);
  expect(fired).not.toHaveBeenCalled();
  jest.advanceTimersByTime(1);
  expect(fired).toHaveBeenCalledTimes(1);
});

test('a wall-clock timer does not fire early when the clock is set back', async () => {
  const clock = new VirtualClock();
  const fired = jest.fn();
  at(clock, clock.now() + 5000, fired);
  clock.wallOffset -= 60_000;
  await clock.advance(64_999);
  expect(fired).not.toHaveBeenCalled();
  await clock.advance(1);
  expect(fired).toHaveBeenCalledTimes(1);
});

test('a wall-clock timer notices that the clock jumped past it', async () => {
  const clock = new VirtualClock();
  const fired = jest.fn();
  at(clock, clock.now() + DAY, fired);
  clock.wallOffset += DAY;
  await clock.advance(30_000);
  expect(fired).toHaveBeenCalledTimes(1);
});

test('a deadline ends work that ignores its signal, and leaves no timer', async () => {
  const clock = new VirtualClock();
  const outcome = withDeadline(clock, 1000, undefined, () => new Promise(() => undefined)).catch(
    (e) => e,
  );
  await clock.advance(1000);
  expect(await outcome).toBeInstanceOf(Timeout);
  await withDeadline(clock, 1000, undefined, async () => 1);
  expect(clock.timers.size).toBe(0);
});

test.each([
  [1, 50],
  [2, 100],
  [11, 51_200],
  [12, 60_000],
  [5000, 60_000],
])('failure %i is retried after %i ms', (failures, ms) => {
  expect(backoffDelay(failures)).toBe(ms);
});
