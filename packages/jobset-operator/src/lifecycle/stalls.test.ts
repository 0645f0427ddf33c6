import { expect, test } from '@jest/globals';
import { viewOf } from '@headway-k8s/core/internal';
import { jobOf, jobSetOf, replicated } from '../jobset.fixture.js';
import { jobSetControls } from './stalls.js';

test.each([
  ['works through a list', { parallelism: 4, completions: 100 }, 2, true],
  ['has no Pod at work on its list', { parallelism: 4, completions: 100 }, 0, false],
  ['needs all its ranks', { parallelism: 4, completions: 4 }, 2, false],
])('a JobSet with an unschedulable Pod, whose Job %s', (_, sizes, ready, tolerates) => {
  const jobSet = jobSetOf({ replicatedJobs: [replicated('a')] });
  const job = jobOf(jobSet, 'a', 0, { status: { ready } });
  Object.assign(job.spec, sizes);
  expect(jobSetControls(jobSet, viewOf([job])).tolerates('PodUnschedulable')).toBe(tolerates);
});

test.each([
  ['has replaced them', 4, true],
  ['has no Pod ready, though earlier ones succeeded', 0, false],
])('a JobSet with Pods on a lost Node, whose Job %s', (_, ready, tolerates) => {
  const jobSet = jobSetOf({ replicatedJobs: [replicated('a')] });
  const job = jobOf(jobSet, 'a', 0, { status: { ready, succeeded: 10 } });
  Object.assign(job.spec, { parallelism: 4, completions: 100 });
  expect(jobSetControls(jobSet, viewOf([job])).tolerates('NodeLost')).toBe(tolerates);
});

test('a JobSet is stalled by a lost Node that is failing its Job', () => {
  const jobSet = jobSetOf({ replicatedJobs: [replicated('a')] });
  const conditions = [{ type: 'FailureTarget', status: 'True' }];
  const job = jobOf(jobSet, 'a', 0, { status: { ready: 0, conditions } });
  expect(jobSetControls(jobSet, viewOf([job])).tolerates('NodeLost')).toBe(false);
});
