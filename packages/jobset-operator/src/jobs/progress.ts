// How far one Job has come, by its own spec and status.
import { isDeleting, trueCondition, type Job } from '@headway-k8s/core';

export type JobState = 'unfinished' | 'succeeded' | 'failed';

const ENDING = ['SuccessCriteriaMet', 'FailureTarget'];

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

function countIndexes(intervals = ''): number {
  const sizes = intervals.match(/\d+(-\d+)?/g)?.map((interval) => {
    const [first = 0, last = first] = interval.split('-').map(Number);
    return last - first + 1;
  });
  return sizes?.reduce((sum, size) => sum + size, 0) ?? 0;
}

/** How many Pods the Job controller should be running. */
export function podsWanted({ spec: { parallelism = 1, completions }, status }: Job): number {
  if (status?.conditions?.some((c) => ENDING.includes(c.type) && c.status === 'True')) return 0;
  const succeeded = status?.succeeded ?? 0;
  if (completions === undefined) return succeeded > 0 ? 0 : parallelism;
  const ended =
    Math.max(succeeded, countIndexes(status?.completedIndexes)) +
    countIndexes(status?.failedIndexes);
  return Math.min(parallelism, completions - ended);
}

/** A Job that runs all its indexes at once would resume without those that have ended. */
export function hasLostRanks(job: Job): boolean {
  const { completionMode, parallelism = 1, completions = 1 } = job.spec;
  const isGang = completionMode === 'Indexed' && parallelism >= completions;
  const left = podsWanted(job);
  return isGang && left > 0 && left < completions;
}
