import { expect, test } from '@jest/globals';
import { EventCorrelator } from './event-correlator.js';

const event = (message, more = {}) => ({ type: 'Warning', reason: 'Unhealthy', message, ...more });
const MINUTE = 60_000;

test('a repeat is counted, and another message or container is another Event', () => {
  const correlator = new EventCorrelator();
  const first = correlator.observe(event('a'), 1);
  expect(correlator.observe(event('b'), 2)).not.toBe(first);
  expect(correlator.observe(event('a', { fieldPath: 'spec.containers{x}' }), 3)).not.toBe(first);
  expect(correlator.observe(event('a'), 4)).toBe(first);
  expect(first).toMatchObject({ count: 2, firstAt: 1, lastAt: 4 });
});

test('from the tenth message, those of one reason are combined, until ten quiet minutes pass', () => {
  const correlator = new EventCorrelator();
  const said = (message, now) => {
    const { latest, count } = correlator.observe(event(message), now);
    return `${latest.message} x${count}`;
  };
  for (let index = 1; index <= 9; index++) expect(said(`m${index}`, 0)).toBe(`m${index} x1`);
  expect(said('m10', 0)).toBe('(combined from similar events): m10 x1');
  expect(said('m11', 0)).toBe('(combined from similar events): m11 x2');
  expect(said('m12', 10 * MINUTE + 1)).toBe('m12 x1');
});

test('25 of a type pass, and then one in five minutes, which has the whole count', () => {
  const correlator = new EventCorrelator();
  const passed = Array.from({ length: 30 }, () => correlator.observe(event('a'), 0));
  expect(passed.filter(Boolean)).toHaveLength(25);
  expect(correlator.observe(event('a', { type: 'Normal' }), 0)).toBeDefined();
  expect(correlator.observe(event('a'), 5 * MINUTE - 1)).toBeUndefined();
  expect(correlator.observe(event('a'), 5 * MINUTE)).toMatchObject({ count: 32 });
  expect(correlator.observe(event('a'), 5 * MINUTE)).toBeUndefined();
});
