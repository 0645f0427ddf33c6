import { expect, test } from '@jest/globals';
import { desiredTotal } from './size.js';

const batch = (memory, count) => ({
  spec: { containers: [{ resources: { limits: { memory } } }] },
  count,
});

test.each([
  ['40G', '40G', '120G'],
  ['1Gi', '512Mi', '2Gi'],
  ['2G', '1Gi', '4147483648'],
  ['1Gi', '1G', '3001701Ki'],
])('a head of %s and two workers of %s come to %s', (head, worker, total) => {
  expect(desiredTotal([batch(head, 1), batch(worker, 2)], (name) => name === 'memory')).toBe(total);
});
