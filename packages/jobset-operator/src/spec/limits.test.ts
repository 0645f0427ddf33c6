import { expect, test } from '@jest/globals';
import { jobSetOf, replicated } from '../jobset.fixture.js';
import { readSpec } from './spec.js';

const refusalOf = (fields) => readSpec(jobSetOf(fields)).errors?.[0].message;
const sized = (...groups) => ({
  replicatedJobs: groups.map(([replicas, parallelism], index) =>
    replicated(`a${index}`, { replicas, job: { parallelism } }),
  ),
});
const withPod = (pod, replicas = 1) => ({ replicatedJobs: [replicated('a', { replicas, pod })] });
const matching = (...onJobFailureMessagePatterns) => ({
  failurePolicy: { rules: [{ action: 'FailJobSet', onJobFailureMessagePatterns }] },
});

// prettier-ignore
test.each([
  ['Jobs', (n) => sized([10_000, 1], [n - 10_000, 1]), 20_000, '20001 Jobs'],
  ['Pods', (n) => sized([2, 50_000], [1, n - 100_000]), 150_000, '150001 Pods'],
  ['templates', (n) => withPod({ hostname: 'a'.repeat(2 ** 20 - 1000) }, n), 256, '257 MiB'],
  ['objects in a list', (n) => withPod({ tolerations: Array(n).fill({}) }), 2000, '2001 entries'],
  ['values in a list', (n) => withPod({ future: Array(n).fill('a') }), 20_000, '20001 entries'],
  ['keys in a map', (n) => withPod({ future: { ...Array(n).fill('a') } }), 2000, '2001 entries'],
  ['patterns', (n) => matching(...Array(n).fill('a'.repeat(99))), 100, '10100 characters'],
  ['repeats', (n) => matching('a{1,1000}'.repeat(n)), 9, '10091 characters'],
  ['a repeated group', (n) => matching(`(${'a'.repeat(n)}){100}`), 92, '10001 characters'],
  ['ranges to fold', (n) => matching(`(?i)${'[B-\u{1e942}]'.repeat(n)}`), 9, 'has patterns of'],
  ['escaped ranges to fold', (n) => matching('(?si:[B-\\x{ffff}])'.repeat(n)), 9, 'has patterns of'],
])('%s: up to the limit, and no more', (_name, fieldsWith, most, words) => {
  expect(refusalOf(fieldsWith(most))).toBeUndefined();
  expect(refusalOf(fieldsWith(most + 1))).toContain(words);
});
