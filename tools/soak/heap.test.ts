import { expect, test } from '@jest/globals';
import { judgeHeaps } from './heap.js';

const stepAt = (at, size) => (index) => (index >= at ? size : 0);
const leak = (index) => index * 0.05;

test.each([
  ['a flat heap', [], true],
  ['one step up', [stepAt(30, 1.2)], true],
  ['a slow leak', [leak], false],
  ['a slow leak behind a step down', [leak, stepAt(30, -1.4)], false],
  ['one large step', [stepAt(30, 2.5)], false],
  ['three steps up', [26, 30, 34].map((at) => stepAt(at, 1)), false],
])('%s', (_name, parts, isFlat) => {
  const samples = Array.from({ length: 48 }, (_, minute) => ({
    process: 'ray-0',
    operator: 'ray',
    isLeading: true,
    minute,
    mebibytes: parts.reduce((sum, part) => sum + part(minute), 22),
  }));
  expect(judgeHeaps(samples, ['ray']).violations).toHaveLength(isFlat ? 0 : 1);
});
