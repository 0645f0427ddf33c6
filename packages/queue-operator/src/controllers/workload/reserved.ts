// Decides for a Workload that holds quota, whether or not it is admitted yet.
import { ClusterQueue, type Workload } from '@headway-k8s/api';
import {
  blocker,
  isDeleting,
  progressing,
  waiting,
  type Outcome,
  type View,
  type Write,
} from '@headway-k8s/core';
import { checksIn, evictionOf, isAdmitted, waitingForFix, type Admission } from '@headway-k8s/jobs';
import { podsOfJob } from '../../integrations/job-pods.js';
import type { GenericJob, Scope } from '../../integrations/scope.js';
import { isWait, resolveQueueName } from '../../model/queues/active-queue.js';
import { checksFor } from '../../model/queues/spec.js';
import { admit, release, syncChecks } from '../../model/workload/transitions.js';
import { parseWorkload } from '../../model/workload/validation.js';
import { whyAdmissionIsOutdated } from '../../scheduler/flavors/outdated.js';
import { waitingForChecks } from '../../scheduler/pending/status.js';
import { provision } from '../provisioning/requests.js';
import {
  enforceDevices,
  enforceDrain,
  enforceExecutionTime,
  enforceGrant,
  enforceReadiness,
  enforceRetake,
  enforceSize,
} from './evictions.js';
import { isDelayed } from '../../model/topology/assignment.js';
import { keepPlacement } from './topology.js';

export interface WorkloadDecision {
  readonly outcome: Outcome;
  readonly writes?: readonly Write[];
  readonly confirm?: boolean;
}

export const proceed = (writes: readonly Write[]): WorkloadDecision => ({
  outcome: progressing,
  writes,
});

/**
 * The outcome while the job's controller is the one to act. A refused write to the job is shown on
 * the Workload too.
 */
export function outcomeWithJob(
  workload: Workload,
  { jobKind, job }: GenericJob,
  view: View,
): Outcome {
  const details = { blockers: [blocker(job)] };
  const subject = `${job.kind} ${job.metadata.name}`;
  const refusal = view.refusal(jobKind.kind, job.metadata);
  if (refusal) {
    return waiting('JobWriteRefused', `${subject} cannot be updated: ${refusal.message}`, details);
  }
  if (!evictionOf(workload) && !isDeleting(workload)) return progressing;
  return waiting('JobStopping', `Waiting for ${subject} to stop.`, details);
}

function syncChecksOfAdmission(workload: Workload, admission: Admission, view: View): Write[] {
  const spec = view.spec(ClusterQueue, { name: admission.clusterQueue });
  return spec ? syncChecks(workload, checksFor(spec, admission), view.now()) : [];
}

/**
 * Decides for a Workload that has quota but is not admitted. No Pod has started, so the quota can
 * be released at once.
 */
function decideReserved(
  workload: Workload,
  admission: Admission,
  hasJob: boolean,
  { settings }: Scope,
  view: View,
): WorkloadDecision {
  if (evictionOf(workload)) return proceed(release(workload, view.now()));
  const clusterQueue = resolveQueueName(
    workload.metadata.namespace ?? '',
    workload.spec?.queueName,
    view,
  );
  if (isWait(clusterQueue)) {
    return proceed(release(workload, view.now(), { ...clusterQueue, reason: 'Inadmissible' }));
  }
  const message = whyAdmissionIsOutdated(workload, view, settings);
  if (message) return proceed(release(workload, view.now(), { reason: 'Pending', message }));
  const syncing = syncChecksOfAdmission(workload, admission, view);
  if (syncing.length > 0) return proceed(syncing);
  const provisioning = provision(workload, view);
  if (provisioning.length > 0) return proceed(provisioning);
  if (checksIn(workload, 'Pending').length === 0 && !admission.podSetAssignments.some(isDelayed)) {
    return proceed(admit(workload, admission, view.now()));
  }
  // If there is a job, it publishes the wait for checks, where its user looks.
  return { outcome: hasJob ? progressing : waitingForChecks(workload, view) };
}

export function decideWithQuota(
  workload: Workload,
  admission: Admission,
  owner: GenericJob | undefined,
  scope: Scope,
  view: View,
): WorkloadDecision {
  if (!isAdmitted(workload)) return decideReserved(workload, admission, !!owner, scope, view);
  if (evictionOf(workload)) {
    if (owner) return { outcome: outcomeWithJob(workload, owner, view) };
    const message =
      'It is evicted, and holds its quota until its creator stops its Pods and clears status.admission.';
    return { outcome: waiting('EvictionNotCompleted', message) };
  }

  const pods = owner ? podsOfJob(owner.job, scope, view) : [];
  const evicting = enforceGrant(workload, admission, owner, pods, scope, view);
  if (evicting.length > 0) return { ...proceed(evicting), confirm: true };

  const writes = [
    enforceExecutionTime(workload, view),
    enforceDrain(workload, admission, view),
    owner ? enforceSize(workload, admission, view) : [],
    enforceRetake(workload, admission, view),
    enforceReadiness(workload, owner, scope, view),
    enforceDevices(workload, scope, view),
    syncChecksOfAdmission(workload, admission, view),
    provision(workload, view),
    keepPlacement(
      workload,
      admission,
      owner,
      pods.map(({ pod }) => pod),
      scope,
      view,
    ),
  ].find((step) => step.length > 0);
  if (writes) return proceed(writes);
  if (owner) return { outcome: outcomeWithJob(workload, owner, view) };
  const errors = parseWorkload(workload).errors;
  return { outcome: errors.length > 0 ? waitingForFix('InvalidWorkload', errors) : progressing };
}
