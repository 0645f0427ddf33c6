import { expect, test } from '@jest/globals';
import { viewOf } from '@headway-k8s/core/internal';
import { missingPods } from './missing-pods.js';

const at = (seconds) => new Date(seconds * 1000).toISOString();
const pod = (phase = 'Running') => ({ metadata: { creationTimestamp: at(10) }, status: { phase } });
const event = (seconds, message, reason = 'FailedCreate') => ({
  kind: 'Event',
  metadata: { name: `j.${seconds}`, namespace: 'ns' },
  involvedObject: { uid: 'job-uid' },
  reason,
  lastTimestamp: at(seconds),
  message,
});
const ending = { conditions: [{ type: 'FailureTarget', status: 'True' }] };

test.each([
  ['all Pods', {}, {}, [pod(), pod()], [event(20, 'quota')], undefined],
  ['the last item', { completions: 9 }, { succeeded: 8 }, [pod()], [], undefined],
  [
    'indexes that failed for good',
    { completions: 4 },
    { failedIndexes: '0,2-3' },
    [pod()],
    [],
    undefined,
  ],
  ['a drained work queue', { completions: undefined }, { succeeded: 1 }, [pod()], [], undefined],
  ['a Job that is ending', {}, ending, [], [], undefined],
  ['a refusal', {}, {}, [pod()], [event(11, 'old'), event(12, 'quota')], '1 of 2 Pods: quota'],
  [
    'a refusal since overcome',
    {},
    { failed: 1 },
    [pod(), pod('Failed')],
    [event(9, 'quota')],
    'backs off',
  ],
  ['another warning', {}, {}, [pod()], [event(12, 'x', 'Other')], 'has not created'],
  ['an absent controller', { managedBy: 'a.io/b' }, {}, [], [], 'a.io/b has not created'],
  ['no parallelism', { parallelism: 0 }, {}, [], [], 'parallelism is 0'],
])('%s', (_, spec, status, pods, events, expected) => {
  const job = {
    metadata: { name: 'j', namespace: 'ns', uid: 'job-uid' },
    spec: { parallelism: 2, completions: 2, ...spec },
    status,
  };
  const message = missingPods(viewOf(events), job, pods)?.message;
  expect(message).toEqual(expected && expect.stringContaining(expected));
});

test.each([
  [21, undefined],
  [60, 'PodsMissing'],
])('a Pod that succeeded at 20 s and is not counted at %i s gives %s', (now, reason) => {
  const job = {
    metadata: { name: 'j', namespace: 'ns', uid: 'job-uid' },
    spec: { parallelism: 1, completions: 1 },
    status: {},
  };
  const done = pod('Succeeded');
  done.status.containerStatuses = [{ state: { terminated: { finishedAt: at(20) } } }];
  const view = viewOf([], { now: now * 1000 });
  expect(missingPods(view, job, [done])?.reason).toBe(reason);
});
