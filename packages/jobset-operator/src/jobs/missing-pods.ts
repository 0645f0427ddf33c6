import {
  blocker,
  controllerOf,
  hasEnded,
  isDeleting,
  waiting,
  warningsAbout,
  type Job,
  type Outcome,
  type Pod,
  type View,
} from '@headway-k8s/core';
import { isLive, podsWanted } from './progress.js';

const latest = (times: readonly (string | undefined)[]) =>
  times.reduce((last, time) => Math.max(last, Date.parse(time ?? '') || 0), 0);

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

export const isActive = (pod: Pod) => !isDeleting(pod) && !hasEnded(pod);

/** Why a running Job has fewer Pods than it should. Only an Event of the Job holds the cause. */
export function missingPods(view: View, job: Job, pods: readonly Pod[]): Outcome | undefined {
  if (!isLive(job) || job.spec.suspend) return undefined;
  const { name, creationTimestamp } = job.metadata;
  const details = { blockers: [blocker(job)] };
  if (job.spec.parallelism === 0 && job.spec.completions !== 0) {
    return waiting('PodsMissing', `Job ${name} runs no Pods while its parallelism is 0.`, details);
  }
  const [active, wanted] = [pods.filter(isActive).length, podsWanted(job)];
  if (active >= wanted) return undefined;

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
