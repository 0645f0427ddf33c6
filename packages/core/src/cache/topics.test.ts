import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { Topics } from './topics.js';

const NAMES = ['a', 'b', 'c'];
const step = fc.tuple(fc.constantFrom('subscribe', 'widen'), fc.nat(1), fc.subarray(NAMES));

test('a topic wakes just those who last subscribed to it, or have widened to it since', () => {
  fc.assert(
    fc.property(fc.array(step), (steps) => {
      const topics = new Topics();
      const woken = [];
      const subscribers = [0, 1].map((who) => ({ wake: () => woken.push(who) }));
      const held = [[], []];
      for (const [verb, who, names] of steps) {
        topics[verb](subscribers[who], new Set(names));
        held[who] = verb === 'widen' ? [...held[who], ...names] : names;
        for (const name of NAMES) {
          const readers = [0, 1].filter((one) => held[one].includes(name));
          topics.publish(name);
          expect(woken.splice(0).sort()).toEqual(readers);
          expect(topics.isRead(name)).toBe(readers.length > 0);
        }
      }
    }),
    { seed: 1 },
  );
});
