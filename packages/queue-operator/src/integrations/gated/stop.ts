// A gate cannot be put back, so a gated job is stopped by deleting its Pods.
import type { Workload } from '@headway-k8s/api';
import {
  findCondition,
  isDeleting,
  patch,
  patchStatus,
  remove,
  timestamp,
} from '@headway-k8s/core';
import type { Pod, View, Write } from '@headway-k8s/core';
import { awaitsQuota, isAdmitted, mayRun, setAt } from '@headway-k8s/jobs';
import { QueuedPod, takesQuota, type PodGroup } from '../pod-group.js';

/** Tells whatever made a Pod that the queue ended it, and that its own work did not fail. */
const TERMINATION_TARGET = 'TerminationTarget';

function markAsTarget(pod: Pod, reason: string, message: string, view: View): Write[] {
  const { conditions = [] } = pod.status ?? {};
  if (findCondition(conditions, TERMINATION_TARGET) ?? view.refusal(QueuedPod, pod.metadata))
    return [];
  const lastTransitionTime = timestamp(view.now());
  const target = { type: TERMINATION_TARGET, status: 'True', reason, message, lastTransitionTime };
  return [patchStatus(QueuedPod, pod, { conditions: [...conditions, target] })];
}

/** `reason` is that of the Workload's eviction, if it has one. */
export function deleteStarted(
  { members }: PodGroup,
  reason: string | undefined,
  message: string,
  view: View,
): Write[] {
  const stopReason = reason ? `WorkloadEvictedDueTo${reason}` : 'NotAdmitted';
  return members
    .filter((pod) => takesQuota(pod) && !isDeleting(pod))
    .flatMap((pod) => [
      ...markAsTarget(pod, stopReason, message, view),
      remove(QueuedPod, pod, {
        announce: [{ type: 'Normal', reason: 'Stopped', message, about: pod }],
        refusedAs: 'FailedToStop',
      }),
    ]);
}

const STILL_GATED = 'headway.dev/still-gated';

/**
 * A lifting whose reply was lost may still be stored, and any write to its Pod voids it. So before a
 * Workload gives up its quota, each gated Pod is marked with that Workload's version.
 */
export function voidLiftings(
  { members }: PodGroup,
  workloads: readonly Workload[],
  view: View,
): Write[] {
  const version = workloads.find((one) => isAdmitted(one) && !mayRun(one))?.metadata
    .resourceVersion;
  if (!version) return [];
  return members
    .filter((pod) => awaitsQuota(pod) && !isDeleting(pod) && !view.refusal(QueuedPod, pod.metadata))
    .filter(({ metadata }) => metadata.annotations?.[STILL_GATED] !== version)
    .map((pod) =>
      patch(QueuedPod, pod, (draft) =>
        setAt(draft, ['metadata', 'annotations', STILL_GATED], version),
      ),
    );
}
