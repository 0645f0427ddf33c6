import { expect, test } from '@jest/globals';
import { amountsOf, totalOf } from './size.js';

const batch = (memory, count) => [{ containers: [{ resources: { limits: { memory } } }] }, count];

test.each([
  ['40G', '40G', '120G'],
  ['1Gi', '512Mi', '2Gi'],
  ['2G', '1Gi', '4147483648'],
  ['1Gi', '1G', '3001701Ki'],
])('a head of %s and two workers of %s come to %s', (head, worker, total) => {
  expect(totalOf([batch(head, 1), batch(worker, 2)], (name) => name === 'memory')).toBe(total);
});

test('a container is read once, however many resources there are', () => {
  const limits = { cpu: 1, memory: '1Gi', 'example.com/a': 2 };
  let reads = 0;
  const container = {
    get resources() {
      reads++;
      return { limits };
    },
  };
  expect(amountsOf([[{ containers: [container] }, 2], batch('1Gi', 1)])).toEqual({
    cpu: '2',
    memory: '3Gi',
    'example.com/a': '4',
  });
  expect(reads).toBe(1);
});
