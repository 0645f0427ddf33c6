import { expect, test } from '@jest/globals';
import { isJobReady } from './progress.js';

const failing = { conditions: [{ type: 'FailureTarget', status: 'True' }] };

// prettier-ignore
test.each([
  ['has no status', { parallelism: 2 }, undefined, false],
  ['has all its Pods ready', { parallelism: 2, completions: 2 }, { ready: 2 }, true],
  ['has fewer completions than its parallelism', { parallelism: 4, completions: 2 }, { ready: 2 }, true],
  ['has a success that is not yet counted', { parallelism: 2, completions: 2 }, { ready: 1, uncountedTerminatedPods: { succeeded: ['a'] } }, true],
  ['has indexes that failed for good', { parallelism: 4, completions: 4 }, { ready: 1, failedIndexes: '0-1,3' }, true],
  ['makes no more Pods after its first success', { parallelism: 3 }, { ready: 1, succeeded: 1 }, true],
  ['is failing, and has lost its Pods', { parallelism: 2, completions: 2 }, failing, false],
])('a Job that %s', (_, spec, status, is) => expect(isJobReady({ spec, status })).toBe(is));
