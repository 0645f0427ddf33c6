// What ends an admission before its job does: a drained queue, or a size or a time that is passed.
import { ClusterQueue, LocalQueue, type Workload } from '@headway-k8s/api';
import { elapsed, findCondition, type View, type Write } from '@headway-k8s/core';
import { podsNeeded, type Admission } from '@headway-k8s/jobs';
import type { QueueSettings } from '../../config/settings.js';
import type { DescribedJob } from '../../integrations/described-job.js';
import { isReady, whyNotReady } from '../../integrations/readiness.js';
import {
  evict,
  evictAndPause,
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

/** One that was admitted with some Pods already done holds too little if it then starts over. */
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
  owner: DescribedJob | undefined,
  { waitForPodsReady, backoff }: QueueSettings,
  view: View,
): Write[] {
  const ready = findCondition(workload.status?.conditions, 'PodsReady');
  if (!waitForPodsReady || ready?.status === 'True') return [];
  const isRecovering = ready?.reason === 'WaitForRecovery';
  const [since, seconds] = isRecovering
    ? [ready.lastTransitionTime, waitForPodsReady.recoveryTimeoutSeconds]
    : [admittedAt(workload), waitForPodsReady.timeoutSeconds];
  // After an outage of the operator, the condition is behind the job.
  if (!elapsed(view, since, seconds) || (owner && isReady(owner, view))) return [];

  const late = `Its Pods were not ready${isRecovering ? ' again' : ''} within ${seconds ?? 0} s.`;
  const cause = {
    reason: 'PodsReadyTimeout',
    underlyingCause: isRecovering ? 'WaitForRecovery' : 'WaitForStart',
    message: owner ? `${late} ${whyNotReady(owner.job, view)}` : late,
  };
  return evictAndPause(workload, cause, backoff, view.now());
}
