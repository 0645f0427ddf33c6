// A succeeded Job must not run again when its object is deleted. The stored count of successes
// mostly tells which Jobs those were. When a replicated job stays partly done it cannot, and the
// indexes are kept in an annotation.
import { JobSet } from '@headway-k8s/api';
import { elapsed, Job, patch, schemaErrors, type Write } from '@headway-k8s/core';
import Type, { type Static } from 'typebox';
import type { Pass } from '../lifecycle/pass.js';
import { storedCounts, type Counts } from '../lifecycle/status.js';
import type { Replicated } from '../spec/spec.js';
import type { Child, Crew } from './roster.js';

const ANNOTATION = 'jobset.headway.dev/succeeded';
/** Jobs that finish within this time of each other cost no write. */
const RECORD_AFTER_SECONDS = 10;

const RecordSchema = Type.Object({
  version: Type.Literal(1),
  uid: Type.String(),
  restarts: Type.Integer(),
  jobs: Type.Array(Type.Object({ name: Type.String(), indexes: Type.Array(Type.Integer()) })),
});
type SuccessRecord = Static<typeof RecordSchema>;

function parse(text: string): SuccessRecord | undefined {
  try {
    const value: unknown = JSON.parse(text);
    return schemaErrors(RecordSchema, value).length === 0 ? (value as SuccessRecord) : undefined;
  } catch {
    return undefined;
  }
}

export function recordedSuccesses({ metadata, status }: JobSet, replicated: Replicated): number[] {
  const text = metadata.annotations?.[ANNOTATION];
  const record = text === undefined ? undefined : parse(text);
  if (record?.uid !== metadata.uid || record.restarts !== (status?.restarts ?? 0)) return [];
  const { indexes = [] } = record.jobs.find(({ name }) => name === replicated.name) ?? {};
  return indexes.filter((index) => index >= 0 && index < replicated.replicas);
}

/** If as many Jobs are missing as successes are, they are the same ones. */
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

const hasTtl = ({ template }: Replicated) => template.spec.ttlSecondsAfterFinished !== undefined;

/** Gives a finished Job the TTL of its template, which was held back until its result was safe. */
export function releaseTtl({ job, replicated }: Child): Write[] {
  const seconds = replicated.template.spec.ttlSecondsAfterFinished;
  if (seconds === undefined || job.spec.ttlSecondsAfterFinished !== undefined) return [];
  return [patch(Job, job, ({ spec }) => void (spec.ttlSecondsAfterFinished = seconds))];
}

export function rememberSuccesses({ jobSet, view }: Pass, roster: readonly Crew[]): Write[] {
  const writes: Write[] = [];
  let isDue = false;
  for (const { replicated, current, succeeded } of roster) {
    const recorded = new Set(recordedSuccesses(jobSet, replicated));
    const allStored = storedCounts(jobSet, replicated.name).succeeded === replicated.replicas;
    const children = new Map(current.map((child) => [child.index, child]));
    for (const index of succeeded) {
      const child = children.get(index);
      if (allStored || recorded.has(index)) {
        if (child) writes.push(...releaseTtl(child));
      } else if (succeeded.size < replicated.replicas) {
        isDue ||=
          !child ||
          hasTtl(replicated) ||
          elapsed(view, child.job.status?.completionTime, RECORD_AFTER_SECONDS);
      }
    }
  }
  return isDue ? [...writes, record(jobSet, roster)] : writes;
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
