// The state of a JobSet's Jobs, each by its own spec and status.
import type { JobSet } from '@headway-k8s/api';
import { controllerOf, isDeleting, trueCondition, type Job, type Pod } from '@headway-k8s/core';
import { podsWanted, runsInBatches } from './progress.js';

export type JobPhase = 'unfinished' | 'succeeded' | 'failed';

export function jobPhaseOf({ metadata, status }: Job): JobPhase {
  if (trueCondition(status?.conditions, 'Complete')) return 'succeeded';
  const failure = trueCondition(status?.conditions, 'Failed');
  if (!failure) return 'unfinished';
  // Deleting a Job kills its Pods, which is not the workload's failure.
  const { deletionTimestamp } = metadata;
  const killed = deletionTimestamp && deletionTimestamp <= (failure.lastTransitionTime ?? '');
  return killed ? 'unfinished' : 'failed';
}

export const isLive = (job: Job) => jobPhaseOf(job) === 'unfinished' && !isDeleting(job);

/** Whether a Job runs all its indexes at once. */
function isGang({ spec: { completionMode, parallelism = 1, completions = 1 } }: Job) {
  return completionMode === 'Indexed' && parallelism >= completions;
}

/** A gang would resume without the indexes that have ended. */
export function hasLostRanks(job: Job): boolean {
  const left = podsWanted(job);
  return isGang(job) && left > 0 && left < (job.spec.completions ?? 1);
}

export function podsByJob(pods: readonly Pod[]): Map<string | undefined, Pod[]> {
  const groups = new Map<string | undefined, Pod[]>();
  for (const pod of pods) {
    const owner = controllerOf(pod)?.uid;
    const group = groups.get(owner) ?? [];
    groups.set(owner, group);
    group.push(pod);
  }
  return groups;
}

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

/** Whether these Jobs keep working despite a wait with this reason. */
export function toleratedByJobs(jobs: readonly Job[], reason: string): boolean {
  const rest = jobs.filter((job) => isDeleting(job) || !runsInBatches(job));
  const isOfOldPods = ['NodeLost', 'PodStuckTerminating'].includes(reason);
  return (isOfOldPods || rest.length < jobs.length) && rest.every(isHealthy);
}

/** A JobSet whose rules restart single Jobs expects its Pods to rejoin. */
export function gangOfJobs({ spec }: JobSet, jobs: readonly Job[]) {
  const live = jobs.filter(isLive);
  const restartsOneJob = spec?.failurePolicy?.rules?.some(({ action }) =>
    ['RestartJob', 'RestartJobAndIgnoreMaxRestarts'].includes(action),
  );
  if (restartsOneJob || !live.every(isGang)) return undefined;
  return { hasReplacedPod: live.some(({ status }) => status?.failed) };
}
