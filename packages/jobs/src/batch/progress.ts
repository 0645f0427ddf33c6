// How far a Kubernetes Job has come, by its own spec and status.
import { trueCondition, type Job, type JobSpec } from '@headway-k8s/core';

/** How many Pods a Job runs at once. NaN for a JobSet's template whose counts are not numbers. */
export function podsAtOnce(spec: JobSpec | undefined): number {
  const counts = [spec?.parallelism ?? 1, spec?.completions ?? Infinity];
  return counts.every((count) => typeof count === 'number') ? Math.min(...counts) : NaN;
}

/** The size of a list such as `1,3-5`. */
function countIndexes(list = ''): number {
  return [...list.matchAll(/(\d+)(?:-(\d+))?/g)].reduce(
    (sum, [, first, last = first]) => sum + Number(last) - Number(first) + 1,
    0,
  );
}

/** Counts a Job's succeeded Pods, and its indexes that have failed for good. */
export function completionsDone({ status }: Job): number {
  const succeeded = Math.max(status?.succeeded ?? 0, countIndexes(status?.completedIndexes));
  return succeeded + countIndexes(status?.failedIndexes);
}

/** Whether a Job's result is decided, and only its Pods have yet to stop. */
export function isEnding({ status }: Job): boolean {
  return ['SuccessCriteriaMet', 'FailureTarget'].some((type) =>
    trueCondition(status?.conditions, type),
  );
}

/** How many Pods the Job controller should be running. */
export function podsWanted(job: Job): number {
  const { parallelism = 1, completions } = job.spec;
  if (isEnding(job)) return 0;
  if (completions === undefined) return job.status?.succeeded ? 0 : parallelism;
  return Math.min(parallelism, completions - completionsDone(job));
}

/** Whether all the Pods that a Job starts with are ready, or are done. */
export function isJobReady(job: Job): boolean {
  const { spec, status } = job;
  const done = completionsDone(job) + (status?.uncountedTerminatedPods?.succeeded?.length ?? 0);
  // Without completions, no Pod is made after the first success.
  if (spec.completions === undefined && done > 0) return true;
  return (status?.ready ?? 0) + done >= podsAtOnce(spec);
}

/**
 * Whether a Job has more completions than parallelism and a ready Pod, so it progresses even if
 * other Pods cannot start.
 */
export function runsInBatches({
  spec: { parallelism = 1, completions = 0 },
  status,
}: Job): boolean {
  return completions > parallelism && (status?.ready ?? 0) > 0;
}
