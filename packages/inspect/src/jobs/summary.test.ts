import { expect, test } from '@jest/globals';
import { at, conditions, object, podSpec } from './jobs.fixture.js';
import { stuckHolding, summarise } from './summary.js';

const tree = (job, more = {}) => ({ job, children: [], workloads: [], pods: [], ...more });
const workload = (all, spec = {}, status = {}) =>
  object('Workload', 'w', {
    spec,
    status: {
      conditions: conditions(...all),
      admission: all.includes('QuotaReserved') ? { clusterQueue: 'main' } : undefined,
      ...status,
    },
  });
const brief = (given) => {
  const { state, waits } = summarise(given);
  return [state, ...waits.map(({ reason }) => reason)].join(' ');
};
const ADMITTED = ['QuotaReserved', 'Admitted'];

test.each([
  ['Job', {}, 'Starting'],
  ['Job', { status: { ready: 1 } }, 'Running'],
  ['Job', { status: { conditions: conditions('Complete') } }, 'Succeeded'],
  ['JobSet', { status: { replicatedJobsStatus: [{ ready: 0 }, { ready: 1 }] } }, 'Running'],
  ['JobSet', { spec: { suspend: true } }, 'Suspended'],
  ['JobSet', { spec: { suspend: true }, queue: 'main' }, 'Queued'],
  ['JobSet', { metadata: { deletionTimestamp: at(1) } }, 'Deleting'],
  ['RayJob', { status: { jobDeploymentStatus: 'Initializing' } }, 'Starting'],
  ['RayJob', { status: { jobDeploymentStatus: 'Running' } }, 'Running'],
  ['RayJob', { status: { jobDeploymentStatus: 'Complete', jobStatus: 'STOPPED' } }, 'Failed'],
  ['RayCluster', { status: { state: 'ready' } }, 'Running'],
  ['RayCluster', { spec: { suspend: true }, status: { state: 'ready' } }, 'Suspended'],
  ['TFJob', { status: { conditions: conditions('Running') } }, 'Running'],
  ['TFJob', { spec: { runPolicy: { suspend: true } } }, 'Suspended'],
  ['JobSet', { spec: { suspend: true }, waits: { jobset: ['CrashLoop'] } }, 'Suspended CrashLoop'],
  ['TFJob', { waits: { training: ['CrashLoop'] } }, 'Waiting CrashLoop'],
  ['TFJob', { waits: { training: ['CrashLoop'] }, metadata: { uid: 'a copy' } }, 'Starting'],
  [
    'TFJob',
    { waits: { queue: ['Deactivated', 1], a: ['NodeLost', 3], b: ['CrashLoop', 2] } },
    'Waiting CrashLoop NodeLost Deactivated',
  ],
])('a %s with %j is %s', (kind, fields, expected) => {
  expect(brief(tree(object(kind, 'j', fields)))).toBe(expected);
});

test.each([
  [workload([]), 'Queued WaitingForQuota'],
  [workload(['QuotaReserved=False/Pending']), 'Queued WaitingForQuota'],
  [workload(['QuotaReserved=False/Inadmissible']), 'Queued Inadmissible'],
  [workload(['QuotaReserved=False', 'Evicted=True/Preempted']), 'Queued Preempted'],
  [workload(['headway.dev/Verdict=True/ExceedsMaxQuota']), 'Queued ExceedsMaxQuota'],
  [workload([], {}, { requeueState: { requeueAt: at(9) } }), 'Queued RequeueBackoff'],
  [
    workload(['QuotaReserved'], {}, { admissionChecks: [{ name: 'c', state: 'Pending' }] }),
    'Queued AdmissionChecksPending',
  ],
  [workload(ADMITTED), 'Starting'],
  [workload([...ADMITTED, 'Evicted']), 'Queued'],
  [workload([], { active: false }), 'Suspended Deactivated'],
  [workload(ADMITTED, { active: false }), 'Suspended'],
])('a queued job, case %#', (own, expected) => {
  const job = object('JobSet', 'j', { spec: { suspend: true }, queue: 'main' });
  expect(brief(tree(job, { workloads: [own] }))).toBe(expected);
});

test('a reactivated job waits from then on, and not for its old eviction', () => {
  const own = workload(['QuotaReserved=False', 'Evicted=True/Deactivated', 'Requeued']);
  own.status.conditions[2].lastTransitionTime = at(5);
  expect(summarise(tree(object('Job', 'j'), { workloads: [own] })).waits).toEqual([
    { reason: 'WaitingForQuota', message: 'QuotaReserved.', since: at(5) },
  ]);
});

test("the queue's annotation stands in for the Workload's condition", () => {
  const job = object('Job', 'j', { waits: { queue: ['LocalQueueDoesNotExist'] } });
  const workloads = [workload(['QuotaReserved=False/Inadmissible'])];
  expect(brief(tree(job, { workloads }))).toBe('Queued LocalQueueDoesNotExist');
});

test("a child's wait shows on a job that has none of its own", () => {
  const children = [object('RayCluster', 'c', { waits: { ray: ['PodUnschedulable'] } })];
  expect(summarise(tree(object('RayJob', 'j'), { children })).waits).toMatchObject([
    { reason: 'PodUnschedulable', message: 'RayCluster c: words' },
  ]);
});

const pod = (gpus, nodeName, phase = 'Pending') =>
  object('Pod', 'p', { spec: { ...podSpec(gpus), nodeName }, status: { phase } });
const reserving = (status = {}) =>
  workload(
    ADMITTED,
    { podSets: [{ name: 'a', count: 4, template: { spec: podSpec(2) } }] },
    status,
  );
const counted = (count) => [{ name: 'a', count }];

test.each([
  ['nothing', 'CrashLoop', {}, undefined],
  ['only ended Pods', 'CrashLoop', { pods: [pod(1, 'n', 'Failed')] }, undefined],
  ['Pods, in no stall', 'DependencyNotMet', { pods: [pod(1, 'n')] }, undefined],
  ['Pods on and off Nodes', 'CrashLoop', { pods: [pod(2, 'n'), pod(8)] }, [2, false, 2, 6]],
  [
    'quota and its Pods',
    'CrashLoop',
    { workloads: [reserving()], pods: [pod(2, 'n')] },
    [1, true, 8, 24],
  ],
  [
    'part of its quota',
    'CrashLoop',
    { workloads: [reserving({ admission: { podSetAssignments: counted(3) } })] },
    [0, true, 6, 18],
  ],
  [
    'what it has not given back',
    'CrashLoop',
    { workloads: [reserving({ reclaimablePods: counted(3) })] },
    [0, true, 2, 6],
  ],
])('a job that has waited 3 hours and holds %s', (_, reason, held, expected) => {
  const waits = [{ reason, since: at(1) }];
  const job = object('Job', 'j', { record: { stall: { reason, since: 0 } } });
  const holds = stuckHolding(tree(job, held), waits, Date.parse(at(4)));
  expect(holds && [holds.pods, holds.quota, holds.gpus, holds.gpuHours]).toEqual(expected);
});

test.each([
  ['works on in spite of its wait', {}, false],
  ['has no operator but the queue', { waits: { queue: ['NodeLost'] } }, true],
  ['has ended, and its Pod will not go', { status: { conditions: conditions('Failed') } }, true],
  ['is suspended, and its Pod will not go', { spec: { runPolicy: { suspend: true } } }, true],
])('a job that the policy does not time, as it %s', (_, fields, isStuck) => {
  const given = tree(object('TFJob', 'j', fields), { pods: [pod(1, 'n')] });
  expect(stuckHolding(given, [{ reason: 'NodeLost', since: at(1) }], 0) !== undefined).toBe(
    isStuck,
  );
});

const parked = { take: 'Suspend', reason: 'NoPods', message: 'words', at: 0 };
test.each([
  [parked, true, [], 'Suspended Stalled'],
  [parked, true, [workload([], { active: false })], 'Suspended Stalled Deactivated'],
  [parked, true, [workload([])], 'Queued WaitingForQuota'],
  [parked, false, [], 'Starting'],
  [{ ...parked, resumed: true }, true, [], 'Suspended'],
  [{ ...parked, take: 'Retry' }, true, [], 'Suspended'],
])(
  'a job says if the stall policy is what suspended it: %#',
  (action, suspend, workloads, text) => {
    const job = object('JobSet', 'j', { spec: { suspend }, record: { action } });
    expect(brief(tree(job, { workloads }))).toBe(text);
  },
);

test('a failed Job has its cause, its retries and the GPUs that it asked for', () => {
  const job = object('Job', 'train', {
    spec: { parallelism: 2, template: { spec: podSpec(4) } },
    status: { failed: 3, conditions: conditions('Failed=True/BackoffLimitExceeded') },
  });
  expect(summarise(tree(job))).toMatchObject({
    failure: { reason: 'BackoffLimitExceeded', message: 'Failed.' },
    restarts: 2,
    gpus: 8,
  });
});
