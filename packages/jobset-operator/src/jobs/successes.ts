// A succeeded Job must not run again when its object is deleted, so its index is kept in an
// annotation from the pass that sees it succeed.
import { JobSet } from '@headway-k8s/api';
import { Job, ownAnnotation, patch, type Write } from '@headway-k8s/core';
import Type, { type Static } from 'typebox';
import type { Counts } from '../lifecycle/status.js';
import type { Replicated } from '../spec/spec.js';
import type { Child, Crew } from './roster.js';

const ANNOTATION = 'jobset.headway.dev/succeeded';

const RecordSchema = Type.Object({
  version: Type.Literal(1),
  uid: Type.String(),
  restarts: Type.Integer(),
  jobs: Type.Array(Type.Object({ name: Type.String(), indexes: Type.Array(Type.Integer()) })),
});
type SuccessRecord = Static<typeof RecordSchema>;

export function recordedSuccesses(jobSet: JobSet, replicated: Replicated): number[] {
  const record = ownAnnotation(jobSet, ANNOTATION, RecordSchema);
  if (record?.restarts !== (jobSet.status?.restarts ?? 0)) return [];
  const { indexes = [] } = record.jobs.find(({ name }) => name === replicated.name) ?? {};
  return indexes.filter((index) => index >= 0 && index < replicated.replicas);
}

/**
 * For a record that was lost, as `kubectl replace` loses it: if as many Jobs are missing as
 * successes are, they are the same ones.
 */
export function vanishedSuccesses(
  stored: Counts,
  { replicas }: Replicated,
  present: ReadonlySet<number>,
  succeeded: ReadonlySet<number>,
): number[] {
  const known = new Set([...present, ...succeeded]);
  if (stored.succeeded - succeeded.size !== replicas - known.size) return [];
  return [...Array(replicas).keys()].filter((index) => !known.has(index));
}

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
    metadata.annotations = { ...metadata.annotations, [ANNOTATION]: JSON.stringify(value) };
  });
}
