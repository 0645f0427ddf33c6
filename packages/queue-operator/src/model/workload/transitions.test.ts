import { expect, test } from '@jest/globals';
import { timestamp } from '@headway-k8s/core';
import * as step from './transitions.js';

const admission = { clusterQueue: 'q', podSetAssignments: [] };
const cause = { reason: 'InClusterQueue', message: '' };
const reserve = (workload, now) => step.reserve(workload, admission, [], now);
const reserveWithCheck = (workload, now) => step.reserve(workload, admission, ['check'], now);
const admit = (workload, now) => step.admit(workload, admission, now);
const ready = (isReady) => (workload, now) => step.reportPodsReady(workload, isReady, now);
const preempt = (workload, now) => step.preempt(workload, cause, now);
const refuse = (reason) => (workload, now) =>
  step.markPending(workload, { reason, message: '', isInQueue: true }, now);
const finish = (workload, now) => step.finish(workload, cause, now);

/** What the last step announces. The Workload is made at 0, and a step is taken every 10 s. */
function announcedBy(steps) {
  const workload = { metadata: { name: 'w', creationTimestamp: timestamp(0) }, spec: {} };
  let write;
  for (const [index, take] of steps.entries()) {
    [write] = take(workload, (index + 1) * 10_000);
    workload.status = JSON.parse(JSON.stringify(write.status));
  }
  return write.announce.map(({ counter, histogram, value }) =>
    (counter ?? `${histogram} ${value}`).replace(/kueue_|_workloads|_total|_time|_seconds/g, ''),
  );
}

const admittedAfter10 = [
  'admission_attempts',
  'quota_reserved',
  'quota_reserved_wait 10',
  'admitted',
  'admission_wait 10',
];
const evictedOnce = [reserve, preempt, step.release];

test.each([
  [[reserve], admittedAfter10],
  [[refuse('Pending')], ['admission_attempts']],
  [[refuse('Pending'), refuse('Inadmissible')], []],
  [[reserveWithCheck], ['admission_attempts', 'quota_reserved', 'quota_reserved_wait 10']],
  [
    [reserveWithCheck, admit],
    ['admitted', 'admission_wait 20', 'admission_checks_wait 10'],
  ],
  [
    [reserve, ready(true)],
    ['ready_wait 20', 'admitted_until_ready_wait 10'],
  ],
  [[reserve, ready(true), ready(false), ready(true)], []],
  [
    [reserve, preempt],
    ['evicted', 'evicted_once'],
  ],
  [evictedOnce, ['workload_eviction_latency 10']],
  [[...evictedOnce, reserve], admittedAfter10],
  [[...evictedOnce, reserve, preempt], ['evicted']],
  [[...evictedOnce, ...evictedOnce, reserve], admittedAfter10],
  [[reserve, finish], ['finished']],
  [[finish], []],
])('history %# ends by announcing what it should', (steps, expected) => {
  expect(announcedBy(steps)).toEqual(expected);
});
