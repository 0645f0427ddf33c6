// The reasons to evict a running Workload, other than preemption: a drained queue, its size, or a
// time limit.
import { ClusterQueue, LocalQueue, type Workload } from '@headway-k8s/api';
import { elapsed, findCondition, type View, type Write } from '@headway-k8s/core';
import { podsNeeded, type Admission } from '@headway-k8s/jobs';
import type { QueueSettings } from '../../config/settings.js';
import { isReady, whyNotReady } from '../../integrations/pods.js';
import type { GenericJob } from '../../integrations/scope.js';
import {
  evict,
  evictWithBackoff,
  markForDeactivation,
  OUT_OF_TIME,
} from '../../model/workload/transitions.js';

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
  { waitForPodsReady, backoff }: QueueSettings,
  view: View,
): Write[] {
  const ready = findCondition(workload.status?.conditions, 'PodsReady');
  if (!waitForPodsReady || ready?.status === 'True') return [];
  const isRecovering = ready?.reason === 'WaitForRecovery';
  const since = isRecovering ? ready.lastTransitionTime : admittedAt(workload);
  const seconds = isRecovering
    ? waitForPodsReady.recoveryTimeoutSeconds
    : waitForPodsReady.timeoutSeconds;
  // Ask the job as well, as the condition is out of date after an outage of the operator.
  if (!elapsed(view, since, seconds) || (owner && isReady(owner, view))) return [];

  const late = `Its Pods were not ready${isRecovering ? ' again' : ''} within ${seconds ?? 0} s.`;
  const cause = {
    reason: 'PodsReadyTimeout',
    underlyingCause: isRecovering ? 'WaitForRecovery' : 'WaitForStart',
    message: owner ? `${late} ${whyNotReady(owner.job, view)}` : late,
  };
  return evictWithBackoff(workload, cause, backoff, view.now());
}
