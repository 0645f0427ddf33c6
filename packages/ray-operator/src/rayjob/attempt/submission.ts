// HTTPMode, in which the operator itself submits the job.
import { RayJob } from '@headway-k8s/api';
import { act, ownAnnotation, patch, timestamp, type Write } from '@headway-k8s/core';
import Type from 'typebox';
import { submitAction, type JobAddress } from '../../dashboard/jobs.source.js';
import { requestOf } from '../spec/request.js';
import type { Attempt } from './attempt.js';

const ANNOTATION = 'ray.headway.dev/submission';

const record = Type.Object({
  uid: Type.String(),
  version: Type.Literal(1),
  /** Together they name the attempt. */
  cluster: Type.String(),
  startTime: Type.String(),
  /** The run of Ray that it goes to. */
  head: Type.String(),
  at: Type.String({ format: 'date-time' }),
});

/** Set from just before this attempt's job is first sent. */
export function submissionOf({ job, clusterName, status }: Attempt) {
  const stored = ownAnnotation(job, ANNOTATION, record);
  return stored?.cluster === clusterName && stored.startTime === status.startTime
    ? stored
    : undefined;
}

/**
 * Submits the job. Ray takes an id only once, so sending it to one head again is safe. The head is
 * recorded first, so that after a crash its replacement is not sent the job too.
 */
export function submit(attempt: Attempt, address: JobAddress, head: string): Write {
  const { job, spec, status, clusterName: cluster, view, settings } = attempt;
  if (submissionOf(attempt)) {
    return act(submitAction(settings.source, address, requestOf(spec)), {
      refusedAs: 'FailedToSubmit',
    });
  }
  const { uid } = job.metadata;
  const intent = {
    uid,
    version: 1,
    cluster,
    startTime: status.startTime,
    head,
    at: timestamp(view.now()),
  };
  return patch(RayJob, job, ({ metadata }) => {
    (metadata.annotations ??= {})[ANNOTATION] = JSON.stringify(intent);
  });
}
