import { expect, test } from '@jest/globals';
import { certainResultOf } from './certain-result.js';

const pod = (phase, index = 0, metadata = {}) => ({
  metadata: {
    annotations: { 'batch.kubernetes.io/job-completion-index': `${index}` },
    ...metadata,
  },
  status: { phase },
});
const deleted = { deletionTimestamp: '2030-01-01T00:00:00Z' };
const target = { conditions: [{ type: 'FailureTarget', status: 'True' }] };
const done = [pod('Succeeded', 0), pod('Succeeded', 1)];
const crashed = [pod('Failed', 0), pod('Running', 1)];

test.each([
  ['all succeeded', {}, done, 'succeeded'],
  ['all succeeded, with no indexes', { spec: { completionMode: 'NonIndexed' } }, done, 'succeeded'],
  ['one runs', {}, [done[0], pod('Running', 1)], undefined],
  ['one is yet to be made', {}, [done[0]], undefined],
  ['one index twice', {}, [done[0], done[0]], undefined],
  ['an index beyond the completions', {}, [done[0], pod('Succeeded', 2)], undefined],
  ['one exited with 0 as it was stopped', {}, [done[0], pod('Succeeded', 1, deleted)], undefined],
  ['a work queue', { spec: { completions: undefined } }, done, undefined],
  ['a deadline', { spec: { activeDeadlineSeconds: 9 } }, done, undefined],
  ['no Pods yet', {}, [], undefined],
  ['a failure past the limit', {}, crashed, 'failed'],
  ['a failure within the limit', { spec: { backoffLimit: 1 } }, crashed, undefined],
  ['a failure within the default limit', { spec: { backoffLimit: undefined } }, crashed, undefined],
  ['a failure beyond the completions', {}, [pod('Failed', 2)], undefined],
  ['one failed as it was stopped', {}, [pod('Failed', 0, deleted)], undefined],
  ['a policy may ignore it', { spec: { podFailurePolicy: { rules: [] } } }, crashed, undefined],
  ['another index may succeed', { spec: { successPolicy: { rules: [] } } }, crashed, undefined],
  ['a limit for each index', { spec: { backoffLimitPerIndex: 0 } }, crashed, undefined],
  ['a Job that was suspended too late', { spec: { suspend: true } }, crashed, 'failed'],
  ['another controller', { spec: { managedBy: 'a.io/b' } }, done, undefined],
  ['a Job that is due to fail', { status: target }, done, 'failed'],
  ['a deleted Job', { metadata: deleted, status: target }, crashed, undefined],
])('%s', (_, { spec, ...rest }, pods, result) => {
  const usual = { completionMode: 'Indexed', completions: 2, parallelism: 2, backoffLimit: 0 };
  const job = { metadata: {}, spec: { ...usual, ...spec }, ...rest };
  expect(certainResultOf(job, pods)).toBe(result);
});
