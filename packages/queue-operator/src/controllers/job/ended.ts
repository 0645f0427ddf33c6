// A job that has ended or is being deleted keeps its quota until its Pods have stopped.
import type { Workload } from '@headway-k8s/api';
import { elapsed, isDeleting, settled, waiting, type View } from '@headway-k8s/core';
import {
  coversLeftovers,
  evictionOf,
  finishOf,
  heldAdmission,
  type JobResult,
} from '@headway-k8s/jobs';
import { isAbandoned, podsOfJob, stopPods } from '../../integrations/job-pods.js';
import { namePods, waitingToStop } from '../../integrations/pods.js';
import type { GenericJob, Scope } from '../../integrations/scope.js';
import { finish } from '../../model/workload/transitions.js';
import { fitsItsQueue, isWaitedFor } from '../workload/cohort-usage.js';
import type { JobDecision } from './context.js';

/** How long the Pods of an ended job have to end by themselves, even though others wait. */
const GRACE_SECONDS = 60;

/** Why the Pods of an ended job must stop now, if they must. `workload` is the one that had quota. */
function whyStop(
  { job }: GenericJob,
  { at = job.metadata.creationTimestamp }: JobResult,
  workload: Workload | undefined,
  { settings }: Scope,
  view: View,
): string | undefined {
  const held = workload && heldAdmission(workload);
  if (held && !coversLeftovers(workload, view)) {
    return evictionOf(workload)?.message ?? 'Its Workload is not admitted.';
  }
  if (!elapsed(view, at, GRACE_SECONDS)) return undefined;
  // A Workload that finished before its Pods were seen is charged nothing, and so needs free quota.
  const admission = workload?.status?.admission;
  if (!admission || !(held ?? fitsItsQueue(workload, admission, view))) {
    return 'Its job has ended, and has no quota for it.';
  }
  const isWanted = held && isWaitedFor(held, settings, view);
  return isWanted ? 'Its job has ended, and another waits for the quota.' : undefined;
}

export function decideEnded(
  ended: GenericJob,
  result: JobResult,
  workloads: readonly Workload[],
  scope: Scope,
  view: View,
): JobDecision {
  const pods = podsOfJob(ended.job, scope, view);
  const cause = {
    reason: result.succeeded ? 'Succeeded' : 'Failed',
    message: result.mayQuoteOutput
      ? `The ${ended.job.kind}'s status has its result.`
      : result.message,
  };
  const finishing = workloads
    .filter((workload) => !finishOf(workload) && (pods.length === 0 || !heldAdmission(workload)))
    .flatMap((workload) => finish(workload, cause, view.now()));
  if (pods.length === 0) return { outcome: settled, writes: finishing };
  if (pods.every(({ pod }) => isDeleting(pod))) {
    return { outcome: waitingToStop(pods, view), writes: finishing };
  }

  const why = whyStop(ended, result, workloads[0], scope, view);
  if (why)
    return { outcome: waitingToStop(pods, view), writes: [...finishing, ...stopPods(pods, why)] };
  const { names, blockers } = namePods(pods);
  const message = `It has ended, but these Pods run on until another job needs their quota: ${names}.`;
  return { outcome: waiting('PodsOutliveJob', message, { blockers }), writes: finishing };
}

/**
 * A controller ignores the suspension of a job that is being deleted, so its Pods are stopped
 * directly. The Workload's controller finishes the Workload, as it must once the job is gone.
 */
export function decideDeleted(
  { job }: GenericJob,
  workloads: readonly Workload[],
  scope: Scope,
  view: View,
): JobDecision {
  if (workloads.some((workload) => coversLeftovers(workload, view))) return { outcome: settled };
  const abandoned = podsOfJob(job, scope, view).filter(isAbandoned);
  return {
    outcome: settled,
    writes: stopPods(abandoned, 'Its job is deleted, and is not admitted.'),
  };
}
