import { blocker, isDeleting, timestamp, waiting, type Job, type Outcome } from '@headway-k8s/core';
import { jobPhaseOf } from '@headway-k8s/jobs';
import type { Step } from '@headway-k8s/jobs';
import { isUnlimited, restartsOneJob, ruleFor } from '../spec/failure-rules.js';
import type { JobSetContext } from '../state/context.js';
import type { ChildJob, ReplicatedJobState } from '../state/replicated-jobs.js';
import { deleteJob } from './job-updates.js';

const MAX_BACKOFF_MS = 60_000;

interface RestartBackoff {
  /** Whether it blocks the creation of every Job, and not only of this one's replacement. */
  readonly blocksAllJobs: boolean;
  readonly outcome: Outcome;
}

/**
 * The backoff of restarts that have no limit: attempts begin at least 1, 2, 4... seconds apart, so
 * one that ran for a minute restarts at once. The delay runs from the failed Job's creation, so
 * that Job is kept until it ends.
 */
function backoffOf(
  { jobSet, spec, view }: JobSetContext,
  old: ChildJob,
): RestartBackoff | undefined {
  const { job, replicated, index, phase } = old;
  if (phase !== 'failed' || isDeleting(job)) return undefined;
  const action = ruleFor(spec, replicated, job)?.action;
  if (!action || !isUnlimited(action)) return undefined;

  const { restarts = 0, restartsCountTowardsMax = 0, replicatedJobsStatus } = jobSet.status ?? {};
  const own = replicatedJobsStatus?.find(({ name }) => name === replicated.name);
  const blocksAllJobs = !restartsOneJob(action);
  const uncounted = blocksAllJobs
    ? restarts - restartsCountTowardsMax
    : (own?.jobRestarts?.[index] ?? 0) - (own?.jobRestartsCountTowardsMax?.[index] ?? 0);
  const spacing = Math.min(1000 * 2 ** (uncounted - 1), MAX_BACKOFF_MS);
  const due = Date.parse(job.metadata.creationTimestamp) + spacing;
  if (uncounted < 1 || view.reached(due)) return undefined;

  const message = `Job ${job.metadata.name} failed soon after it started, so restart ${uncounted} under ${action} waits until ${timestamp(due)}.`;
  return {
    blocksAllJobs,
    outcome: waiting('RestartBackoff', message, { blockers: [blocker(job)] }),
  };
}

/** Deletes the Jobs of earlier attempts. */
export function deleteOldJobs(
  context: JobSetContext,
  states: readonly ReplicatedJobState[],
): Step & { blocksAllJobs: boolean } {
  const old = states
    .flatMap((state) => state.old)
    .map((child) => ({ job: child.job, backoff: backoffOf(context, child) }));
  const isBlocking = context.spec.failurePolicy?.restartStrategy === 'BlockingRecreate';
  return {
    writes: old.flatMap(({ job, backoff }) => (backoff || isDeleting(job) ? [] : [deleteJob(job)])),
    held: old.find(({ backoff }) => backoff)?.backoff?.outcome,
    blocksAllJobs: old.some(({ backoff }) => isBlocking || backoff?.blocksAllJobs),
  };
}

/** The wait for deleted Jobs whose names are needed again. */
export function replacementWait(states: readonly ReplicatedJobState[]): Outcome | undefined {
  const terminating: Job[] = states
    .flatMap(({ old, current }) => [
      ...old,
      ...current.filter(({ job }) => jobPhaseOf(job) === 'unfinished'),
    ])
    .map(({ job }) => job)
    .filter(isDeleting);
  return terminating[0] && deletionWait(terminating[0], 'is being replaced');
}

const foreignFinalizers = ({ metadata: { finalizers = [] } }: Job) =>
  finalizers.filter((finalizer) => finalizer !== 'foregroundDeletion');

/** The wait for a deleted Job that has another controller's finalizer. */
export function finalizerWait(terminating: readonly Job[]): Outcome | undefined {
  const held = terminating.find((job) => foreignFinalizers(job).length > 0);
  return held && deletionWait(held, 'is no longer needed');
}

function deletionWait(job: Job, why: string): Outcome {
  const foreign = foreignFinalizers(job);
  const cause = foreign.length > 0 ? `the finalizer ${foreign.join(', ')}` : 'its Pods to stop';
  const message = `Job ${job.metadata.name} ${why}, and its deletion waits for ${cause}.`;
  return waiting('JobTerminating', message, { blockers: [blocker(job)] });
}
