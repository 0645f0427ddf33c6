// The states that a cluster reaches rarely, or only after minutes.
import { describe, expect, test } from '@jest/globals';
import { JobSet, QueueLabel } from '@headway-k8s/api';
import { controllerReference, Job, LimitRange, PriorityClass, timestamp } from '@headway-k8s/core';
import { viewOf } from '@headway-k8s/core/internal';
import { batchJobKind, jobSetKind } from '@headway-k8s/jobs';
import { DEFAULT_SETTINGS } from '../../config/settings.js';
import { workloadName } from '../../integrations/workloads.js';
import {
  clusterQueue,
  condition,
  flavor,
  localQueue,
  NOW,
  podSet,
  queued,
  stored,
  template,
  workload,
} from '../../objects.fixture.js';
import { workloadController } from '../workload/controller.js';
import { jobController } from './controller.js';

const scope = { jobKinds: [batchJobKind, jobSetKind], gatedKinds: [], settings: DEFAULT_SETTINGS };
const QUEUES = [
  clusterQueue([{ a: { cpu: 4 } }]),
  localQueue(),
  flavor('a', { nodeLabels: { pool: 'a' } }),
];
const REFUSED = { refusals: { 'Job/j': { code: 422, message: 'a change freeze is on' } } };

const jobWith = (spec = {}, { metadata = {}, status = undefined } = {}) =>
  stored(Job, 'j', {
    metadata: { labels: queued, ...metadata },
    spec: { suspend: true, template: template({ cpu: 1 }), ...spec },
    status,
  });

function workloadWith(status?, { name = workloadName(Job, jobWith()), ...spec } = {}) {
  const metadata = {
    labels: { [QueueLabel.jobUid]: 'uid-j' },
    ownerReferences: [controllerReference(jobWith())],
  };
  return workload(name, [podSet({ cpu: 1 })], { metadata, status, ...spec });
}

const admitted = (secondsAgo = 1, ...more) => ({
  conditions: [
    ...['QuotaReserved', 'Admitted'].map((type) =>
      condition(type, 'True', type, NOW - secondsAgo * 1000),
    ),
    ...more,
  ],
  admission: {
    clusterQueue: 'pool',
    podSetAssignments: [{ name: 'main', flavors: { cpu: 'a' }, resourceUsage: { cpu: '1' } }],
  },
});

function decide(job, objects, options?) {
  const plan = jobController(batchJobKind, scope).decide(
    job,
    viewOf([job, ...objects, ...QUEUES], options),
  );
  return { ...plan, writes: [...(plan.writes ?? [])] };
}

const conditionIn = ({ status }, type) => status.conditions.find((c) => c.type === type);

test('a Workload has the name that Kueue would give it', () => {
  expect(workloadName(Job, { metadata: { name: 'my-job', uid: 'uid-123' } })).toBe(
    'job-my-job-cd350',
  );
  expect(workloadName(JobSet, { metadata: { name: 'x'.repeat(253), uid: 'u' } })).toHaveLength(253);
});

test('a job without a class of its own takes the lowest default priority', () => {
  const classes = [
    [7, true],
    [3, true],
    [1, false],
  ].map(([value, globalDefault]) => stored(PriorityClass, `p${value}`, { value, globalDefault }));
  const [{ manifest }] = decide(jobWith(), classes).writes;
  expect(manifest.spec).toMatchObject({
    priority: 3,
    priorityClassRef: { kind: 'PriorityClass', name: 'p3' },
  });
});

test('a job whose Pods would now be charged more than was granted is queued again, not started', () => {
  const limits = [{ type: 'Container', defaultRequest: { memory: '1Gi' } }];
  const range = stored(LimitRange, 'usual', { spec: { limits } });
  const [eviction, ...others] = decide(jobWith(), [workloadWith(admitted()), range]).writes;
  expect([conditionIn(eviction, 'Evicted').reason, others]).toEqual(['Outgrown', []]);
});

test("a waiting job's Workload follows an edit of the objects that its Pods need", () => {
  const edited = jobWith({ template: template({ cpu: 1 }, { serviceAccountName: 'right' }) });
  expect(decide(edited, [workloadWith()]).writes).toMatchObject([
    { patch: { spec: { podSets: [{ template: { spec: { serviceAccountName: 'right' } } }] } } },
  ]);
});

test('quota is freed only after a write to the job, which voids a start that has yet to land', () => {
  const evicted = workloadWith(admitted(1, condition('Evicted', 'True', 'Preempted', NOW)));
  const [first, ...others] = decide(jobWith(), [evicted]).writes;
  expect([first.kind, others]).toEqual([Job, []]);

  const { annotations } = first.patch.metadata;
  const voided = jobWith({}, { metadata: { annotations } });
  // The record stays for as long as the quota does, or a refused release would be a loop of writes.
  const [released, ...more] = decide(voided, [evicted]).writes;
  expect([released.status.admission, more]).toEqual([undefined, []]);
  expect(decide(voided, [workloadWith(released.status)]).writes).toMatchObject([{ kind: Job }]);
});

describe('a start that is refused', () => {
  test('is tried for two minutes', () => {
    const { writes } = decide(jobWith(), [workloadWith(admitted(119))], REFUSED);
    expect(writes).toMatchObject([{ verb: 'patch', patch: { spec: { suspend: false } } }]);
  });

  test('then gives its quota back, says why, and rejoins the queue after a backoff', () => {
    const [evicted] = decide(jobWith(), [workloadWith(admitted(120))], REFUSED).writes;
    expect(conditionIn(evicted, 'Evicted')).toMatchObject({ reason: 'FailedToStart' });
    const [released] = decide(jobWith(), [workloadWith(evicted.status)], REFUSED).writes;
    expect(released.status).toMatchObject({
      admission: undefined,
      accumulatedPastExecutionTimeSeconds: 120,
    });

    const backingOff = workloadWith(released.status);
    expect(decide(jobWith(), [backingOff]).outcome).toMatchObject({
      reason: 'RequeueBackoff',
      message: expect.stringContaining('a change freeze is on'),
    });
    const statusAt = (seconds) => {
      const view = viewOf([jobWith(), backingOff, ...QUEUES], { now: NOW + seconds * 1000 });
      return workloadController(scope).decide(backingOff, view).writes[0];
    };
    expect(statusAt(59).status.requeueState).toEqual({
      count: 1,
      requeueAt: timestamp(NOW + 60_000),
    });
    expect(statusAt(60).patch).toEqual({ status: { requeueState: { requeueAt: null } } });
  });
});

test('a flavor that changed since admission is never forced on a job', () => {
  const pinned = template({ cpu: 1 }, { nodeSelector: { pool: 'b' } });
  const held = workloadWith(admitted(), {
    podSets: [{ name: 'main', count: 1, template: pinned }],
  });
  const { writes } = decide(jobWith({ template: pinned }), [held]);
  expect(writes.map((write) => conditionIn(write, 'Evicted').message)).toEqual([
    expect.stringContaining('pool=a'),
  ]);
});

describe('an evicted job', () => {
  const evicted = workloadWith(admitted(9, condition('Evicted', 'True', 'Deactivated')));
  const startTime = timestamp(NOW - 9000);

  test('keeps its quota until its controller confirms the suspension', () => {
    const status = { startTime, conditions: [condition('Suspended', 'False')] };
    expect(decide(jobWith({}, { status }), [evicted])).toMatchObject({
      outcome: { reason: 'SuspensionNotConfirmed' },
      writes: [],
    });
  });

  test('gives it back a minute after its eviction, if it has no Pods and is still not confirmed', () => {
    const status = { startTime, conditions: [condition('Suspended', 'False')] };
    const late = workloadWith(
      admitted(99, condition('Evicted', 'True', 'Preempted', NOW - 60_000)),
    );
    expect(decide(jobWith({}, { status }), [late])).toMatchObject({
      outcome: { reason: 'SuspensionNotConfirmed' },
      writes: [{ verb: 'applyStatus', status: { admission: undefined } }],
      confirm: true,
    });
  });

  test('does so too a minute after its Workload is deleted', () => {
    const status = { startTime, conditions: [condition('Suspended', 'False')] };
    const deleted = workloadWith(admitted(99));
    deleted.metadata.deletionTimestamp = timestamp(NOW - 60_000);
    deleted.metadata.finalizers = ['kueue.x-k8s.io/resource-in-use'];
    const { writes } = decide(jobWith({}, { status }), [deleted]);
    expect(writes).toMatchObject([{ kind: { kind: 'Workload' }, verb: 'patch' }]);
  });

  test('is evicted again if it is admitted and still not confirmed', () => {
    const status = { startTime, conditions: [condition('Suspended', 'False')] };
    const [write] = decide(jobWith({}, { status }), [workloadWith(admitted(120))]).writes;
    expect(conditionIn(write, 'Evicted').reason).toBe('FailedToStart');
  });

  test('gives it back even if its template cannot be restored', () => {
    const status = { startTime, conditions: [condition('Suspended', 'True')] };
    const { writes, confirm } = decide(jobWith({}, { status }), [evicted], REFUSED);
    expect(writes).toMatchObject([
      { verb: 'applyStatus', status: { admission: undefined } },
      { verb: 'patch', subresource: 'status' },
    ]);
    expect(confirm).toBe(true);
  });
});

describe.each([
  ['Kueue started', undefined],
  ['has a corrupt record of its start', { 'headway.dev/added-by-queue': 'null' }],
])('a job that %s', (_, annotations) => {
  const held = workloadWith(admitted());
  const started = {
    metadata: {
      labels: { [QueueLabel.podSet]: 'main' },
      annotations: { 'kueue.x-k8s.io/workload': held.metadata.name },
    },
    ...template({ cpu: '1000m' }, { nodeSelector: { pool: 'a' }, tolerations: [{ key: 'spot' }] }),
  };

  test('runs on', () => {
    expect(
      decide(jobWith({ suspend: false, template: started }, { metadata: { annotations } }), [held])
        .writes,
    ).toEqual([]);
  });

  test('is restored from its Workload', () => {
    const [{ patch }] = decide(jobWith({ template: started }, { metadata: { annotations } }), [
      held,
    ]).writes;
    expect(patch.spec.template).toEqual({
      metadata: null,
      spec: { nodeSelector: null, tolerations: null },
    });
  });
});

test('of two matching Workloads, the one with quota is kept', () => {
  const idle = workloadWith();
  const held = workloadWith(admitted(), { name: 'z' });
  const metadata = { annotations: { 'headway.dev/added-by-queue': '{}' } };
  expect(decide(jobWith({ suspend: false }, { metadata }), [idle, held]).writes).toMatchObject([
    { verb: 'delete', target: idle },
  ]);
});

test('an admitted job that someone else resumed is stopped, as it is not tied to its flavor', () => {
  expect(decide(jobWith({ suspend: false }), [workloadWith(admitted())]).writes).toMatchObject([
    { patch: { spec: { suspend: true } } },
  ]);
});

describe('a Workload that someone made for a job outside the queue', () => {
  const metadata = { ownerReferences: [controllerReference(jobWith())] };
  const status = admitted(9, condition('Evicted', 'True', 'Deactivated'));
  const theirs = workload('theirs', [podSet({ cpu: 1 })], { metadata, status });
  const decideBeside = (status?) => {
    const free = jobWith({ suspend: false }, { metadata: { labels: {} }, status });
    return workloadController(scope).decide(theirs, viewOf([free, theirs, ...QUEUES]));
  };

  test('leaves that job running, and says that its creator must end an eviction', () => {
    expect(decideBeside()).toMatchObject({
      outcome: { reason: 'EvictionNotCompleted' },
      writes: [],
    });
  });

  test('loses its finalizer when it is deleted, as that job will never be stopped', () => {
    const gone = {
      deletionTimestamp: timestamp(NOW),
      finalizers: ['kueue.x-k8s.io/resource-in-use'],
    };
    const deleted = { ...theirs, metadata: { ...theirs.metadata, ...gone } };
    const free = jobWith({ suspend: false }, { metadata: { labels: {} } });
    expect(workloadController(scope).decide(deleted, viewOf([free, deleted])).writes).toMatchObject(
      [{ patch: { metadata: { finalizers: [] } } }],
    );
  });

  test('is handed to the reconciler that finishes it, once the job has ended', () => {
    expect(decideBeside({ conditions: [condition('Complete', 'True')] }).writes).toMatchObject([
      { patch: { metadata: { labels: { [QueueLabel.jobUid]: 'uid-j' } } } },
    ]);
  });
});

test('a job whose Workload was finished by someone else is stopped, and says so', () => {
  const finished = workloadWith(admitted(1, condition('Finished', 'True', 'OutOfSync')));
  expect(decide(jobWith({ suspend: false }), [finished]).writes).toMatchObject([
    { patch: { spec: { suspend: true } } },
  ]);
  expect(decide(jobWith(), [finished]).outcome).toMatchObject({ reason: 'WorkloadFinished' });
});

test('a suspended job in a namespace that is never queued says so', () => {
  const job = jobWith({}, { metadata: { namespace: 'kube-system' } });
  expect(decide(job, [])).toMatchObject({ outcome: { reason: 'NamespaceNotManaged' }, writes: [] });
});

describe('a JobSet', () => {
  const replicated = (name, more = {}, spec = {}) => ({
    name,
    template: { spec: { template: template({ cpu: 1 }), ...spec } },
    ...more,
  });
  const jobSet = (replicatedJobs, status?) =>
    stored(JobSet, 's', {
      metadata: { labels: queued },
      spec: { suspend: true, replicatedJobs },
      status,
    });

  test.each([
    ['not 19', Array.from({ length: 19 }, (_, i) => replicated(`r${i}`))],
    ['not 0', []],
    ['number of its Pods', [replicated('a', { replicas: 2_000_000_000 }, { parallelism: 2 })]],
    ['number of its Pods', [replicated('a', {}, { parallelism: 'many' })]],
    ['number of its Pods', [replicated('a', {}, { parallelism: { toString: 'a' } })]],
    ['priorityClassName', [replicated('a', {}, { template: { spec: { priorityClassName: {} } } })]],
    ['spec.replicatedJobs[0].template.spec.template: is required', [{ name: 'a', template: {} }]],
    ['requests[cpu]', [replicated('a', {}, { template: template({ cpu: 'lots' }) })]],
  ])('that can have no Workload says why: %s', (text, replicatedJobs) => {
    const { outcome } = jobController(jobSetKind, scope).decide(
      jobSet(replicatedJobs),
      viewOf(QUEUES),
    );
    expect(outcome).toMatchObject({ reason: 'InvalidJob', message: expect.stringContaining(text) });
  });

  test.each([
    ['is suspended', { suspend: true }, undefined, [{ patch: { spec: { suspend: true } } }]],
    ['has ended', {}, { conditions: [condition('Completed', 'True')] }, [{ verb: 'patch' }]],
    ['is yet to be stopped, and would resume it', {}, undefined, []],
  ])('with no Workload decides the fate of its running Job if it %s', (_, spec, status, writes) => {
    const parent = { ...jobSet([], status), spec: { replicatedJobs: [replicated('w')], ...spec } };
    const metadata = { name: 's-w-0', ownerReferences: [controllerReference(parent)] };
    expect(decide(jobWith({ suspend: false }, { metadata }), [parent]).writes).toMatchObject(
      writes,
    );
  });

  test('that has ended leaves a Job alone whose Pods have all succeeded', () => {
    const status = { conditions: [condition('Completed', 'True')] };
    const parent = { ...jobSet([], status), spec: { replicatedJobs: [replicated('w')] } };
    const metadata = { name: 's-w-0', ownerReferences: [controllerReference(parent)] };
    const child = jobWith({ suspend: false, parallelism: 1, completions: 1 }, { metadata });
    const pod = {
      kind: 'Pod',
      metadata: {
        ...child.metadata,
        name: 'p',
        uid: 'p',
        ownerReferences: [controllerReference(child)],
      },
      spec: child.spec.template.spec,
      status: { phase: 'Succeeded' },
    };
    expect(decide(child, [parent, pod]).writes).toEqual([]);
  });

  test.each([
    [{}, false],
    [{ fetch: { ready: 1 } }, true],
    [{ fetch: { succeeded: 1 } }, false],
    [{ fetch: { succeeded: 1 }, serve: { ready: 1 } }, false],
    [{ fetch: { succeeded: 1 }, serve: { ready: 1 }, train: { ready: 1 } }, true],
  ])('expects only the Pods whose turn has come: %j is ready: %p', (counts, expected) => {
    const stages = [
      replicated('fetch'),
      replicated('serve', { dependsOn: [{ name: 'fetch', status: 'Complete' }] }),
      replicated('train', { dependsOn: [{ name: 'serve', status: 'Ready' }] }),
    ];
    const replicatedJobsStatus = Object.entries(counts).map(([name, some]) => ({
      name,
      ready: 0,
      succeeded: 0,
      ...some,
    }));
    expect(jobSetKind.podsReady(jobSet(stages, { replicatedJobsStatus }))).toBe(expected);
  });
});

describe('a Job that was granted fewer Pods than it asks for', () => {
  const granted = (podSet, more = {}) => {
    const { admission, conditions } = admitted();
    const status = {
      conditions,
      admission: { ...admission, podSetAssignments: [{ name: 'main', count: 2 }] },
    };
    return workloadWith(
      { ...status, ...more },
      { podSets: [{ name: 'main', count: 3, template: template({ cpu: 1 }), ...podSet }] },
    );
  };

  const annotations = { 'kueue.x-k8s.io/job-min-parallelism': '1' };
  const started = {
    metadata: { annotations: { 'kueue.x-k8s.io/workload': workloadWith().metadata.name } },
    ...template({ cpu: 1 }),
  };

  test('is stopped if it gets its full size past the webhook', () => {
    const job = jobWith(
      { suspend: false, parallelism: 3, template: started },
      { metadata: { annotations } },
    );
    expect(decide(job, [granted({ minCount: 1 })]).writes).toMatchObject([
      { patch: { spec: { suspend: true } } },
    ]);
  });

  test('by Kueue runs on once it needs no more than those', () => {
    const job = jobWith(
      { suspend: false, parallelism: 2, completions: 3, template: started },
      { metadata: { annotations }, status: { succeeded: 1 } },
    );
    const held = granted({ minCount: 1 }, { reclaimablePods: [{ name: 'main', count: 1 }] });
    expect(decide(job, [held]).writes).toEqual([]);
  });

  test.each([
    [1, []],
    [0, ['Outgrown']],
  ])('as some were done, and now has %i done, is evicted for %j', (count, reasons) => {
    const held = granted({}, { reclaimablePods: [{ name: 'main', count }] });
    const view = viewOf([jobWith({ suspend: false, parallelism: 3 }), held, ...QUEUES]);
    const { writes } = workloadController(scope).decide(held, view);
    expect(writes.map((write) => conditionIn(write, 'Evicted').reason)).toEqual(reasons);
  });
});

describe('an admitted Workload', () => {
  const decideFor = (held, jobStatus?) => {
    const view = viewOf([jobWith({ suspend: false }, { status: jobStatus }), held, ...QUEUES]);
    return workloadController(scope).decide(held, view).writes[0]?.status;
  };

  test.each([
    [1799, undefined, undefined, undefined],
    [1800, undefined, undefined, 60],
    [1800, 3, undefined, 480],
    [1800, 4000, undefined, 3600],
    // The operator was down when it got ready.
    [1800, undefined, { ready: 1 }, undefined],
  ])(
    'not ready after %i s, with %p earlier backoffs and the job at %j, backs off for %p s',
    (age, count, jobStatus, backoff) => {
      const status = decideFor(
        workloadWith({ ...admitted(age), requeueState: { count } }),
        jobStatus,
      );
      expect(status?.requeueState.requeueAt).toBe(backoff && timestamp(NOW + backoff * 1000));
    },
  );

  test.each([
    [39, undefined],
    [40, 'MaximumExecutionTimeExceeded'],
  ])('with 100 s to run and 60 used before, after %i s more is marked %p', (age, reason) => {
    const status = { ...admitted(age), accumulatedPastExecutionTimeSeconds: 60 };
    const written = decideFor(workloadWith(status, { maximumExecutionTimeSeconds: 100 }));
    expect(written && conditionIn({ status: written }, 'DeactivationTarget').reason).toBe(reason);
  });
});
