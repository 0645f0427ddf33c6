import { JobSet } from '@headway-k8s/api';
import { Job, patch, type Write } from '@headway-k8s/core';
import type { ChildJob, ReplicatedJobState } from '../state/replicated-jobs.js';
import {
  recordedSuccesses,
  SUCCESSES_ANNOTATION,
  type SuccessRecord,
} from '../state/success-record.js';

/** Gives a finished Job the TTL of its template, which was held back until its result was safe. */
export function releaseTtl({ job, replicated }: ChildJob): Write[] {
  const seconds = replicated.template.spec.ttlSecondsAfterFinished;
  if (seconds === undefined || job.spec.ttlSecondsAfterFinished !== undefined) return [];
  return [patch(Job, job, ({ spec }) => void (spec.ttlSecondsAfterFinished = seconds))];
}

export function recordSuccesses(jobSet: JobSet, states: readonly ReplicatedJobState[]): Write[] {
  const withRecords = states.map((state) => ({
    ...state,
    recorded: new Set(recordedSuccesses(jobSet, state.replicated)),
  }));
  const hasUnrecorded = withRecords.some(({ succeeded, recorded }) =>
    [...succeeded].some((index) => !recorded.has(index)),
  );
  const safe = withRecords.flatMap(({ current, succeeded, recorded }) =>
    current.filter(({ index }) => succeeded.has(index) && recorded.has(index)),
  );
  return [...(hasUnrecorded ? [record(jobSet, states)] : []), ...safe.flatMap(releaseTtl)];
}

function record(jobSet: JobSet, states: readonly ReplicatedJobState[]): Write {
  const value: SuccessRecord = {
    version: 1,
    uid: jobSet.metadata.uid,
    restarts: jobSet.status?.restarts ?? 0,
    jobs: states
      .filter(({ succeeded }) => succeeded.size > 0)
      .map(({ replicated, succeeded }) => ({
        name: replicated.name,
        indexes: [...succeeded].sort((a, b) => a - b),
      })),
  };
  return patch<JobSet>(JobSet, jobSet, ({ metadata }) => {
    metadata.annotations = {
      ...metadata.annotations,
      [SUCCESSES_ANNOTATION]: JSON.stringify(value),
    };
  });
}
