// A succeeded Job must not run again when its object is deleted, so its index is kept in an
// annotation from the pass that sees it succeed.
import { JobSet } from '@headway-k8s/api';
import { ownAnnotation } from '@headway-k8s/core';
import type { ReplicatedJobStatus } from '@headway-k8s/jobs';
import Type, { type Static } from 'typebox';
import type { DefaultedReplicatedJob } from '../spec/spec.js';

export const SUCCESSES_ANNOTATION = 'jobset.headway.dev/succeeded';

const RecordSchema = Type.Object({
  version: Type.Literal(1),
  uid: Type.String(),
  restarts: Type.Integer(),
  jobs: Type.Array(Type.Object({ name: Type.String(), indexes: Type.Array(Type.Integer()) })),
});
export type SuccessRecord = Static<typeof RecordSchema>;

export function recordedSuccesses(jobSet: JobSet, replicated: DefaultedReplicatedJob): number[] {
  const record = ownAnnotation(jobSet, SUCCESSES_ANNOTATION, RecordSchema);
  if (record?.restarts !== (jobSet.status?.restarts ?? 0)) return [];
  const { indexes = [] } = record.jobs.find(({ name }) => name === replicated.name) ?? {};
  return indexes.filter((index) => index >= 0 && index < replicated.replicas);
}

/**
 * Infers the succeeded indexes when their record is lost, as after `kubectl replace`: if as many
 * Jobs are missing as successes are, they are the same ones.
 */
export function inferredSuccesses(
  stored: ReplicatedJobStatus,
  { replicas }: DefaultedReplicatedJob,
  present: ReadonlySet<number>,
  succeeded: ReadonlySet<number>,
): number[] {
  const known = new Set([...present, ...succeeded]);
  if (stored.succeeded - succeeded.size !== replicas - known.size) return [];
  return [...Array(replicas).keys()].filter((index) => !known.has(index));
}
