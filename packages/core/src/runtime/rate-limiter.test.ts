import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Topics } from '../cache/topics.js';
import { RateLimiter } from './rate-limiter.js';

const limitOf = (actions, more) => ({ name: 'l', actions, perMs: 100, recordedOn: [], ...more });

test('no stretch of time has more actions than the limit, and none is refused below it', () => {
  const limit = limitOf(3);
  fc.assert(
    fc.property(fc.array(fc.nat(60), { maxLength: 50 }), (pauses) => {
      const limiter = new RateLimiter({ topics: new Topics() });
      const taken = [];
      let now = 0;
      for (const [id, pause] of pauses.entries()) {
        now += pause;
        const recent = taken.filter((at) => at > now - limit.perMs);
        const freeAt = recent.length < limit.actions ? undefined : recent[0] + limit.perMs;
        expect(limiter.read({ limit, id: 'only asks' }, now).value).toBe(freeAt);
        expect(limiter.take({ limit, id: String(id) }, now)).toBe(freeAt);
        if (freeAt === undefined) taken.push(now);
      }
    }),
    { seed: 1 },
  );
});

test('an action that is decided again counts once, and wakes those who had seen room', () => {
  const topics = new Topics();
  const limiter = new RateLimiter({ topics });
  const limit = limitOf(1);
  let wakeUps = 0;
  topics.subscribe(
    { wake: () => wakeUps++ },
    new Set([limiter.read({ limit, id: 'b' }, 10).topic]),
  );
  const answers = ['a', 'a', 'b'].map((id) => limiter.take({ limit, id }, 10));
  expect([answers, wakeUps]).toEqual([[undefined, undefined, 110], 1]);
});

test("a new leader counts the last one's actions, and allows none until it has listed them", () => {
  const objects = new Map([['a', { metadata: { uid: 'a' }, at: 30 }]]);
  const cache = { availability: { state: 'syncing' }, store: { objects } };
  const limiter = new RateLimiter({ topics: new Topics(), of: () => cache });
  const limit = limitOf(1, { recordedOn: ['Job'], lastActionAt: ({ at }) => at });
  expect(limiter.take({ limit, id: 'b' }, 50)).toBe(1050);
  cache.availability = { state: 'ready' };
  expect(limiter.take({ limit, id: 'b' }, 50)).toBe(130);
});
