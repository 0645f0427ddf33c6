import { expect, test } from '@jest/globals';
import { workerGroup } from '../../cluster.fixture.js';
import { CLUSTER, runningJob } from '../job.fixture.js';

/** A job whose cluster has never been ready, with one of its two workers. */
function initializing(submissionMode, { enableInTreeAutoscaling = true, minReplicas = 1 } = {}) {
  const fixture = runningJob();
  const { job, cluster, head, objects } = fixture;
  fixture.enter('Initializing');
  job.spec.submissionMode = submissionMode;
  cluster.status = {};
  const workerGroupSpecs = [workerGroup({ replicas: 2, minReplicas })];
  Object.assign(cluster.spec, { enableInTreeAutoscaling, workerGroupSpecs });
  const labels = { 'ray.io/cluster': CLUSTER, 'ray.io/node-type': 'worker', 'ray.io/group': 'g' };
  objects.push({ ...head, metadata: { name: 'worker', namespace: 'ns', labels } });
  return fixture;
}
const stateAfter = (fixture) => fixture.decide().status?.jobDeploymentStatus ?? 'Initializing';

test.each([
  ['SidecarMode', {}, 'Running'],
  ['HTTPMode', {}, 'Running'],
  ['InteractiveMode', {}, 'Waiting'],
  ['HTTPMode', { minReplicas: 2 }, 'Initializing'],
  ['HTTPMode', { enableInTreeAutoscaling: false }, 'Initializing'],
])('in %s, with one worker of two and %j, a job is %s', (mode, options, state) => {
  expect(stateAfter(initializing(mode, options))).toBe(state);
});

test('the worker that an autoscaling job runs without is no stall', () => {
  const fixture = initializing('HTTPMode');
  Object.assign(fixture.job.status, { jobDeploymentStatus: 'Running', jobStatus: 'RUNNING' });
  expect(fixture.controls().tolerates()).toBe(true);
});

test.each([
  ['RUNNING', 'Initializing'],
  ['PENDING', 'Failed'],
])('past its pre-running deadline, a job that is %s in Ray is %s', (status, state) => {
  const fixture = initializing('SidecarMode', { enableInTreeAutoscaling: false });
  fixture.job.spec.preRunningDeadlineSeconds = 25;
  fixture.job.status.jobStatus = 'PENDING';
  fixture.reading = { ok: true, answer: { job: { status } } };
  expect(stateAfter(fixture)).toBe(state);
});
