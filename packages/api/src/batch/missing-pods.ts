import {
  blocker,
  hasEnded,
  isDeleting,
  waiting,
  warningsAbout,
  type Job,
  type Outcome,
  type Pod,
  type View,
} from '@headway-k8s/core';

const ENDING = ['SuccessCriteriaMet', 'FailureTarget'];
/** The Job controller counts a Pod's success a moment after the Pod shows it. */
const COUNTING_MS = 30_000;

const latest = (times: readonly (string | undefined)[]) =>
  times.reduce((last, time) => Math.max(last, Date.parse(time ?? '') || 0), 0);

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

/** It never runs all its Pods at once, so those that are ready need no others. */
export function worksThroughList({
  spec: { parallelism = 1, completions = 0 },
  status,
}: Job): boolean {
  return completions > parallelism && (status?.ready ?? 0) > 0;
}

function isBeingCounted(view: View, { status }: Job, pods: readonly Pod[]): boolean {
  const succeeded = pods.filter((pod) => pod.status?.phase === 'Succeeded');
  if (succeeded.length <= (status?.succeeded ?? 0)) return false;
  const ends = succeeded.flatMap((pod) =>
    (pod.status?.containerStatuses ?? []).map(({ state }) => state?.terminated?.finishedAt),
  );
  return !view.reached(latest(ends) + COUNTING_MS);
}

/** Why an unfinished Job has fewer Pods than it should. Only an Event of the Job holds the cause. */
export function missingPods(view: View, job: Job, pods: readonly Pod[]): Outcome | undefined {
  if (job.spec.suspend) return undefined;
  const { name, creationTimestamp } = job.metadata;
  const details = { blockers: [blocker(job)] };
  if (job.spec.parallelism === 0 && job.spec.completions !== 0) {
    return waiting('PodsMissing', `Job ${name} runs no Pods while its parallelism is 0.`, details);
  }
  const active = pods.filter((pod) => !isDeleting(pod) && !hasEnded(pod)).length;
  const wanted = podsWanted(job);
  if (active >= wanted || isBeingCounted(view, job, pods)) return undefined;

  const lastCreation = latest([
    creationTimestamp,
    job.status?.startTime,
    ...pods.map(({ metadata }) => metadata.creationTimestamp),
  ]);
  const refusal = warningsAbout(view, job).find(
    ({ reason, seenAt }) => reason === 'FailedCreate' && seenAt >= lastCreation,
  );
  const shortfall = `Job ${name} has ${active} of ${wanted} Pods`;
  if (refusal) {
    return waiting('PodCreationFailed', `${shortfall}: ${refusal.message}`, details);
  }
  const failures = job.status?.failed ?? 0;
  const cause =
    failures > 0
      ? `${failures} failed, and the Job controller backs off before it replaces one`
      : `${job.spec.managedBy ?? 'the Job controller'} has not created the rest`;
  return waiting('PodsMissing', `${shortfall}: ${cause}.`, details);
}
