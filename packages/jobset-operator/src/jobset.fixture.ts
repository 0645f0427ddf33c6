import { controllerReference } from '@headway-k8s/core';
import { jobManifest } from './children/job-manifest.js';
import { readSpec } from './spec/spec.js';

export const T0 = Date.parse('2030-01-01T00:00:00Z');
export const at = (seconds) => new Date(T0 + seconds * 1000).toISOString().replace('.000', '');
export const NO_GATES = { RestartJob: false, ElasticJobSet: false };
export const ALL_GATES = { RestartJob: true, ElasticJobSet: true };

export function replicated(name, { job = {}, pod = {}, podMetadata, ...rest } = {}) {
  const spec = { containers: [{ name: 'main', image: 'busybox' }], ...pod };
  return {
    name,
    template: { spec: { ...job, template: { metadata: podMetadata, spec } } },
    ...rest,
  };
}

export function jobSetOf(spec = {}, { metadata, status } = {}) {
  return {
    apiVersion: 'jobset.x-k8s.io/v1alpha2',
    kind: 'JobSet',
    metadata: { name: 'js', namespace: 'ns', uid: 'js-uid', resourceVersion: '1', ...metadata },
    spec: { replicatedJobs: [replicated('a')], ...spec },
    status,
  };
}

/** The Job that this JobSet would create now. */
export function jobOf(jobSet, name, index, { status, metadata } = {}) {
  const { spec } = readSpec(jobSet);
  const position = { replicated: spec.replicatedJobs.find((item) => item.name === name), index };
  const job = jobManifest({ jobSet, spec, gates: ALL_GATES }, position);
  const stored = { uid: `${job.metadata.name}-uid`, creationTimestamp: at(0), ...metadata };
  return { ...job, kind: 'Job', metadata: { ...job.metadata, ...stored }, status };
}

export const succeeded = (seconds = 0) => ({
  status: { completionTime: at(seconds), conditions: [{ type: 'Complete', status: 'True' }] },
});

export const failed = (reason = 'BackoffLimitExceeded', seconds = 0, message = '') => ({
  status: {
    conditions: [
      { type: 'Failed', status: 'True', reason, message, lastTransitionTime: at(seconds) },
    ],
  },
});

export const counts = (name, some = {}) => ({
  name,
  ready: 0,
  succeeded: 0,
  failed: 0,
  active: 0,
  suspended: 0,
  ...some,
});

export const serviceOf = (jobSet) => ({
  kind: 'Service',
  metadata: {
    name: jobSet.metadata.name,
    namespace: jobSet.metadata.namespace,
    ownerReferences: [controllerReference(jobSet)],
  },
});
