import { expect, test } from '@jest/globals';
import { managedElsewhere } from '../operator/managed-by.js';
import { JOB_KINDS, jobKindOf } from './registry.js';
import { isSuspended, phaseOf, resultOf, setSuspended } from './state.js';

const named = (name) => JOB_KINDS.find(({ kind }) => kind.kind === name);
const holds = (type, status = 'True') => ({
  conditions: [{ type, status, reason: 'Why', message: 'said', lastTransitionTime: 'then' }],
});

// prettier-ignore
test.each([
  ['Job', {}, undefined, 'pending'],
  ['Job', {}, { ready: 1 }, 'running'],
  ['Job', { suspend: true }, holds('Complete'), 'succeeded'],
  ['JobSet', { suspend: true }, undefined, 'suspended'],
  ['JobSet', {}, { replicatedJobsStatus: [{ ready: 0 }, { ready: 1 }] }, 'running'],
  ['JobSet', {}, holds('Failed', 'False'), 'pending'],
  ['JobSet', {}, holds('Completed'), 'succeeded'],
  ['TFJob', { suspend: true }, holds('Running'), 'running'],
  ['TFJob', { runPolicy: { suspend: true } }, undefined, 'suspended'],
  ['MPIJob', {}, holds('Failed'), 'failed'],
  ['RayJob', {}, { jobDeploymentStatus: 'Initializing' }, 'pending'],
  ['RayJob', {}, { jobDeploymentStatus: 'Complete', jobStatus: 'SUCCEEDED' }, 'succeeded'],
  ['RayJob', {}, { jobDeploymentStatus: 'Complete', jobStatus: 'STOPPED' }, 'failed'],
  ['RayJob', {}, { jobDeploymentStatus: 'Running', jobStatus: 'SUCCEEDED' }, 'running'],
  ['RayJob', {}, { jobDeploymentStatus: 'ValidationFailed' }, 'failed'],
  ['RayCluster', {}, { state: 'ready', ...holds('Failed') }, 'running'],
])('a %s with %j and %j is %s', (name, spec, status, phase) => {
  expect(phaseOf(named(name), { metadata: {}, spec, status })).toBe(phase);
});

test.each([
  ['JobSet', holds('Failed')],
  ['RayJob', { jobDeploymentStatus: 'Failed', reason: 'Why', message: 'said', endTime: 'then' }],
])("a %s's result has its reason, message and time", (name, status) => {
  expect(resultOf(named(name), { status })).toEqual({
    succeeded: false,
    reason: 'Why',
    message: 'said',
    at: 'then',
    mayQuoteOutput: name === 'RayJob' || undefined,
  });
});

test.each(JOB_KINDS.map((one) => [one.kind.kind, one]))(
  'a %s is suspended by a field of its schema',
  (_, jobKind) => {
    const job = { metadata: {} };
    setSuspended(jobKind, job, true);
    expect(isSuspended(jobKind, job)).toBe(true);
    // A Job's schema is Kubernetes' own.
    const { schema = { properties: { spec: { properties: { suspend: { type: 'boolean' } } } } } } =
      jobKind.kind;
    expect(jobKind.suspendPath.reduce((at, key) => at.properties[key], schema).type).toBe(
      'boolean',
    );
  },
);

test.each([
  ['batch/v1', 'Job', 'Job'],
  ['ray.io/v1alpha1', 'RayJob', 'RayJob'],
  ['kubeflow.org/v1', 'MPIJob', 'MPIJob'],
  ['kubeflow.org/v2beta1', 'MPIJob', 'MPIJob'],
  ['kubeflow.org/v1alpha2', 'MPIJob', undefined],
  ['batch.volcano.sh/v1alpha1', 'Job', undefined],
  ['v1', 'Job', undefined],
])('%s %s is the job kind %s', (apiVersion, kind, expected) => {
  expect(jobKindOf({ apiVersion, kind })?.kind.kind).toBe(expected);
});

test('a RayJob with any clusterSelector borrows its cluster, for the queue and for a suspension', () => {
  const job = { spec: { shutdownAfterJobFinishes: true, clusterSelector: { team: 'a' } } };
  expect(named('RayJob').borrowsPodsBy(job)).toBe('spec.clusterSelector');
  expect(named('RayJob').whyNotSuspendable(job)).toContain('spec.clusterSelector');
});

// prettier-ignore
test.each([
  ['JobSet', {}, undefined, undefined],
  ['JobSet', { managedBy: 'jobset.sigs.k8s.io/jobset-controller' }, undefined, undefined],
  ['JobSet', { managedBy: 'a.io/b' }, holds('Completed'), { state: 'settled' }],
  ['JAXJob', { runPolicy: { managedBy: '' } }, undefined, undefined],
  ['JAXJob', { runPolicy: { managedBy: 'a.io/b' } }, undefined, { state: 'waiting', reason: 'ManagedElsewhere', message: 'spec.runPolicy.managedBy leaves it to a.io/b.', quiet: true }],
])('a %s with %j and %j is left as %j', (name, spec, status, outcome) => {
  expect(managedElsewhere(named(name), { spec, status })).toEqual(outcome);
});
