import { blocker, isDeleting, waiting, type Job, type Outcome } from '@headway-k8s/core';
import type { Step } from '@headway-k8s/jobs';
import { backoffOf } from '../failure/backoff.js';
import type { Pass } from '../lifecycle/pass.js';
import { stateOf } from './progress.js';
import type { Crew } from './roster.js';
import { deleteJob } from './suspension.js';

/** Clears away the Jobs that a restart has left behind. */
export function retireOldJobs(pass: Pass, roster: readonly Crew[]): Step & { holdsAll: boolean } {
  const old = roster
    .flatMap((crew) => crew.old)
    .map((child) => ({ job: child.job, backoff: backoffOf(pass, child) }));
  const isBlocking = pass.spec.failurePolicy?.restartStrategy === 'BlockingRecreate';
  return {
    writes: old.flatMap(({ job, backoff }) => (backoff || isDeleting(job) ? [] : [deleteJob(job)])),
    held: old.find(({ backoff }) => backoff)?.backoff?.outcome,
    holdsAll: old.some(({ backoff }) => isBlocking || backoff?.holdsAll),
  };
}

/** The wait for deleted Jobs whose names are needed again. */
export function departureWait(roster: readonly Crew[]): Outcome | undefined {
  const leaving: Job[] = roster
    .flatMap(({ old, current }) => [
      ...old,
      ...current.filter(({ job }) => stateOf(job) === 'unfinished'),
    ])
    .map(({ job }) => job)
    .filter(isDeleting);
  return leaving[0] && deletionWait(leaving[0], 'is being replaced');
}

const foreignFinalizers = ({ metadata: { finalizers = [] } }: Job) =>
  finalizers.filter((finalizer) => finalizer !== 'foregroundDeletion');

/** The wait for a deleted Job that another controller will not let go. */
export function finalizerWait(leaving: readonly Job[]): Outcome | undefined {
  const held = leaving.find((job) => foreignFinalizers(job).length > 0);
  return held && deletionWait(held, 'is no longer needed');
}

function deletionWait(job: Job, why: string): Outcome {
  const foreign = foreignFinalizers(job);
  const cause = foreign.length > 0 ? `the finalizer ${foreign.join(', ')}` : 'its Pods to stop';
  const message = `Job ${job.metadata.name} ${why}, and its deletion waits for ${cause}.`;
  return waiting('JobTerminating', message, { blockers: [blocker(job)] });
}
