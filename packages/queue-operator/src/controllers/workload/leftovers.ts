// A Workload whose job has ended or is deleted holds its quota for as long as any Pod is left. Until
// then it can be preempted, deactivated and timed out like any other.
import { Workload } from '@headway-k8s/api';
import { isDeleting, settled, type View } from '@headway-k8s/core';
import { coversLeftovers, evictionOf, heldAdmission, mayRun } from '@headway-k8s/jobs';
import { isAbandoned, podsOfWorkload, stopPods, type JobPod } from '../../integrations/job-pods.js';
import { waitingToStop } from '../../integrations/pods.js';
import type { GenericJob, Scope } from '../../integrations/scope.js';
import { IN_USE } from '../../model/metadata.js';
import { finish } from '../../model/workload/transitions.js';
import { enforceDeactivationAndChecks } from './deactivation.js';
import { enforceDrain, enforceExecutionTime, enforceGrant } from './evictions.js';
import { proceed, type WorkloadDecision } from './reserved.js';

function enforceLimits(
  workload: Workload,
  owner: GenericJob | undefined,
  pods: readonly JobPod[],
  scope: Scope,
  view: View,
): Omit<WorkloadDecision, 'outcome'> {
  const admission = heldAdmission(workload);
  if (!admission || !mayRun(workload)) return {};
  const writes = [
    enforceDeactivationAndChecks(workload, view.now()),
    enforceExecutionTime(workload, view),
    enforceDrain(workload, admission, view),
  ].find((step) => step.length > 0);
  if (writes) return { writes };
  const evicting = enforceGrant(workload, admission, owner, pods, scope, view);
  return evicting.length > 0 ? { writes: evicting, confirm: true } : {};
}

/** The job's controller stops the Pods and finishes the Workload, but a deletion need not wait for that. */
export function decideWithEndedJob(
  workload: Workload,
  owner: GenericJob,
  scope: Scope,
  view: View,
): WorkloadDecision {
  const pods = heldAdmission(workload) ? podsOfWorkload(workload, owner.job, scope, view) : [];
  if (pods.length > 0)
    return { ...proceed([]), ...enforceLimits(workload, owner, pods, scope, view) };
  return proceed(isDeleting(workload) ? IN_USE.remove(Workload, workload) : []);
}

/** `owner` is undefined once the job is gone. Until then, the job's controller stops its Pods. */
export function decideWithDeletedJob(
  workload: Workload,
  owner: GenericJob | undefined,
  scope: Scope,
  view: View,
): WorkloadDecision {
  const pods = podsOfWorkload(workload, owner?.job, scope, view);
  const abandoned = owner || coversLeftovers(workload, view) ? [] : pods.filter(isAbandoned);
  const stopping = stopPods(abandoned, evictionOf(workload)?.message ?? 'Its job is deleted.');
  if (stopping.length > 0) return { outcome: waitingToStop(pods, view), writes: stopping };
  if (pods.length > 0 && heldAdmission(workload)) {
    return {
      outcome: waitingToStop(pods, view),
      ...enforceLimits(workload, owner, pods, scope, view),
    };
  }
  const gone = { reason: 'OwnerNotFound', message: 'Its job is deleted.' };
  const writes = isDeleting(workload)
    ? IN_USE.remove(Workload, workload)
    : finish(workload, gone, view.now());
  return { outcome: settled, writes, confirm: true };
}
