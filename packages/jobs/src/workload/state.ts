// This folder reads a stored Workload, like the predicates of Kueue's pkg/workload.
import type { Workload } from '@headway-k8s/api';
import {
  elapsed,
  findCondition,
  isDeleting,
  keyOf,
  trueCondition,
  type Condition,
  type View,
} from '@headway-k8s/core';
import { gatesOf } from './gates.js';

export type WorkloadSpec = NonNullable<Workload['spec']>;
export type WorkloadStatus = NonNullable<Workload['status']>;
export type PodSet = NonNullable<WorkloadSpec['podSets']>[number];
export type Admission = NonNullable<WorkloadStatus['admission']>;
export type CheckState = NonNullable<WorkloadStatus['admissionChecks']>[number];

/** The condition in which the scheduler stores what it has decided about a pending Workload. */
export const VERDICT = 'headway.dev/Verdict';

export function evictionOf(workload: Workload): Condition | undefined {
  return trueCondition(workload.status?.conditions, 'Evicted');
}

export function finishOf(workload: Workload): Condition | undefined {
  return trueCondition(workload.status?.conditions, 'Finished');
}

/** Whether a Workload still stands for its job: it has not finished, and is not being deleted. */
export function isCurrent(workload: Workload): boolean {
  return !finishOf(workload) && !isDeleting(workload);
}

export function isDeactivated(workload: Workload): boolean {
  return workload.spec?.active === false;
}

/** Why a Workload is about to be deactivated. */
export function deactivationTargetOf(workload: Workload): Condition | undefined {
  return trueCondition(workload.status?.conditions, 'DeactivationTarget');
}

/** The eviction that a limit or a check caused, as against a person setting `spec.active`. */
export function forcedDeactivationOf(workload: Workload): Condition | undefined {
  const eviction = isDeactivated(workload) ? evictionOf(workload) : undefined;
  return eviction?.reason.startsWith('DeactivatedDueTo') ? eviction : undefined;
}

/** Whether its job wants no Pods for now, as a StatefulSet that is scaled to zero does. */
export function isOnHold({ status }: Workload): boolean {
  return findCondition(status?.conditions, 'QuotaReserved')?.reason === 'OnHold';
}

/** Set while a Pod group lacks some of its Pods. */
export function replacementWaitOf({ status }: Workload): Condition | undefined {
  return trueCondition(status?.conditions, 'WaitingForReplacementPods');
}

/** The hostnames of the assigned Nodes that wait to be replaced. */
export function unhealthyNodesOf({ status }: Workload): string[] {
  return (status?.unhealthyNodes ?? []).map(({ name }) => name);
}

export function checksIn(workload: Workload, ...states: CheckState['state'][]): CheckState[] {
  return (workload.status?.admissionChecks ?? []).filter(({ state }) => states.includes(state));
}

/** A Workload's attempt counts from 1, and goes up with each failure to start or to get ready. */
export function attemptOf(workload: Workload): number {
  return (workload.status?.requeueState?.count ?? 0) + 1;
}

/**
 * The quota that a Workload holds. Eviction, deactivation and deletion do not end that; a release
 * or its finish does.
 */
export function heldAdmission(workload: Workload): Admission | undefined {
  const { conditions, admission } = workload.status ?? {};
  if (!admission || !trueCondition(conditions, 'QuotaReserved') || finishOf(workload))
    return undefined;
  // Kueue's CRD requires neither field.
  const { clusterQueue = '', podSetAssignments = [] } = admission as Partial<Admission>;
  return { clusterQueue, podSetAssignments };
}

/** When a Workload reserved the quota that it holds. */
export function reservationTimeOf(workload: Workload): string {
  return trueCondition(workload.status?.conditions, 'QuotaReserved')?.lastTransitionTime ?? '';
}

export function isAdmitted(workload: Workload): boolean {
  return !!heldAdmission(workload) && !!trueCondition(workload.status?.conditions, 'Admitted');
}

export function mayRun(workload: Workload): boolean {
  return isAdmitted(workload) && !evictionOf(workload) && !isDeleting(workload);
}

/** How long the garbage collector has to delete the Pods of a deleted Workload's job. */
const COLLECTION_SECONDS = 30;

/**
 * Whether a Workload still covers what its deleted or ended job has left running. That goes on
 * briefly once the Workload is being deleted, since the rest is usually being deleted with it.
 */
export function coversLeftovers(workload: Workload, view: View): boolean {
  const isOverdue = elapsed(view, workload.metadata.deletionTimestamp, COLLECTION_SECONDS);
  return isAdmitted(workload) && !evictionOf(workload) && !isOverdue;
}

/**
 * Whether the scheduler may consider a Workload. Only its present state counts, so no old condition
 * can keep it out.
 */
export function isAdmissible(workload: Workload): boolean {
  return (
    !heldAdmission(workload) &&
    !finishOf(workload) &&
    !isDeactivated(workload) &&
    !isDeleting(workload) &&
    !deactivationTargetOf(workload) &&
    !isOnHold(workload) &&
    !replacementWaitOf(workload) &&
    gatesOf(workload).length === 0 &&
    checksIn(workload, 'Retry', 'Rejected').length === 0 &&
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
