import { expect, test } from '@jest/globals';
import { jobTreesOf } from './trees.js';
import { object } from './jobs.fixture.js';

const names = (objects) => objects.map(({ metadata }) => metadata.name);
const outline = (jobs, workloads = [], pods = []) =>
  jobTreesOf(jobs, workloads, pods).map((tree) =>
    names([tree.job, ...tree.children, ...tree.workloads, ...tree.pods]).join(' '),
  );

test('a plain Job is listed only if it is queued or waits', () => {
  const jobs = [
    object('Job', 'backup'),
    object('Job', 'labelled', { queue: 'main' }),
    object('Job', 'taken'),
    object('Job', 'waiting', { waits: { queue: ['NoPods'] } }),
  ];
  expect(outline(jobs, [object('Workload', 'w', { owner: 'taken' })])).toEqual([
    'labelled',
    'taken w',
    'waiting',
  ]);
});

test('children and their Pods fold into the topmost listed job', () => {
  const jobs = [
    object('RayCluster', 'cluster', { owner: 'ray' }),
    object('Job', 'cleanup', { owner: 'cluster', queue: 'main' }),
    object('RayJob', 'ray'),
  ];
  const pod = object('Pod', 'pod', { owner: 'cleanup' });
  expect(outline(jobs, [], [pod, pod])).toEqual(['ray cluster cleanup pod']);
});

test('a job whose owner is not listed has its own row', () => {
  const jobs = [
    object('Job', 'launcher'),
    object('JobSet', 'launched', { owner: 'launcher' }),
    object('RayCluster', 'served', { owner: 'a RayService' }),
  ];
  expect(outline(jobs)).toEqual(['launched', 'served']);
});

test("a JobSet's Pods are found even if its Jobs cannot be read", () => {
  const metadata = { labels: { 'jobset.sigs.k8s.io/jobset-uid': 'set' } };
  const pods = [object('Pod', 'pod', { owner: 'unseen', metadata })];
  expect(outline([object('JobSet', 'set')], [], pods)).toEqual(['set pod']);
});

test('jobs that own each other are both listed', () => {
  const ring = [object('JobSet', 'a', { owner: 'b' }), object('JobSet', 'b', { owner: 'a' })];
  expect(outline(ring)).toEqual(['a', 'b']);
});
