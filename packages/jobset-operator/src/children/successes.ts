import { JobSet } from '@headway-k8s/api';
import { Job, patch, type Write } from '@headway-k8s/core';
import type { Child, Crew } from '../state/replicated-jobs.js';
import {
  recordedSuccesses,
  SUCCESSES_ANNOTATION,
  type SuccessRecord,
} from '../state/success-record.js';

/** Gives a finished Job the TTL of its template, which was held back until its result was safe. */
export function releaseTtl({ job, replicated }: Child): Write[] {
  const seconds = replicated.template.spec.ttlSecondsAfterFinished;
  if (seconds === undefined || job.spec.ttlSecondsAfterFinished !== undefined) return [];
  return [patch(Job, job, ({ spec }) => void (spec.ttlSecondsAfterFinished = seconds))];
}

export function rememberSuccesses(jobSet: JobSet, roster: readonly Crew[]): Write[] {
  const crews = roster.map((crew) => ({
    ...crew,
    recorded: new Set(recordedSuccesses(jobSet, crew.replicated)),
  }));
  const hasNews = crews.some(({ succeeded, recorded }) =>
    [...succeeded].some((index) => !recorded.has(index)),
  );
  const safe = crews.flatMap(({ current, succeeded, recorded }) =>
    current.filter(({ index }) => succeeded.has(index) && recorded.has(index)),
  );
  return [...(hasNews ? [record(jobSet, roster)] : []), ...safe.flatMap(releaseTtl)];
}

function record(jobSet: JobSet, roster: readonly Crew[]): Write {
  const value: SuccessRecord = {
    version: 1,
    uid: jobSet.metadata.uid,
    restarts: jobSet.status?.restarts ?? 0,
    jobs: roster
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
