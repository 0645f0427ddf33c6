import { expect, test } from '@jest/globals';
import { adviceOf } from './advice.js';

test.each([
  [{ next: 'Create claim a: kubectl get pvc; X #' }, 'Create claim a: kubectl get pvc; X #.'],
  [
    { next: 'Start a: kubectl x, or skip it: kubectl patch job/a', command: 'kubectl patch job/a' },
    'Start a: kubectl x, or skip it:',
  ],
])('the advice of %j is all but its command', (cause, advice) => {
  expect(adviceOf(cause)).toBe(advice);
});
