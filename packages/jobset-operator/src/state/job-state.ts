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

/** A Job that runs all its indexes at once would resume without those that have ended. */
export function hasLostRanks(job: Job): boolean {
  const { completionMode, parallelism = 1, completions = 1 } = job.spec;
  const isGang = completionMode === 'Indexed' && parallelism >= completions;
  const left = podsWanted(job);
  return isGang && left > 0 && left < completions;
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
