import { expect, test } from '@jest/globals';
import { podDetailsOf } from './pods.js';
import { timelineOf } from './timeline.js';

const at = (seconds) => new Date(Date.UTC(2030, 0, 1, 0, 0, seconds)).toISOString();
const metadata = { name: 'a', uid: 'a', creationTimestamp: at(0) };
const condition = (type, seconds, reason = type) => ({
  type,
  reason,
  status: 'True',
  message: '',
  lastTransitionTime: at(seconds),
});
const job = (...conditions) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata,
  spec: {},
  status: { conditions },
});
const workload = (...conditions) => ({
  metadata,
  spec: { queueName: 'main' },
  status: { conditions },
});
const event = (reason, seconds, more = {}) => ({
  reason,
  message: '',
  count: 1,
  first: at(seconds),
  last: at(seconds),
  ...more,
});
const pod = (container, status = {}) => ({
  metadata,
  spec: { containers: [{ name: 'main' }], nodeName: 'n' },
  status: {
    phase: 'Running',
    startTime: at(4),
    containerStatuses: [{ name: 'main', restartCount: 0, ...container }],
    ...status,
  },
});
const running = (seconds) => ({ state: { running: { startedAt: at(seconds) } } });
const crashed = {
  restartCount: 3,
  lastState: { terminated: { exitCode: 1, startedAt: at(40), finishedAt: at(50) } },
};

test.each([
  ['a new job', {}, 'Created@0'],
  [
    'a finished job whose Events have expired',
    {
      job: job(condition('Complete', 50)),
      workloads: [workload(condition('Admitted', 5))],
      pods: [pod(running(9)), pod(running(7))],
    },
    'Created@0 Queued@0 Admitted@5 Started@7 Succeeded@50',
  ],
  [
    'a preemption, which a condition and three Events tell of',
    {
      workloads: [workload(condition('Evicted', 20, 'Preempted'))],
      events: [
        event('Started', 5),
        event('Preempted', 21),
        event('Stopped', 24, { message: 'Preempted for b' }),
        event('Preempted', 31, { isWarning: true }),
        event('Suspended', 21),
      ],
    },
    'Created@0 Queued@0 Admitted@5 Preempted@20',
  ],
  [
    'a queued job that was suspended and resumed',
    {
      workloads: [workload(condition('Requeued', 30, 'Reactivated'), condition('Admitted', 30))],
      events: [
        event('Started', 5, { count: 2, last: at(30) }),
        event('Stopped', 20, { message: 'The Workload is deactivated.' }),
      ],
    },
    'Created@0 Queued@0 Admitted@5 Suspended@20 Resumed@30 Admitted@30',
  ],
  ...[30, 31].map((stoppedAt) => [
    `a job that was resumed at once, with its Event of the stop at ${stoppedAt} s`,
    {
      workloads: [workload(condition('Requeued', 30, 'Reactivated'), condition('Admitted', 30))],
      events: [
        event('Started', 5),
        event('Stopped', stoppedAt, { message: 'The Workload is deactivated.' }),
      ],
    },
    'Created@0 Queued@0 Admitted@5 Suspended@30 Resumed@30 Admitted@30',
  ]),
  [
    'a job that was suspended again at once',
    { events: [event('SuspendedJobs', 10), event('ResumeJobs', 20), event('SuspendedJobs', 20)] },
    'Created@0 Suspended@10 Resumed@20 Suspended@20',
  ],
  [
    'a job that was admitted again in the second of its preemption',
    {
      workloads: [workload(condition('Admitted', 20))],
      events: [event('Started', 5), event('Preempted', 20)],
    },
    'Created@0 Queued@0 Admitted@5 Preempted@20 Admitted@20',
  ],
  [
    'a job that was preempted in the second of its admission',
    { events: [event('Started', 5), event('Preempted', 5)] },
    'Created@0 Admitted@5 Preempted@5',
  ],
  [
    'an admission whose Event came late',
    { workloads: [workload(condition('Admitted', 5))], events: [event('Started', 12)] },
    'Created@0 Queued@0 Admitted@5',
  ],
  [
    'a job in no queue that was suspended and resumed',
    { events: [event('SuspendedJobs', 10), event('ResumeJobs', 20)] },
    'Created@0 Suspended@10 Resumed@20',
  ],
  [
    'a crash loop, after an earlier stall',
    {
      pods: [pod({ ...running(55), ...crashed })],
      waits: [{ reason: 'CrashLoop', message: '', since: at(20) }],
      events: [
        event('CrashLoop', 30),
        event('ContainerRestarted', 10),
        event('PodUnschedulable', 2),
      ],
    },
    'Created@0 Stalled@2 Started@4 Stalled@20 Restarted@50',
  ],
  [
    'a JobSet that restarted',
    {
      events: [
        event('JobsReady', 5),
        event('RestartJobSetFailurePolicyAction', 9),
        event('JobsReady', 15),
      ],
    },
    'Created@0 Started@5 Restarted@9 Started@15',
  ],
  [
    'a wait whose time a tenant has spoilt',
    { waits: [{ reason: 'CrashLoop', message: '', since: 'soon' }] },
    'Created@0',
  ],
])('the timeline of %s', (_, { waits = [], events = [], ...parts }, expected) => {
  const moments = timelineOf({ job: job(), workloads: [], pods: [], ...parts }, waits, events);
  expect(moments.map((one) => `${one.step}@${new Date(one.at).getUTCSeconds()}`).join(' ')).toBe(
    expected,
  );
});

test.each([
  [pod(running(1), { conditions: [condition('Ready', 1)] }), 'Running', 'ready'],
  [
    pod({ state: { waiting: { reason: 'CrashLoopBackOff' } }, ...crashed }),
    'CrashLoopBackOff',
    'unready',
  ],
  [
    pod({ state: { terminated: { exitCode: 137, reason: 'OOMKilled' } } }, { phase: 'Failed' }),
    'OOMKilled',
    'failed',
  ],
  [pod({}, { phase: 'Failed', reason: 'Evicted' }), 'Evicted', 'failed'],
  [
    pod({ state: { terminated: { exitCode: 0 } } }, { phase: 'Succeeded' }),
    'Succeeded',
    'succeeded',
  ],
  [
    pod(
      {},
      {
        phase: 'Pending',
        conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }],
      },
    ),
    'Unschedulable',
    'unready',
  ],
])("a Pod's status, case %#", (one, status, health) =>
  expect(podDetailsOf(one)).toMatchObject({ status, health }),
);
