// How a JobSet fails, restarts and suspends when the stall policy says so.
import { JobSetLabel, type JobSet } from '@headway-k8s/api';
import { isDeleting, Pod, trueCondition } from '@headway-k8s/core';
import type { Job, JobControls, View } from '@headway-k8s/core';
import {
  jobControls,
  jobSetKind,
  otherManagerOf,
  podsWanted,
  runsInBatches,
} from '@headway-k8s/jobs';
import { isGang, isLive } from '../state/job-state.js';
import { jobsOf, labelledFor } from '../state/replicated-jobs.js';
import { JobSetStatusDraft } from '../state/status.js';

const REASON = 'Stalled';

/**
 * Whether a Job has finished, or every Pod that it should be running now is ready. That can hold while
 * an old Pod terminates, as the Job controller replaces a Pod without waiting for it to go.
 * `isJobReady` would not do, as it counts earlier successes in place of ready Pods.
 */
function isHealthy(job: Job): boolean {
  if (isDeleting(job)) return false;
  if (!isLive(job)) return true;
  // A Job that is about to fail wants no Pods.
  const isFailing = trueCondition(job.status?.conditions, 'FailureTarget') !== undefined;
  return !isFailing && (job.status?.ready ?? 0) >= podsWanted(job);
}

function tolerates(jobs: readonly Job[], reason: string): boolean {
  const rest = jobs.filter((job) => isDeleting(job) || !runsInBatches(job));
  const isOfOldPods = ['NodeLost', 'PodStuckTerminating'].includes(reason);
  return (isOfOldPods || rest.length < jobs.length) && rest.every(isHealthy);
}

/** A JobSet whose rules restart single Jobs expects its Pods to rejoin. */
function gangOf({ spec }: JobSet, jobs: readonly Job[]) {
  const live = jobs.filter(isLive);
  const restartsOneJob = spec?.failurePolicy?.rules?.some(({ action }) =>
    ['RestartJob', 'RestartJobAndIgnoreMaxRestarts'].includes(action),
  );
  if (restartsOneJob || !live.every(isGang)) return undefined;
  return { hasReplacedPod: live.some(({ status }) => status?.failed) };
}

export function jobSetControls(jobSet: JobSet, view: View): JobControls<JobSet> | undefined {
  if (otherManagerOf(jobSetKind, jobSet)) return undefined;
  const change = (edit: (status: JobSetStatusDraft) => void) => {
    const status = new JobSetStatusDraft(jobSet, view.now());
    edit(status);
    return status.decided();
  };

  const pods = () =>
    labelledFor(view, Pod, jobSet).filter(
      // Upstream's earlier releases set no UID.
      ({ metadata }) =>
        (metadata.labels?.[JobSetLabel.uid] ?? jobSet.metadata.uid) === jobSet.metadata.uid,
    );

  return {
    ...jobControls(jobSetKind, jobSet, view, pods),
    tolerates: (reason) => tolerates(jobsOf(view, jobSet), reason),
    gang: () => gangOf(jobSet, jobsOf(view, jobSet)),
    fail: ({ message }) => change((status) => status.fail(REASON, message)),
    restart: ({ message }) =>
      trueCondition(jobSet.status?.conditions, 'RestartingJobSet')?.message === message
        ? undefined
        : change((status) => status.restartAll(REASON, message, { counted: false })),
  };
}
