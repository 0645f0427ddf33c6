import { expect, test } from '@jest/globals';
import { progressing } from '../decision/outcome.js';
import { Job } from '../objects/built-in-kinds.js';
import { VirtualClock } from '../time/virtual-clock.fixture.js';
import { runController } from './manager.fixture.js';
import { StatusDebouncer, WriteRate } from './status-debouncer.js';

/** How long after its object is first seen a write goes, asking again whenever it is told to. */
async function sentAfter(write, options = {}) {
  const { busyUntil = 0, writes = 25, waitDelayMs = 10_000, job, lastStatusAt = 0 } = options;
  const clock = new VirtualClock();
  const writeRate = new WriteRate(clock);
  const debouncer = new StatusDebouncer(
    { clock, writeRate, waitDelayMs },
    { counters: ['ready'], countersAreUrgent: job !== undefined },
  );
  await clock.advance(lastStatusAt);
  debouncer.statusWrittenAt = clock.monotonic();
  for (;;) {
    if (clock.elapsed < busyUntil) writeRate.add(writes);
    const delay = debouncer.delayOf(write, write.verb === 'patch');
    if (delay === 0) return clock.elapsed;
    await clock.advance(delay);
  }
}

const status = (stored, changes, announce = undefined) => ({
  verb: 'patch',
  target: { status: stored },
  patch: { status: changes },
  announce,
});
const EXPLANATION = { verb: 'applyStatus', onlyExplains: true };

test.each([
  ['a counter', status({ ready: 1 }, { ready: 2 }), 1000, 5000],
  ['a first zero', status(undefined, { restarts: 0 }), 1000, 5000],
  ['a return to zero', status({ restarts: 1 }, { restarts: 0 }), 0, 0],
  ['a counter with news', status({}, { ready: 2, phase: 'Running' }), 0, 0],
  ['a counter with an Event', status({}, { ready: 2 }, [{ reason: 'Ready' }]), 0, 0],
  ['an explanation', EXPLANATION, 0, 10_000],
  ['any other write', { verb: 'applyStatus' }, 0, 0],
])('%s, from an idle operator and from a busy one', async (_name, write, idle, busy) => {
  expect(await sentAfter(write)).toBe(idle);
  expect(await sentAfter(write, { busyUntil: Infinity })).toBe(busy);
});

test.each([
  ['when the operator is no longer busy', { busyUntil: 3000 }, 4000],
  ['at once under 25 writes a second', { busyUntil: Infinity, writes: 24 }, 0],
  ['when waits are due to show', { busyUntil: Infinity, waitDelayMs: 500 }, 500],
])('an explanation goes %s', async (_name, options, time) => {
  expect(await sentAfter(EXPLANATION, options)).toBe(time);
});

test.each([
  ['a new job', () => ({}), 1000, 5000],
  ['an older job', () => ({}), 60_000, 61_000],
  ['what is no job', undefined, 60_000, 65_000],
])('the counters of %s, from a busy operator', async (_name, job, lastStatusAt, time) => {
  const write = status({ ready: 1 }, { ready: 0 });
  expect(await sentAfter(write, { busyUntil: Infinity, job, lastStatusAt })).toBe(time);
});

test.each([
  [true, 1],
  [false, 0],
])('with isStatusAwaited %s, %i counters go at once', async (isStatusAwaited, count) => {
  const metadata = { name: 'a', namespace: 'ns', uid: 'a', resourceVersion: '1' };
  const decide = () => ({ outcome: progressing, status: { ready: 1 }, isStatusAwaited });
  const stored = { metadata: { ...metadata, resourceVersion: '20' }, status: { ready: 1 } };
  const { requests } = await runController(
    { kind: Job, counters: ['ready'], decide },
    { jobs: [{ metadata }] },
    () => ({ json: stored }),
  );
  expect(requests.filter(({ method }) => method === 'PATCH')).toHaveLength(count);
});
