// How far one Job has come, by its own spec and status.
import { controllerOf, isDeleting, trueCondition, type Job, type Pod } from '@headway-k8s/core';
import { podsWanted } from '@headway-k8s/jobs';

export type JobPhase = 'unfinished' | 'succeeded' | 'failed';

export function phaseOf({ metadata, status }: Job): JobPhase {
  if (trueCondition(status?.conditions, 'Complete')) return 'succeeded';
  const failure = trueCondition(status?.conditions, 'Failed');
  if (!failure) return 'unfinished';
  // Deleting a Job kills its Pods, which is not the workload's failure.
  const { deletionTimestamp } = metadata;
  const killed = deletionTimestamp && deletionTimestamp <= (failure.lastTransitionTime ?? '');
  return killed ? 'unfinished' : 'failed';
}

export const isLive = (job: Job) => phaseOf(job) === 'unfinished' && !isDeleting(job);

/** Whether a Job runs all its indexes at once. */
export function isGang({ spec: { completionMode, parallelism = 1, completions = 1 } }: Job) {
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
