// What a JobSet was last made from. The JobSet itself cannot be compared with the job, since
// webhooks add to it.
import { createHash } from 'node:crypto';
import { APPLIED_BY_TRAINJOB, type JobSet, type TrainJob } from '@headway-k8s/api';
import { schemaErrors } from '@headway-k8s/core';
import { patchesOf } from '@headway-k8s/jobs';
import Type, { type Static } from 'typebox';
import { fixedPatchesOf, patchContentOf } from '../spec/changes.js';

/** A stored format. */
const Applied = Type.Object({
  /** Hashes of the patches, and of their parts that a JobSet cannot take in place. */
  patches: Type.String(),
  fixed: Type.String(),
  /** The keys that the patches gave the JobSet itself, so that each can be removed again. */
  labels: Type.Array(Type.String()),
  annotations: Type.Array(Type.String()),
});
export type Applied = Static<typeof Applied>;

const hashOf = (text: string) => createHash('sha256').update(text).digest('hex').slice(0, 16);

export function toApply(job: TrainJob): Applied {
  const keys = (map: 'labels' | 'annotations') =>
    patchesOf(job).flatMap(({ trainingRuntimeSpec }) =>
      Object.keys(trainingRuntimeSpec?.template?.metadata?.[map] ?? {}),
    );
  return {
    patches: hashOf(patchContentOf(job)),
    fixed: hashOf(fixedPatchesOf(job)),
    labels: keys('labels'),
    annotations: keys('annotations'),
  };
}

/** Undefined for a JobSet that Trainer made. */
export function appliedTo({ metadata }: JobSet): Applied | undefined {
  try {
    const value: unknown = JSON.parse(metadata.annotations?.[APPLIED_BY_TRAINJOB] ?? '');
    return schemaErrors(Applied, value).length === 0 ? (value as Applied) : undefined;
  } catch {
    return undefined;
  }
}

export const appliedAnnotation = (job: TrainJob) => ({
  [APPLIED_BY_TRAINJOB]: JSON.stringify(toApply(job)),
});
