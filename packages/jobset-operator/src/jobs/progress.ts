// How far one Job has come, by its own spec and status.
import { podsWanted } from '@headway-k8s/api/internal';
import { isDeleting, trueCondition, type Job } from '@headway-k8s/core';

export type JobState = 'unfinished' | 'succeeded' | 'failed';

export function stateOf({ metadata, status }: Job): JobState {
  if (trueCondition(status?.conditions, 'Complete')) return 'succeeded';
  const failure = trueCondition(status?.conditions, 'Failed');
  if (!failure) return 'unfinished';
  // Deleting a Job kills its Pods, which is not the workload's failure.
  const { deletionTimestamp } = metadata;
  const killed = deletionTimestamp && deletionTimestamp <= (failure.lastTransitionTime ?? '');
  return killed ? 'unfinished' : 'failed';
}

export const isLive = (job: Job) => stateOf(job) === 'unfinished' && !isDeleting(job);

export function isReady({
  spec: { parallelism = 1, completions = parallelism },
  status,
}: Job): boolean {
  return (status?.ready ?? 0) + (status?.succeeded ?? 0) >= Math.min(parallelism, completions);
}

/** A Job that runs all its indexes at once would resume without those that have ended. */
export function hasLostRanks(job: Job): boolean {
  const { completionMode, parallelism = 1, completions = 1 } = job.spec;
  const isGang = completionMode === 'Indexed' && parallelism >= completions;
  const left = podsWanted(job);
  return isGang && left > 0 && left < completions;
}
