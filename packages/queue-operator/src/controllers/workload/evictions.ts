// The reasons to evict a running Workload, other than preemption: a drained queue, its size, its
// Pods, or a time limit.
import { ClusterQueue, LocalQueue, type Workload } from '@headway-k8s/api';
import {
  elapsed,
  findCondition,
  readAmounts,
  scaleAmounts,
  type View,
  type Write,
} from '@headway-k8s/core';
import { heldAdmission, podsNeeded, reservationTimeOf, type Admission } from '@headway-k8s/jobs';
import { excessOf } from '../../integrations/grant/pods.js';
import type { JobPod } from '../../integrations/job-pods.js';
import { isReady, whyNotReady } from '../../integrations/pods.js';
import type { GenericJob, Scope } from '../../integrations/scope.js';
import { isWait } from '../../model/queues/active-queue.js';
import { claimedDevices, hasNewerTemplate } from '../../model/requests/devices.js';
import { readPodShape } from '../../model/requests/pod-shape.js';
import { forgetRetake, retakeOf } from '../../model/workload/reclaimable.js';
import {
  evict,
  evictWithBackoff,
  markForDeactivation,
  OUT_OF_TIME,
} from '../../model/workload/transitions.js';
import { fitsItsQueue } from './cohort-usage.js';

/** How long an admission that the scheduler has sent may take to show. */
const IN_FLIGHT_SECONDS = 120;

const admittedAt = ({ status }: Workload) =>
  findCondition(status?.conditions, 'Admitted')?.lastTransitionTime;

export function enforceDrain(workload: Workload, admission: Admission, view: View): Write[] {
  const { namespace } = workload.metadata;
  const local = workload.spec?.queueName ?? '';
  const cluster = admission.clusterQueue;
  const drain = (kind: string, name: string) => {
    const cause = { reason: `${kind}Stopped`, message: `${kind} ${name} is being drained.` };
    return evict(workload, cause, view.now());
  };
  if (local && view.spec(LocalQueue, { namespace, name: local })?.stopPolicy === 'HoldAndDrain') {
    return drain('LocalQueue', local);
  }
  const isDrained = view.spec(ClusterQueue, { name: cluster })?.stopPolicy === 'HoldAndDrain';
  return isDrained ? drain('ClusterQueue', cluster) : [];
}

/**
 * Evicts a Workload that was admitted with some Pods already done and has started over, as it holds
 * too little.
 */
export function enforceSize(workload: Workload, admission: Admission, view: View): Write[] {
  const outgrown = workload.spec?.podSets?.find((podSet) => {
    const granted = admission.podSetAssignments.find(({ name }) => name === podSet.name)?.count;
    return podSet.minCount === undefined && podsNeeded(workload, podSet) > (granted ?? Infinity);
  });
  if (!outgrown) return [];
  const message = `Pod set ${outgrown.name} needs more Pods again than it was granted.`;
  return evict(workload, { reason: 'Outgrown', message }, view.now());
}

/** Evicts a Workload that has started over, if others were given the quota that it had freed. */
export function enforceRetake(workload: Workload, admission: Admission, view: View): Write[] {
  const retake = retakeOf(workload);
  if (!retake) return [];
  if (!fitsItsQueue(workload, admission, view)) {
    const message = 'It has restarted, and the quota that it had freed is now in use.';
    return evict(workload, { reason: 'Outgrown', message }, view.now());
  }
  const isSettled = elapsed(view, retake.lastTransitionTime, IN_FLIGHT_SECONDS);
  return isSettled ? forgetRetake(workload, view.now()) : [];
}

/** Evicts a Workload whose Pods exceed its grant. Confirm it with live reads, as it loses work. */
export function enforceGrant(
  workload: Workload,
  admission: Admission,
  owner: GenericJob | undefined,
  pods: readonly JobPod[],
  scope: Scope,
  view: View,
): Write[] {
  const excess = excessOf(workload, admission, owner, pods, scope, view);
  if (!excess) return [];
  const cause = { reason: 'ExceededGrant', message: `It ran more than it was granted: ${excess}` };
  return evictWithBackoff(workload, cause, scope.settings.backoff, view.now());
}

/** Evicts a Workload whose claim template was replaced by a larger one, which its next Pods would get. */
export function enforceDevices(workload: Workload, { settings }: Scope, view: View): Write[] {
  const { namespace = '' } = workload.metadata;
  const since = reservationTimeOf(workload);
  for (const { name, template, count } of workload.spec?.podSets ?? []) {
    if (!template.spec?.resourceClaims) continue;
    const { claimTemplates } = readPodShape(template, '', []);
    if (!hasNewerTemplate(namespace, claimTemplates, since, view)) continue;
    const devices = claimedDevices(namespace, claimTemplates, settings, view);
    const assignment = heldAdmission(workload)?.podSetAssignments.find((one) => one.name === name);
    const granted = readAmounts(assignment?.resourceUsage);
    const isLarger =
      isWait(devices) ||
      [...scaleAmounts(devices, assignment?.count ?? count)].some(
        ([resource, amount]) => amount > (granted.get(resource) ?? 0n),
      );
    const message = `A ResourceClaimTemplate of pod set ${name} was replaced by one that it has no quota for.`;
    if (isLarger) return evict(workload, { reason: 'Outgrown', message }, view.now());
  }
  return [];
}

export function enforceExecutionTime(workload: Workload, view: View): Write[] {
  const most = workload.spec?.maximumExecutionTimeSeconds;
  if (most === undefined) return [];
  const left = Math.max(0, most - (workload.status?.accumulatedPastExecutionTimeSeconds ?? 0));
  if (!elapsed(view, admittedAt(workload), left)) return [];
  const message = `It has used up its maximum execution time of ${most} s.`;
  return markForDeactivation(workload, { reason: OUT_OF_TIME, message }, view.now());
}

export function enforceReadiness(
  workload: Workload,
  owner: GenericJob | undefined,
  scope: Scope,
  view: View,
): Write[] {
  const { waitForPodsReady, backoff } = scope.settings;
  const ready = findCondition(workload.status?.conditions, 'PodsReady');
  if (!waitForPodsReady || ready?.status === 'True') return [];
  const isRecovering = ready?.reason === 'WaitForRecovery';
  const since = isRecovering ? ready.lastTransitionTime : admittedAt(workload);
  const seconds = isRecovering
    ? waitForPodsReady.recoveryTimeoutSeconds
    : waitForPodsReady.timeoutSeconds;
  // Ask the job as well, as the condition is out of date after an outage of the operator.
  if (!elapsed(view, since, seconds) || (owner && isReady(owner, scope, view))) return [];

  const late = `Its Pods were not ready${isRecovering ? ' again' : ''} within ${seconds ?? 0} s.`;
  const cause = {
    reason: 'PodsReadyTimeout',
    underlyingCause: isRecovering ? 'WaitForRecovery' : 'WaitForStart',
    message: owner ? `${late} ${whyNotReady(owner.job, scope, view)}` : late,
  };
  return evictWithBackoff(workload, cause, backoff, view.now());
}
