import { expect, test } from '@jest/globals';
import { viewOf } from '@headway-k8s/core/internal';
import { clusterWith, headGroup, settingsWith } from '../cluster.fixture.js';
import { gangErrors, jobClusterAnnotations, joinJobGang, reconcileJobGang } from './job-gang.js';

const under = (scheduler) => settingsWith({ flags: { 'batch-scheduler': scheduler } });
const asking = (cpu) => ({ main: { resources: { requests: { cpu } } } });
const clusterSpec = (options, worker) =>
  clusterWith({
    head: asking(1),
    worker: { ...asking(2), replicas: 3, minReplicas: 1, ...worker },
    ...options,
  }).spec;
const submitter = () => headGroup(asking('500m')).template;
const jobWith = (spec, labels) => ({
  kind: 'RayJob',
  metadata: { name: 'j', namespace: 'ns', uid: 'job-uid', labels },
  spec: { rayClusterSpec: clusterSpec(), ...spec },
  status: { rayClusterName: 'j-1' },
});

test.each([
  ['volcano', {}, []],
  ['volcano', { clusterSelector: { 'ray.io/cluster': 'c' } }, ['spec.clusterSelector']],
  ['kai-scheduler', {}, ['spec.submissionMode']],
  ['kai-scheduler', { submissionMode: 'HTTPMode' }, []],
  ['scheduler-plugins', {}, ['spec']],
])('under %s a job with %j is refused for %j', (scheduler, spec, fields) => {
  expect(gangErrors(jobWith(spec), under(scheduler)).map(({ field }) => field)).toEqual(fields);
});

const cluster = clusterWith({ metadata: { name: 'j-1' }, ...clusterSpec({}, { suspend: true }) });
const existing = {
  kind: 'PodGroup',
  metadata: { name: 'ray-j-pg', namespace: 'ns', ownerReferences: [{ uid: 'job-uid' }] },
  spec: { minMember: 9, minResources: { cpu: '9' } },
};
// prettier-ignore
test.each([
  ['cluster-and-submitter', {}, undefined, { minMember: 4, minResources: { cpu: '7500m' } }],
  ['cluster-and-submitter', { rayClusterSpec: clusterSpec({ enableInTreeAutoscaling: true }) }, existing, { minMember: 2, minResources: { cpu: '4', memory: '512Mi' } }],
  ['cluster', {}, existing, { minMember: 1, minResources: { cpu: '1' } }],
  ['nothing', {}, existing, { minMember: 0, minResources: { cpu: null } }],
  ['nothing', {}, undefined, undefined],
])('the Volcano PodGroup of a job that holds %s (%#)', (holding, spec, group, written) => {
  const view = viewOf(group ? [cluster, group] : [cluster]);
  const [write] = reconcileJobGang(jobWith(spec), holding, submitter().spec, view, under('volcano')).writes ?? [];
  expect((write?.manifest ?? write?.patch)?.spec).toEqual(written);
});

test("under YuniKorn a job's cluster and submitter describe the same gang", () => {
  const job = jobWith(
    {},
    { 'ray.io/gang-scheduling-enabled': 'true', 'yunikorn.apache.org/queue': 'q' },
  );
  const pod = submitter();
  joinJobGang(job, pod, under('yunikorn'));
  const annotations = jobClusterAnnotations(job, pod.spec, under('yunikorn'));
  expect(JSON.parse(annotations['yunikorn.apache.org/task-groups'])).toEqual([
    { name: 'headgroup', minMember: 1, minResource: { cpu: '1' } },
    { name: 'g', minMember: 1, minResource: { cpu: '2' } },
    { name: 'submittergroup', minMember: 1, minResource: { cpu: '500m' } },
  ]);
  expect(pod.metadata).toEqual({
    labels: { queue: 'q' },
    annotations: { ...annotations, 'yunikorn.apache.org/task-group-name': 'submittergroup' },
  });
});

test('under KAI a Pod gets the scheduler and the queue', () => {
  const pod = submitter();
  joinJobGang(jobWith({}, { 'kai.scheduler/queue': 'q' }), pod, under('kai-scheduler'));
  expect([pod.spec.schedulerName, pod.metadata.labels]).toEqual([
    'kai-scheduler',
    { 'kai.scheduler/queue': 'q' },
  ]);
});
