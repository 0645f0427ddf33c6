import { describe, expect, test } from '@jest/globals';
import { describeFieldErrors } from '@headway-k8s/core';
import { JOB_KINDS, resultOf } from '@headway-k8s/jobs';
import { condition, template } from '../objects.fixture.js';
import { configuredKind } from './configured-kind.js';
import { isElastic } from './elastic.js';
import { jobErrors } from './validation.js';
import { desiredSpecOf } from './workloads.js';

const kindNamed = (kind) => JOB_KINDS.find((jobKind) => jobKind.kind.kind === kind);
const object = (spec, status?, annotations?) => ({ metadata: { annotations }, spec, status });
const sizes = (jobKind, job) =>
  desiredSpecOf(jobKind, job)
    .podSets.map(({ name, count }) => `${name}=${count}`)
    .join(' ');
const pod = template({ cpu: 1 });

describe('a Job', () => {
  const jobKind = kindNamed('Job');
  test.each([
    [{ parallelism: 4, completions: 9 }, { succeeded: 5 }, 0],
    [{ parallelism: 4, completions: 9 }, { succeeded: 7 }, 2],
    [{ parallelism: 10, completions: 4 }, { succeeded: 1 }, 1],
    [{ parallelism: 4 }, { succeeded: 1 }, 1],
    [{ parallelism: 6, completions: 6 }, { succeeded: 1, failedIndexes: '1,3-5' }, 5],
  ])('of %j at %j can give back %i Pods', (spec, status, expected) => {
    expect(jobKind.podSets(object(spec, status))[0].reclaimable).toBe(expected);
  });

  test.each([
    [{ parallelism: 3, completions: 3 }, { ready: 2 }, false],
    [{ parallelism: 3, completions: 3 }, { ready: 2, failedIndexes: '0' }, true],
    [{ parallelism: 3 }, { ready: 1, succeeded: 1 }, true],
  ])('of %j at %j is ready: %p', (spec, status, expected) => {
    expect(jobKind.podsReady(object(spec, status))).toBe(expected);
  });

  test.each([
    ['job-min-parallelism', '4', 'below the 4 Pods'],
    ['job-min-parallelism', '0', 'above 0'],
    ['job-min-parallelism', '1.5', 'whole number'],
    ['job-completions-equal-parallelism', 'yes', 'true or false'],
    ['job-completions-equal-parallelism', 'true', 'Indexed'],
    ['prebuilt-workload-name', 'Not A Name', 'name of a Workload'],
    ['admission-gated-by', 'a.io/x,a.io/x', 'listed twice'],
  ])('with %s: %j is refused', (key, value, expected) => {
    const spec = { parallelism: 4, completions: 4, template: pod };
    const job = object(spec, undefined, { [`kueue.x-k8s.io/${key}`]: value });
    expect(jobErrors(jobKind, job)).toEqual([
      { field: expect.stringContaining(key), message: expect.stringContaining(expected) },
    ]);
  });
});

describe('a Kubeflow job', () => {
  test('that an autoscaler resizes is accepted, and is elastic', () => {
    const job = object({
      elasticPolicy: { minReplicas: 1, maxReplicas: 3, metrics: [{ type: 'Resource' }] },
      pytorchReplicaSpecs: { Worker: { replicas: 2, template: pod } },
    });
    const jobKind = kindNamed('PyTorchJob');
    expect(jobErrors(jobKind, job)).toEqual([]);
    expect(isElastic({ jobKind, job })).toBe(true);
  });

  test.each([
    [
      'TFJob',
      { tfReplicaSpecs: { Worker: { replicas: 3 }, ps: {}, Chief: {} } },
      'chief=1 ps=1 worker=3',
    ],
    ['MPIJob', { mpiReplicaSpecs: { Worker: {}, Launcher: {} } }, 'launcher=1 worker=0'],
    [
      'MXJob',
      { mxReplicaSpecs: { Tuner: {}, Worker: {}, Scheduler: {} } },
      'scheduler=1 worker=1 tuner=1',
    ],
  ])('%s has its pod sets in order', (kind, spec, expected) => {
    expect(sizes(kindNamed(kind), object(spec))).toBe(expected);
  });

  test.each([
    [{ active: 1 }, false],
    [{ active: 1, succeeded: 1 }, true],
  ])('that is Running with the workers %j is ready: %p', (Worker, expected) => {
    const status = {
      conditions: [condition('Running', 'True')],
      replicaStatuses: { Master: { active: 1 }, Worker },
    };
    const job = object({ pytorchReplicaSpecs: { Master: {}, Worker: { replicas: 2 } } }, status);
    expect(kindNamed('PyTorchJob').podsReady(job)).toBe(expected);
  });
});

describe('a RayJob', () => {
  const jobKind = kindNamed('RayJob');
  const rayJob = (spec = {}, cluster = {}, head = pod) =>
    object({
      shutdownAfterJobFinishes: true,
      ...spec,
      rayClusterSpec: { headGroupSpec: { template: head }, ...cluster },
    });
  const headOf = (job) =>
    desiredSpecOf(jobKind, job).podSets[0].template.spec.containers.map(
      (c) => c.resources.requests,
    );
  const group = (groupName, more = {}) => ({
    groupName,
    minReplicas: 1,
    maxReplicas: 3,
    template: pod,
    ...more,
  });

  test.each([
    ['K8sJobMode', 'head=1 few=1 many=6 submitter=1'],
    ['', 'head=1 few=1 many=6 submitter=1'],
    ['HTTPMode', 'head=1 few=1 many=6'],
  ])(
    'in the mode %j is charged for the workers that its operator will make',
    (submissionMode, expected) => {
      const workerGroupSpecs = [
        group('few', { replicas: 0 }),
        group('many', { replicas: 9, numOfHosts: 2 }),
      ];
      expect(sizes(jobKind, rayJob({ submissionMode }, { workerGroupSpecs }))).toBe(expected);
    },
  );

  test('in SidecarMode is charged for the submitter in its head', () => {
    expect(headOf(rayJob({ submissionMode: 'SidecarMode' }))).toEqual([
      { cpu: 1 },
      { cpu: '500m', memory: '200Mi' },
    ]);
  });

  test.each([
    [{ requests: { cpu: '100m', memory: '1Gi' } }, { cpu: '200m', memory: '1Gi' }],
    [{ limits: { cpu: 4 } }, { memory: '256Mi' }],
  ])('with Redis and a head of %j requests %j', (resources, expected) => {
    const head = { spec: { containers: [{ resources }] } };
    expect(headOf(rayJob({}, { gcsFaultToleranceOptions: {} }, head))).toEqual([expected]);
  });

  test.each([
    [rayJob({}, { workerGroupSpecs: [group('head')] }), 'head, must be a unique'],
    [rayJob({ submissionMode: 'SidecarMode' }, {}, { spec: { containers: 7 } }), 'must be a list'],
    [
      object({ shutdownAfterJobFinishes: true }),
      'rayClusterSpec.headGroupSpec.template: is required',
    ],
  ])('that can have no Workload says why: %#', (job, expected) => {
    expect(desiredSpecOf(jobKind, job).podSets).not.toEqual([]);
    expect(describeFieldErrors(jobErrors(jobKind, job))).toContain(expected);
  });

  test.each([
    ['', undefined, 'at rest'],
    ['Suspended', undefined, 'at rest'],
    ...['Initializing', 'Waiting', 'Running', 'Retrying', 'Suspending'].map((s) => [
      s,
      undefined,
      'active',
    ]),
    ['Complete', 'SUCCEEDED', 'succeeded'],
    ['Complete', 'STOPPED', 'failed'],
    ['Failed', 'SUCCEEDED', 'failed'],
    ['ValidationFailed', undefined, 'failed'],
  ])('that is %j with %j is %s', (jobDeploymentStatus, jobStatus, expected) => {
    const job = object({}, { jobDeploymentStatus, jobStatus });
    const ending = resultOf(jobKind, job);
    const live = jobKind.isActive(job) ? 'active' : 'at rest';
    expect(ending ? (ending.succeeded ? 'succeeded' : 'failed') : live).toBe(expected);
  });
});

describe('a configured kind', () => {
  const jobKind = configuredKind({
    apiVersion: 'example.com/v1',
    kind: 'Sweep',
    plural: 'sweeps',
    suspend: 'spec.paused',
    podSets: [
      { name: 'driver', template: 'spec.driver' },
      { forEach: 'spec.groups', name: 'id', template: 'pod', count: 'size' },
    ],
    succeeded: { condition: 'Done' },
    failed: { path: 'status.phase', values: ['Broken', 'Lost'] },
    active: { path: 'status.busy', values: [true] },
    ready: { condition: 'Up' },
  });

  test.each([
    [[{ id: 'A', size: 2 }, {}], 'driver=1 a=2 1=1'],
    [{ b: { size: 0 }, a: {} }, 'driver=1 a=1 b=0'],
    [undefined, 'driver=1'],
  ])('with the groups %j has the pod sets %s', (groups, expected) => {
    expect(sizes(jobKind, object({ groups }))).toBe(expected);
  });

  test.each([
    [{}, 'spec.driver: is required'],
    [{ driver: pod, groups: [{ pod, size: '2' }] }, 'spec.groups[0].pod: the number of its Pods'],
  ])('with the spec %j is refused', (spec, expected) => {
    expect(describeFieldErrors(jobErrors(jobKind, object(spec)))).toContain(expected);
  });

  test.each([
    [undefined, [undefined, false, false]],
    [
      { conditions: [null, condition('Done', 'False'), condition('Up', 'True')], busy: true },
      [undefined, true, true],
    ],
    [
      { conditions: [condition('Done', 'True')] },
      [{ succeeded: true, message: 'Done is True.' }, false, false],
    ],
    [{ phase: 'Lost' }, [{ succeeded: false, message: 'status.phase is "Lost".' }, false, false]],
  ])('reads the status %j', (status, expected) => {
    const job = object({}, status);
    expect([resultOf(jobKind, job), jobKind.isActive(job), jobKind.podsReady(job)]).toMatchObject(
      expected,
    );
  });
});
