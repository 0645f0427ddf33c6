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
import { podsWanted } from './progress.js';

/** The Job controller counts a Pod's success a moment after the Pod shows it. */
const COUNTING_MS = 30_000;

/** Whether a Pod runs or is yet to, as Kubernetes' controllers count it. */
export const isPodActive = (pod: Pod) => !isDeleting(pod) && !hasEnded(pod);

const latest = (times: readonly (string | undefined)[]) =>
  times.reduce((last, time) => Math.max(last, Date.parse(time ?? '') || 0), 0);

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
  const active = pods.filter(isPodActive).length;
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
