// Jobs that pass between Kueue and this operator while they run.
import { describe, expect, test } from '@jest/globals';
import { QueueLabel } from '@headway-k8s/api';
import { controllerReference, describeAmounts, podRequests } from '@headway-k8s/core';
import { viewOf } from '@headway-k8s/core/internal';
import { batchJobKind, kubeflowKinds, rayClusterKind, rayJobKind } from '@headway-k8s/jobs';
import { DEFAULT_SETTINGS } from '../../config/settings.js';
import { createWorkload, desiredSpecOf, workloadName } from '../../integrations/workloads.js';
import { condition, queued, stored, template, workload } from '../../objects.fixture.js';
import { jobController } from './controller.js';

const scope = {
  jobKinds: [batchJobKind, rayClusterKind],
  gatedKinds: [],
  settings: DEFAULT_SETTINGS,
};
const STOP = [{ patch: { spec: { suspend: true } } }];
const containing = (container) => ({ spec: { containers: [{ name: 'main', ...container }] } });

/** With TopologyAwareScheduling off, Kueue does not name the Workload on a template. */
const startedAs = (podSet, { spec }) => ({
  metadata: { labels: { [QueueLabel.podSet]: podSet } },
  spec: { ...spec, nodeSelector: { pool: 'a' } },
});

function writesFor(jobKind, spec, podSets, annotations?) {
  const job = stored(jobKind.kind, 'j', { metadata: { labels: queued }, spec });
  const podSetAssignments = podSets.map(({ name, count }) => ({ name, count }));
  const held = workload(workloadName(jobKind.kind, job), podSets, {
    metadata: {
      labels: { [QueueLabel.jobUid]: job.metadata.uid },
      annotations,
      ownerReferences: [controllerReference(job)],
    },
    status: {
      conditions: ['QuotaReserved', 'Admitted'].map((type) => condition(type, 'True', type)),
      admission: { clusterQueue: 'pool', podSetAssignments },
    },
  });
  return [...(jobController(jobKind, scope).decide(job, viewOf([job, held])).writes ?? [])];
}

describe('a Job that Kueue started without naming its Workload', () => {
  const pod = template({ cpu: 1 });
  const decide = (spec) =>
    writesFor(batchJobKind, spec, [{ name: 'main', count: 1, template: pod }]);

  test('runs on', () => expect(decide({ template: startedAs('main', pod) })).toEqual([]));

  test("loses its flavor's selector once it is stopped", () => {
    expect(decide({ suspend: true, template: startedAs('main', pod) })).toMatchObject([
      { patch: { spec: { template: { metadata: null, spec: { nodeSelector: null } } } } },
    ]);
  });

  test('is told from one that someone else resumed', () => {
    expect(decide({ template: pod })).toMatchObject(STOP);
  });
});

describe('a RayCluster that Kueue charged less than we would', () => {
  const limits = { cpu: 4, memory: '1Gi' };
  const worker = template({ cpu: 1 });
  const podSets = [
    {
      name: 'head',
      count: 1,
      template: containing({ resources: { limits, requests: { cpu: '200m', memory: '256Mi' } } }),
    },
    { name: 'few', count: 0, template: worker },
  ];
  const group = { groupName: 'few', minReplicas: 1, maxReplicas: 3 };
  const cluster = (replicas) => ({
    gcsFaultToleranceOptions: {},
    headGroupSpec: { template: startedAs('head', containing({ resources: { limits } })) },
    workerGroupSpecs: [{ ...group, replicas, template: startedAs('few', worker) }],
  });

  test('runs on', () => expect(writesFor(rayClusterKind, cluster(0), podSets)).toEqual([]));

  test('is stopped if it grows', () => {
    expect(writesFor(rayClusterKind, cluster(2), podSets)).toMatchObject(STOP);
  });

  test('gets no such allowance under a Workload that we made', () => {
    const job = stored(rayClusterKind.kind, 'j', { spec: cluster(0) });
    const made = createWorkload({ jobKind: rayClusterKind, job }, {}, { value: 0 }, []);
    const ours = made.manifest.metadata.annotations;
    expect(writesFor(rayClusterKind, cluster(0), podSets, ours)).toMatchObject(STOP);
  });
});

describe('an MPI launcher that requests less than its init container', () => {
  const mpiJobKind = kubeflowKinds.find(({ kind }) => kind.kind === 'MPIJob');
  const launcher = template({ cpu: 1, memory: '1Mi' });
  const spec = { mpiReplicaSpecs: { Launcher: { template: startedAs('launcher', launcher) } } };
  const podSets = [{ name: 'launcher', count: 1, template: launcher }];
  const earlier = { 'headway.dev/made-by': 'queue' };

  test('is charged for that, in the resources that it requests', () => {
    const [{ template }] = desiredSpecOf(mpiJobKind, { metadata: {}, spec }).podSets;
    expect(describeAmounts(podRequests(template.spec))).toBe('1 cpu, 512Mi memory');
  });

  test.each([
    ['Kueue', undefined, []],
    ['an earlier release', earlier, []],
    [
      'this release',
      { ...earlier, 'headway.dev/job-generation': '0' },
      [{ patch: { spec: { runPolicy: { suspend: true } } } }],
    ],
  ])(
    'under a Workload of %s that leaves that out, with the annotations %j, gets %j',
    (_, annotations, writes) => {
      expect(writesFor(mpiJobKind, spec, podSets, annotations)).toMatchObject(writes);
    },
  );
});

// Kueue stops a job unless its Workload has exactly the containers that Kueue would have written.
describe('our Workload', () => {
  const podOf = (jobKind, spec) =>
    desiredSpecOf(jobKind, { metadata: {}, spec }).podSets[0].template.spec;

  test("has a RayJob's sidecar without an image", () => {
    const rayClusterSpec = { headGroupSpec: { template: containing({ image: 'ray' }) } };
    const { containers } = podOf(rayJobKind, { submissionMode: 'SidecarMode', rayClusterSpec });
    expect(containers.map(({ image }) => image)).toEqual(['ray', undefined]);
  });

  test('has a repeated variable in its first place, with its last value', () => {
    const env = (...pairs) => pairs.map(([name, value]) => ({ name, value }));
    const pod = (...pairs) => {
      const containers = [{ name: 'main', env: env(...pairs) }];
      return { containers, initContainers: containers };
    };
    expect(podOf(batchJobKind, { template: { spec: pod('A1', 'B2', 'A3') } })).toEqual(
      pod('A3', 'B2'),
    );
  });
});
