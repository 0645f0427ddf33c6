import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { sleep } from '../time/clock.js';
import { VirtualClock } from '../time/virtual-clock.fixture.js';
import { WorkQueue } from './work-queue.js';

function setUp({ work = () => undefined, ...options } = {}) {
  const clock = new VirtualClock();
  const starts = [];
  const errors = [];
  const handle = (key, signal) => {
    starts.push([key, clock.elapsed]);
    return work({ key, signal, clock });
  };
  const queue = new WorkQueue({ clock, handle, onError: (key) => errors.push(key), ...options });
  return { clock, queue, starts, errors, keys: () => starts.map(([key]) => key) };
}

const takes =
  (ms) =>
  ({ clock }) =>
    sleep(clock, ms);

test('a key added many times is handled once', async () => {
  const { clock, queue, keys } = setUp();
  for (const key of 'abaab') queue.add(key);
  await clock.advance();
  expect(keys()).toEqual(['a', 'b']);
});

test('a key added while it is handled is handled once more, afterwards', async () => {
  const { clock, queue, starts } = setUp({ work: takes(100) });
  queue.add('a');
  await clock.advance(10);
  queue.add('a');
  queue.add('a');
  await clock.advance(1000);
  expect(starts).toEqual([
    ['a', 0],
    ['a', 100],
  ]);
});

test('fresh keys overtake the backlog, and a fresh add promotes a key', async () => {
  const { clock, queue, keys } = setUp({ concurrency: 1 });
  for (const key of 'abc') queue.add(key, 'backlog');
  queue.add('x');
  queue.add('c');
  queue.add('x', 'backlog');
  await clock.advance();
  expect(keys()).toEqual(['x', 'c', 'a', 'b']);
});

test('endless fresh work does not starve the backlog', async () => {
  const world = setUp({
    concurrency: 1,
    work: ({ key, clock }) => (key === 'busy' && world.queue.add(key), sleep(clock, 10)),
  });
  world.queue.add('old', 'backlog');
  world.queue.add('busy');
  await world.clock.advance(200);
  expect(world.keys()).toContain('old');
});

test('I/O gets a turn after one key, though its work comes after an await', async () => {
  const turns = [];
  const { clock, queue } = setUp({
    async work({ key }) {
      await Promise.resolve();
      turns.push(key);
    },
  });
  for (const key of ['a', 'b', 'c']) queue.add(key);
  clock.after(0, () => turns.push('I/O'));
  await clock.advance();
  expect(turns).toEqual(['a', 'I/O', 'b', 'c']);
});

test('of two delays for one key, the earlier wins', async () => {
  const { clock, queue, starts } = setUp();
  queue.addAfter('a', 500);
  queue.addAt('a', clock.now() + 200);
  queue.addAfter('a', 900);
  await clock.advance(2000);
  expect(starts).toEqual([['a', 200]]);
});

test('handling a key now does not cancel its delayed add', async () => {
  const { clock, queue, starts } = setUp();
  queue.addAfter('a', 500);
  queue.add('a');
  await clock.advance(2000);
  expect(starts).toEqual([
    ['a', 0],
    ['a', 500],
  ]);
});

test('a failing key backs off alone, up to the cap, and starts afresh after a success', async () => {
  let failing = true;
  const work = ({ key }) => {
    if (key === 'bad' && failing) throw new Error('no');
  };
  const { clock, queue, starts, errors } = setUp({ work, backoff: { firstMs: 10, longestMs: 40 } });
  queue.add('bad');
  await clock.advance(100);
  queue.add('good');
  await clock.advance(10);
  expect(starts).toEqual([
    ['bad', 0],
    ['bad', 10],
    ['bad', 30],
    ['bad', 70],
    ['good', 100],
    ['bad', 110],
  ]);
  expect(errors).toHaveLength(5);

  failing = false;
  await clock.advance(90);
  failing = true;
  starts.length = 0;
  queue.add('bad');
  await clock.advance(10);
  expect(starts).toEqual([
    ['bad', 200],
    ['bad', 210],
  ]);
});

test('a handler that overruns is told to stop', async () => {
  let endedAt;
  const work = async ({ clock, signal }) => {
    await sleep(clock, 1e9, signal);
    endedAt = clock.elapsed;
  };
  const { clock, queue } = setUp({ work, timeoutMs: 5000 });
  queue.add('a');
  await clock.advance(10_000);
  expect(endedAt).toBe(5000);
});

test('slow decisions give other timers a turn between them', async () => {
  const { clock, queue, starts } = setUp({ work: ({ clock }) => void (clock.elapsed += 20) });
  let handledBeforeRenewal;
  clock.after(30, () => (handledBeforeRenewal = starts.length));
  for (let index = 0; index < 50; index++) queue.add(String(index));
  await clock.advance(2000);
  expect(starts).toHaveLength(50);
  expect(handledBeforeRenewal).toBeLessThan(4);
});

test('stop waits for running handlers and starts nothing more', async () => {
  const { clock, queue, keys } = setUp({ work: takes(100), concurrency: 1 });
  queue.add('a');
  queue.add('b');
  queue.addAfter('c', 50);
  await clock.advance(10);
  let stoppedAt;
  void queue.stop().then(() => (stoppedAt = clock.elapsed));
  await clock.advance(1000);
  expect([keys(), stoppedAt, clock.timers.size]).toEqual([['a'], 100, 0]);
});

test('under any history: one worker per key, bounded workers, and no add is lost', async () => {
  const step = fc.record({
    key: fc.constantFrom(...'abcde'),
    priority: fc.constantFrom('fresh', 'backlog'),
    pause: fc.nat(30),
  });
  const property = fc.asyncProperty(fc.array(step, { maxLength: 30 }), async (steps) => {
    const active = new Set();
    const unserved = new Set();
    const faults = [];
    const work = async ({ key, clock }) => {
      if (active.has(key) || active.size >= 3) faults.push(key);
      active.add(key);
      unserved.delete(key);
      await sleep(clock, 25);
      active.delete(key);
    };
    const { clock, queue } = setUp({ work, concurrency: 3 });
    for (const { key, priority, pause } of steps) {
      unserved.add(key);
      queue.add(key, priority);
      await clock.advance(pause);
    }
    await clock.advance(1000);
    expect([faults, [...unserved]]).toEqual([[], []]);
  });
  await fc.assert(property, { seed: 1, numRuns: 100 });
});
