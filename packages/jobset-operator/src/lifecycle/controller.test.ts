import { describe, expect, test } from '@jest/globals';
import { APPLIED_BY_TRAINJOB } from '@headway-k8s/api';
import { controllerReference } from '@headway-k8s/core';
import { viewOf } from '@headway-k8s/core/internal';
import fc from 'fast-check';
import {
  at,
  counts,
  failed,
  jobOf,
  jobSetOf,
  NO_GATES,
  replicated,
  serviceOf,
  succeeded,
  T0,
} from '../jobset.fixture.js';
import { jobSetController } from './controller.js';

const controller = jobSetController(NO_GATES);

function decide(jobSet, objects = [], seconds = 0, refusals) {
  const decision = controller.decide(
    jobSet,
    viewOf([serviceOf(jobSet), ...objects], { now: T0 + seconds * 1000, refusals }),
  );
  const writes = [...(decision.writes ?? [])];
  return {
    ...decision,
    writes,
    plan: writes.map(
      ({ verb, manifest, target }) => `${verb} ${(manifest ?? target).metadata.name}`,
    ),
    failure: decision.status?.conditions?.find(({ type }) => type === 'Failed'),
  };
}

const withStatus = (jobSet, status) => ({ ...jobSet, status });
const three = jobSetOf({ replicatedJobs: [replicated('a', { replicas: 3 })] });

describe('a result that only the Pods show', () => {
  const job = { completions: 1, backoffLimit: 0 };
  const pair = (spec, status) =>
    jobSetOf({ replicatedJobs: [replicated('a', { replicas: 2, job })], ...spec }, { status });
  const withPods = (jobSet, ...phases) =>
    phases.flatMap((phase, index) => {
      const owner = jobOf(jobSet, 'a', index);
      const { metadata, spec } = owner.spec.template;
      const own = {
        name: `pod-${index}`,
        namespace: 'ns',
        creationTimestamp: at(-10),
        annotations: { 'batch.kubernetes.io/job-completion-index': '0' },
        ownerReferences: [controllerReference(owner)],
      };
      return [owner, { kind: 'Pod', metadata: { ...metadata, ...own }, spec, status: { phase } }];
    });

  test('completes the JobSet, whose Jobs are then left to complete', () => {
    const objects = withPods(pair(), 'Succeeded', 'Succeeded');
    const { status } = decide(pair(), objects);
    expect(status.terminalState).toBe('Completed');
    expect(decide(pair({}, status), objects.slice(0, -1)).plan).toEqual([]);
  });

  test('is no success of one Job alone, on which another could start', () => {
    const { status } = decide(pair(), withPods(pair(), 'Succeeded', 'Running'));
    expect(status.replicatedJobsStatus).toEqual([counts('a')]);
  });

  test('fails the JobSet, which keeps the failed Job for its logs', () => {
    const objects = withPods(pair(), 'Running', 'Failed');
    const { status, failure } = decide(pair(), objects);
    expect(failure.message).toContain('first failed job: js-a-1');
    expect(decide(pair({}, status), objects).plan).toEqual(['delete js-a-0']);
  });

  const ofTrainJob = {
    annotations: { [APPLIED_BY_TRAINJOB]: '' },
    ownerReferences: [
      {
        apiVersion: 'trainer.kubeflow.org/v1alpha1',
        kind: 'TrainJob',
        name: 'js',
        controller: true,
      },
    ],
  };
  test.each([
    ['restarts the JobSet', {}, 1],
    ['is not matched against rules', { rules: [{ action: 'RestartJobSet' }] }, 0],
    ["does not overtake another Job's success", { successPolicy: { operator: 'Any' } }, 0],
    ['leaves a new Pod for its log to be read', { seconds: -9 }, 0],
    ['leaves a TrainJob time to note the Pod', { metadata: ofTrainJob }, 0],
  ])('%s', (_, { rules, successPolicy, seconds, metadata }, restarts) => {
    const jobSet = pair({ failurePolicy: { maxRestarts: 1, rules }, successPolicy });
    Object.assign(jobSet.metadata, metadata);
    const objects = withPods(jobSet, 'Running', 'Failed');
    expect(decide(jobSet, objects, seconds).status.restarts).toBe(restarts);
  });
});

describe('failure rules', () => {
  const policy = (failurePolicy, status) =>
    jobSetOf({ replicatedJobs: [replicated('a'), replicated('b')], failurePolicy }, { status });
  const fail = (rule) => ({ action: 'FailJobSet', ...rule });

  test.each([
    ['no policy blames the earliest', undefined, 'FailedJobs', 'js-b-0'],
    ['no rule and no restarts left', {}, 'ReachedMaxRestarts', 'js-b-0'],
    [
      'a target',
      { rules: [fail({ targetReplicatedJobs: ['a'] })] },
      'FailJobSetFailurePolicyAction',
      'js-a-0',
    ],
    [
      'a reason',
      { rules: [fail({ onJobFailureReasons: ['PodFailurePolicy'] })] },
      'FailJobSetFailurePolicyAction',
      'js-a-0',
    ],
    [
      'an unanchored pattern',
      { rules: [fail({ onJobFailureMessagePatterns: ['x', 'code 4\\d'] })] },
      'FailJobSetFailurePolicyAction',
      'js-a-0',
    ],
    [
      'a rule that fits only in part',
      { rules: [fail({ targetReplicatedJobs: ['b'], onJobFailureReasons: ['PodFailurePolicy'] })] },
      'ReachedMaxRestarts',
      'js-b-0',
    ],
    [
      'rule order before time',
      { rules: [fail({ targetReplicatedJobs: ['a'] }), { action: 'RestartJobSet' }] },
      'FailJobSetFailurePolicyAction',
      'js-a-0',
    ],
  ])('%s', (_, failurePolicy, reason, failedJob) => {
    const jobSet = policy(failurePolicy);
    const { failure } = decide(jobSet, [
      jobOf(jobSet, 'a', 0, failed('PodFailurePolicy', 9, 'exit code 42 matched')),
      jobOf(jobSet, 'b', 0, failed('BackoffLimitExceeded', 5)),
    ]);
    expect(failure.reason).toBe(reason);
    expect(failure.message).toContain(`(first failed job: ${failedJob})`);
  });

  test('a restart is stored, with its counts reset, before any Job is deleted', () => {
    const jobSet = policy({ maxRestarts: 1 });
    const jobs = [jobOf(jobSet, 'a', 0, failed()), jobOf(jobSet, 'b', 0, succeeded())];
    const { status, plan } = decide(jobSet, jobs);
    expect(plan).toEqual([]);
    expect(status).toMatchObject({
      restarts: 1,
      restartsCountTowardsMax: 1,
      replicatedJobsStatus: [counts('b'), counts('a')],
    });
    expect(decide(withStatus(jobSet, status), jobs).plan).toEqual([
      'delete js-a-0',
      'delete js-b-0',
    ]);
  });

  test('restarts of single Jobs use up maxRestarts too', () => {
    const used = counts('b', { jobRestarts: [1], jobRestartsCountTowardsMax: [1] });
    const jobSet = policy({ maxRestarts: 1 }, { replicatedJobsStatus: [used] });
    expect(decide(jobSet, [jobOf(jobSet, 'a', 0, failed())]).failure.reason).toBe(
      'ReachedMaxRestarts',
    );
  });

  test('a failure that deleting a Job caused is not counted', () => {
    const jobSet = policy(undefined);
    const job = jobOf(jobSet, 'a', 0, {
      ...failed(undefined, 6),
      metadata: { deletionTimestamp: at(5) },
    });
    expect(decide(jobSet, [job]).failure).toBeUndefined();
  });

  test.each([
    [1, 0.9, []],
    [1, 1, ['delete js-a-0', 'create js-b-0']],
    [4, 7.9, []],
    [4, 8, ['delete js-a-0', 'create js-b-0']],
    [5000, 59, []],
    [5000, 60, ['delete js-a-0', 'create js-b-0']],
  ])('unlimited restart %d, %d s after the attempt began, plans %j', (restarts, seconds, plan) => {
    const jobSet = policy({ rules: [{ action: 'RestartJobSetAndIgnoreMaxRestarts' }] });
    const job = jobOf(jobSet, 'a', 0, failed());
    expect(decide(withStatus(jobSet, { restarts }), [job], seconds).plan).toEqual(plan);
  });

  test("one Job's backoff holds no other Job", () => {
    const jobSet = policy({ rules: [{ action: 'RestartJobAndIgnoreMaxRestarts' }] });
    const status = { replicatedJobsStatus: [counts('a', { jobRestarts: [3] })] };
    const { plan, outcome } = decide(withStatus(jobSet, status), [jobOf(jobSet, 'a', 0, failed())]);
    expect([plan, outcome.reason]).toEqual([['create js-b-0'], 'RestartBackoff']);
  });
});

describe('a succeeded Job that is gone', () => {
  const stored = withStatus(three, {
    replicatedJobsStatus: [counts('a', { succeeded: 1, active: 2 })],
  });
  const annotated = (record) => ({
    ...stored,
    metadata: { ...stored.metadata, annotations: { 'jobset.headway.dev/succeeded': record } },
  });
  const record = (fields) =>
    JSON.stringify({
      version: 1,
      uid: 'js-uid',
      restarts: 0,
      jobs: [{ name: 'a', indexes: [1] }],
      ...fields,
    });

  test('is inferred from the count when no other Job is missing, and is then recorded', () => {
    const { writes, plan } = decide(stored, [jobOf(three, 'a', 0), jobOf(three, 'a', 2)]);
    expect(plan).toEqual(['patch js']);
    expect(writes[0].patch.metadata.annotations).toEqual(annotated(record()).metadata.annotations);
  });

  test('is known from its record when a second Job is missing', () => {
    const decision = decide(annotated(record()), [jobOf(three, 'a', 0)]);
    expect(decision).toMatchObject({ plan: ['create js-a-2'], confirm: true });
  });

  test.each([
    ["another JobSet's record", record({ uid: 'other' })],
    ["another attempt's record", record({ restarts: 1 })],
    ['a broken record', '{"jobs":'],
  ])('runs again with %s, once the count that could mislead is withdrawn', (_, text) => {
    const jobs = [jobOf(three, 'a', 0)];
    const { plan, status } = decide(annotated(text), jobs);
    expect(plan).toEqual([]);
    const next = decide(withStatus(annotated(text), status), jobs);
    expect(next.plan).toEqual(['create js-a-1', 'create js-a-2']);
  });

  test.each([
    ['one Job of three', 3],
    ['all the Jobs of one replicated job', 1],
    ['one Job of more than a pass can create', 1000],
  ])('is on record from the pass that sees %s succeed, before any other write', (_, replicas) => {
    const jobSet = jobSetOf({ replicatedJobs: [replicated('a', { replicas }), replicated('b')] });
    const suspended = jobOf({ ...jobSet, spec: { ...jobSet.spec, suspend: true } }, 'b', 0);
    const { writes } = decide(jobSet, [jobOf(jobSet, 'a', 0, succeeded()), suspended]);
    expect(writes[0].patch.metadata.annotations).toEqual(
      annotated(record({ jobs: [{ name: 'a', indexes: [0] }] })).metadata.annotations,
    );
  });

  test('is recorded once', () => {
    const jobs = [jobOf(three, 'a', 0), jobOf(three, 'a', 1, succeeded()), jobOf(three, 'a', 2)];
    expect(decide(annotated(record()), jobs).plan).toEqual([]);
  });
});

test.each([
  [0, true],
  [1, false],
])('with %i Pods left, the counts of a suspended JobSet are awaited: %s', (active, isAwaited) => {
  const conditions = [{ type: 'Suspended', status: 'True' }];
  const status = { conditions, replicatedJobsStatus: [counts('a', { active: 1 })] };
  const jobSet = jobSetOf({ suspend: true }, { status });
  const job = jobOf(jobSet, 'a', 0, { status: { active } });
  expect(decide(jobSet, [job]).isStatusAwaited).toBe(isAwaited);
});

describe('resuming', () => {
  test.each([
    ['a gang that has all its ranks', 2, {}, 'patch js-a-0'],
    ['a gang that has just succeeded', 2, { completedIndexes: '0,1' }, 'patch js-a-0'],
    [
      'a gang that is failing',
      2,
      { completedIndexes: '0', conditions: [{ type: 'FailureTarget', status: 'True' }] },
      'patch js-a-0',
    ],
    ['a gang with a finished rank', 2, { completedIndexes: '0' }, 'delete js-a-0'],
    [
      'a work queue with finished items',
      9,
      { completedIndexes: '0-3', succeeded: 4 },
      'patch js-a-0',
    ],
  ])('%s', (_, completions, status, write) => {
    const jobSet = jobSetOf({
      replicatedJobs: [replicated('a', { job: { parallelism: 2, completions } })],
      startupPolicy: { startupPolicyOrder: 'InOrder' },
      failurePolicy: { rules: [{ action: 'FailJobSet' }] },
    });
    const job = jobOf({ ...jobSet, spec: { ...jobSet.spec, suspend: true } }, 'a', 0, { status });
    expect(decide(jobSet, [job]).plan).toEqual([write]);
  });

  test('a running Job with superseded selectors is stopped first, unless it was adopted', () => {
    const placed = (flavor) =>
      jobSetOf({ replicatedJobs: [replicated('a', { pod: { nodeSelector: { flavor } } })] });
    const job = jobOf(placed('spot'), 'a', 0);
    expect(decide(placed('reserved'), [job]).writes[0].patch).toEqual({ spec: { suspend: true } });
    delete job.metadata.annotations['jobset.headway.dev/pod-settings'];
    expect(decide(placed('reserved'), [job]).plan).toEqual([]);
  });
});

test.each([
  [422, 'Job.batch "js-a-0" is invalid: spec.template: bad', 'JobCreationFailed'],
  [400, 'Job in version "v1" cannot be handled as a Job: json: bad', 'JobCreationFailed'],
  [422, 'jobs.batch "js-a-0" is forbidden: ValidatingAdmissionPolicy denied request', undefined],
  [422, 'admission webhook "w" denied the request: Job.batch "js-a-0" is invalid', undefined],
  [403, 'jobs.batch "js-a-0" is forbidden: exceeded quota', undefined],
])('the refusal %d %s fails the JobSet with %s', (code, message, reason) => {
  expect(decide(jobSetOf(), [], 0, { 'Job/js-a-0': { code, message } }).failure?.reason).toBe(
    reason,
  );
});

test.each([
  ['has finished', {}, { conditions: [{ type: 'Failed', status: 'True' }] }],
  ['is being deleted', { deletionTimestamp: at(0) }, undefined],
])('a JobSet that %s names the finalizer that holds one of its Jobs', (_, metadata, status) => {
  const jobSet = jobSetOf({}, { metadata, status });
  const outcomeWith = (...finalizers) =>
    decide(jobSet, [jobOf(jobSet, 'a', 0, { metadata: { deletionTimestamp: at(0), finalizers } })])
      .outcome;
  expect(outcomeWith('foregroundDeletion')).toEqual({ state: 'settled' });
  expect(outcomeWith('a.io/b')).toMatchObject({
    reason: 'JobTerminating',
    message: expect.stringMatching(/js-a-0 .* finalizer a.io\/b/),
  });
});

test('a check fails a JobSet only before it has begun', () => {
  const jobSet = jobSetOf({ failurePolicy: { rules: [{ action: 'RestartJob' }] } });
  expect(decide(jobSet).failure.reason).toBe('InvalidSpec');
  expect(decide(jobSet, [jobOf(jobSet, 'a', 0)]).failure).toBeUndefined();
});

test("a Job takes a template's misspelt metadata, for the server to warn of, and no identity", () => {
  const { template } = replicated('a');
  template.metadata = {
    lables: { a: 'b' },
    name: 'x',
    resourceVersion: '1',
    finalizers: ['a.io/b'],
  };
  const [{ manifest }] = decide(jobSetOf({ replicatedJobs: [{ name: 'a', template }] })).writes;
  const { labels, annotations, ownerReferences, ...rest } = manifest.metadata;
  expect(rest).toEqual({ lables: { a: 'b' }, name: 'js-a-0', namespace: 'ns' });
});

test('a pass plans a bounded number of 20,000 Jobs', () => {
  const { plan } = decide(jobSetOf({ replicatedJobs: [replicated('a', { replicas: 20_000 })] }));
  expect(plan).toHaveLength(250);
});

test('junk anywhere in a template gives a Job for the server to check, or a failure with a path', () => {
  const sample = () =>
    jobSetOf({
      replicatedJobs: [
        replicated('a', {
          job: {
            parallelism: 1,
            completions: 1,
            completionMode: 'Indexed',
            ttlSecondsAfterFinished: 1,
          },
          podMetadata: { labels: { a: 'b' }, annotations: { a: 'b' } },
          pod: {
            containers: [{ volumeMounts: [{ name: 'data' }] }],
            initContainers: [{ name: 'init' }],
            volumes: [{ name: 'tmp' }],
            restartPolicy: 'Never',
            nodeSelector: { a: 'b' },
            tolerations: [{ key: 'a' }],
            schedulingGates: [{ name: 'a' }],
          },
        }),
      ],
      volumeClaimPolicies: [{ templates: [{ metadata: { name: 'data', labels: {} }, spec: {} }] }],
    });
  const places = (parent) =>
    Object.entries(parent).flatMap(([key, value]) => [
      [parent, key],
      ...(typeof value === 'object' ? places(value) : []),
    ]);
  const placesIn = ({ spec }) => [
    ...places(spec.replicatedJobs[0].template),
    ...places(spec.volumeClaimPolicies[0].templates[0]),
  ];
  const claim = { kind: 'PersistentVolumeClaim', metadata: { name: 'data-js', namespace: 'ns' } };

  const place = fc.nat(placesIn(sample()).length - 1);
  const property = fc.property(place, fc.jsonValue({ maxDepth: 2 }), (position, junk) => {
    const jobSet = sample();
    const [parent, key] = placesIn(jobSet)[position];
    parent[key] = junk;
    const { failure, plan } = decide(jobSet, [claim]);
    expect(failure?.message ?? plan.join()).toMatch(/^spec\.\w+\[0\]\.|^create js-a-0$/);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});
