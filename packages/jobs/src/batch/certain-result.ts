// The Job controller reports a result a second or more after the Pods show it, and a failure only once
// every other Pod has stopped. A gang's GPUs do no work meanwhile.
import { isDeleting, trueCondition, type Job, type Pod } from '@headway-k8s/core';
import type { JobPhase } from './job-state.js';

const INDEX_ANNOTATION = 'batch.kubernetes.io/job-completion-index';
const DEFAULT_BACKOFF_LIMIT = 6;

/** A deleted Pod is left out, as the Job controller does not count one that it stopped itself. */
const endedAs = (phase: string) => (pod: Pod) => pod.status?.phase === phase && !isDeleting(pod);

const indexOf = ({ metadata }: Pod) => Number(metadata.annotations?.[INDEX_ANNOTATION]);

function hasPassedBackoffLimit({ spec }: Job, pods: readonly Pod[]): boolean {
  if (spec.podFailurePolicy ?? spec.successPolicy ?? spec.backoffLimitPerIndex !== undefined)
    return false;
  // The Job controller ignores an index that a scale-down has left out.
  const failed = pods
    .filter(endedAs('Failed'))
    .filter((pod) => !(indexOf(pod) >= (spec.completions ?? Infinity)));
  return failed.length > (spec.backoffLimit ?? DEFAULT_BACKOFF_LIMIT);
}

function hasAllCompletions({ spec }: Job, pods: readonly Pod[]): boolean {
  const { completions, completionMode, activeDeadlineSeconds } = spec;
  // A deadline that passes before the Job controller looks would fail the Job.
  if (!completions || activeDeadlineSeconds !== undefined) return false;
  if (pods.length < completions || !pods.every(endedAs('Succeeded'))) return false;
  if (completionMode !== 'Indexed') return true;
  const indexes = pods.map(indexOf);
  return new Set(indexes.filter((index) => index < completions)).size === completions;
}

/** The result that the Job controller is certain to give an unfinished Job, if there is one. */
export function certainResultOf(job: Job, pods: readonly Pod[]): JobPhase | undefined {
  if (isDeleting(job) || job.spec.managedBy !== undefined) return undefined;
  if (trueCondition(job.status?.conditions, 'FailureTarget')) return 'failed';
  if (hasPassedBackoffLimit(job, pods)) return 'failed';
  return hasAllCompletions(job, pods) ? 'succeeded' : undefined;
}
