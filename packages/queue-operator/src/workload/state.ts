// What a stored Workload says about itself.
import type { Workload } from '@headway-k8s/api';
import { isDeleting, keyOf, trueCondition, type Condition } from '@headway-k8s/core';

export type WorkloadSpec = NonNullable<Workload['spec']>;
export type WorkloadStatus = NonNullable<Workload['status']>;
export type PodSet = NonNullable<WorkloadSpec['podSets']>[number];
export type Admission = NonNullable<WorkloadStatus['admission']>;
export type CheckState = NonNullable<WorkloadStatus['admissionChecks']>[number];

export function evictionOf(workload: Workload): Condition | undefined {
  return trueCondition(workload.status?.conditions, 'Evicted');
}

export function finishOf(workload: Workload): Condition | undefined {
  return trueCondition(workload.status?.conditions, 'Finished');
}

export function isDeactivated(workload: Workload): boolean {
  return workload.spec?.active === false;
}

/** The quota that it holds. Eviction, deactivation and deletion do not end that; release does. */
export function heldAdmission(workload: Workload): Admission | undefined {
  const { conditions, admission } = workload.status ?? {};
  return trueCondition(conditions, 'QuotaReserved') && !finishOf(workload) ? admission : undefined;
}

export function isAdmitted(workload: Workload): boolean {
  return !!heldAdmission(workload) && !!trueCondition(workload.status?.conditions, 'Admitted');
}

export function mayRun(workload: Workload): boolean {
  return isAdmitted(workload) && !evictionOf(workload) && !isDeleting(workload);
}

/** Read from the present alone, so no condition of the past can keep a Workload out of line. */
export function isInLine(workload: Workload): boolean {
  return (
    !heldAdmission(workload) &&
    !finishOf(workload) &&
    !isDeactivated(workload) &&
    !isDeleting(workload) &&
    workload.status?.requeueState?.requeueAt === undefined
  );
}

export function localQueueKey({ metadata: { namespace }, spec }: Workload): string | undefined {
  return spec?.queueName ? keyOf({ namespace, name: spec.queueName }) : undefined;
}

/** The Pods of a pod set that still need quota. */
export function podsNeeded(workload: Pick<Workload, 'status'>, { name, count }: PodSet): number {
  const done = workload.status?.reclaimablePods?.find((entry) => entry.name === name)?.count ?? 0;
  return Math.max(0, count - done);
}
