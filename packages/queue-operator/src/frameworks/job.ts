import { findCondition, Job, trueCondition, type JobSpec } from '@headway-k8s/core';
import { defineAdapter } from '../jobs/adapter.js';

export function podsAtOnce(spec: JobSpec | undefined): number {
  return Math.min(spec?.parallelism ?? 1, spec?.completions ?? Infinity);
}

export const jobAdapter = defineAdapter({
  kind: Job,
  podSets: ({ spec }) => [{ name: 'main', count: podsAtOnce(spec), path: ['spec', 'template'] }],
  identityLabels: ['job-name', 'controller-uid', 'batch.kubernetes.io/controller-uid'],
  managedBy: ({ spec }) => spec.managedBy,
  isSuspended: ({ spec }) => spec.suspend === true,
  setSuspended: ({ spec }, suspended) => (spec.suspend = suspended),

  isActive({ status = {} }) {
    const { active = 0, terminating = 0, startTime, conditions } = status;
    const isConfirmed = findCondition(conditions, 'Suspended')?.status === 'True';
    return active + terminating > 0 || (startTime !== undefined && !isConfirmed);
  },

  unlockTemplates: ({ status }) => (status?.startTime ? { startTime: undefined } : undefined),

  podsReady({ spec, status = {} }) {
    const { ready = 0, succeeded = 0, uncountedTerminatedPods } = status;
    return (
      ready + succeeded + (uncountedTerminatedPods?.succeeded?.length ?? 0) >= podsAtOnce(spec)
    );
  },

  ending({ status }) {
    const complete = trueCondition(status?.conditions, 'Complete');
    const last = complete ?? trueCondition(status?.conditions, 'Failed');
    return last && { succeeded: last === complete, message: last.message ?? '' };
  },
});
