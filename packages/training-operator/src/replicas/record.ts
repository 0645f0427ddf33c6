// What a job must remember of Pods that may be gone. It is an annotation, as upstream's CRDs have
// no field for it.
import type { TrainingJob } from '@headway-k8s/api';
import { ownAnnotation, patch, sameJson } from '@headway-k8s/core';
import type { Announcement, Kind, Write } from '@headway-k8s/core';
import { TRAINING_RECORD } from '@headway-k8s/jobs';
import Type, { type Static } from 'typebox';

const count = Type.Integer({ minimum: 0 });
const byName = <Value extends Type.TSchema>(value: Value) => Type.Record(Type.String(), value);

const RecordSchema = Type.Object({
  version: Type.Literal(1),
  /** The job's UID, so that a copy on another job is ignored. */
  uid: Type.String(),
  /** By type: each index below this has had a Pod since the job last started. */
  launched: byName(count),
  /** By type: the indexes that have succeeded, as inclusive ranges. */
  succeeded: byName(Type.Array(Type.Tuple([count, count]))),
  /** Pods whose failure is counted, until their successors exist: the UID by name, or "" if unseen. */
  replacing: byName(Type.String()),
  /** Pods replaced so far, and the container restarts of Pods that are no longer at work. */
  failures: count,
  /** The container restarts of the other Pods, all of which have been announced. */
  restarts: count,
  /** How many times in a row Pods were replaced, and when last, which set the delay. */
  rounds: count,
  lastRoundAt: Type.Integer({ minimum: 0, maximum: Date.UTC(9999, 0) }),
});
export type JobRecord = Readonly<Static<typeof RecordSchema>>;

export function recordOf(object: TrainingJob): JobRecord {
  const { uid } = object.metadata;
  return (
    ownAnnotation(object, TRAINING_RECORD, RecordSchema) ??
    withoutPods({ version: 1, uid, failures: 0, restarts: 0, rounds: 0, lastRoundAt: 0 })
  );
}

/** The record after a suspension: every replica runs again, but the failures still count. */
export function withoutPods(
  record: Omit<JobRecord, 'launched' | 'succeeded' | 'replacing'>,
): JobRecord {
  const failures = record.failures + record.restarts;
  return { ...record, failures, launched: {}, succeeded: {}, replacing: {}, restarts: 0 };
}

export function storeRecord(
  kind: Kind<TrainingJob>,
  object: TrainingJob,
  record: JobRecord,
  announce: readonly Announcement[] = [],
): Write[] {
  if (sameJson(record, recordOf(object))) return [];
  const annotations = {
    ...object.metadata.annotations,
    [TRAINING_RECORD]: JSON.stringify(record),
  };
  return [
    patch(kind, object, ({ metadata }) => void (metadata.annotations = annotations), { announce }),
  ];
}

/** Compresses ascending indexes into inclusive ranges. */
export function toRanges(indexes: readonly number[]): [number, number][] {
  const ranges: [number, number][] = [];
  for (const index of indexes) {
    const last = ranges.at(-1);
    if (last?.[1] === index - 1) last[1] = index;
    else ranges.push([index, index]);
  }
  return ranges;
}
