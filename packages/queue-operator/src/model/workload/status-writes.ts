// How a change to a Workload's status reaches the API server. Each function returns no write if
// nothing changes.
import { Workload } from '@headway-k8s/api';
import {
  applyStatus,
  patchStatus,
  sameJson,
  setCondition,
  type Condition,
  type Write,
} from '@headway-k8s/core';
import { VERDICT, type WorkloadStatus } from '@headway-k8s/jobs';
import { transitionMetrics } from '../../metrics/transitions.js';

/**
 * Kueue's field manager. Other controllers clear `admission` by applying under this name, so it
 * must be the sole owner.
 */
const FIELD_MANAGER = 'kueue-admission';
export const PREEMPTION_HISTORY = 'headway.dev/PreemptionHistory';
const OWN_CONDITIONS = new Set([
  'QuotaReserved',
  'Admitted',
  'PodsReady',
  'Evicted',
  'Preempted',
  'Requeued',
  'DeactivationTarget',
  'Finished',
  VERDICT,
  PREEMPTION_HISTORY,
]);

export interface ReasonAndMessage {
  readonly reason: string;
  readonly message: string;
}

export type ConditionChange = Pick<Condition, 'type' | 'status' | 'reason' | 'message'>;
type ConditionChanges = readonly (ConditionChange | undefined | false)[];

export function conditionChange(
  type: string,
  isTrue: boolean,
  { reason, message }: ReasonAndMessage,
): ConditionChange {
  return { type, status: isTrue ? 'True' : 'False', reason, message };
}

function changed(
  workload: Workload,
  status: WorkloadStatus,
  changes: ConditionChanges,
  now: number,
) {
  const observedGeneration = workload.metadata.generation;
  const conditions = changes.reduce(
    (all, change) => (change ? setCondition(all, { ...change, observedGeneration }, now) : all),
    status.conditions,
  );
  return { ...status, conditions };
}

export function apply(
  workload: Workload,
  now: number,
  changes: ConditionChanges,
  fields: WorkloadStatus = {},
): Write[] {
  const conditions = workload.status?.conditions?.filter(({ type }) => OWN_CONDITIONS.has(type));
  const before = { ...workload.status, conditions, reclaimablePods: undefined };
  const after = changed(workload, { ...before, ...fields }, changes, now);
  if (sameJson(before, after)) return [];
  const announce = transitionMetrics(workload, after, now);
  return [applyStatus(Workload, workload, FIELD_MANAGER, after, { announce })];
}

/**
 * Patches the status, for a change that removes what another controller may have written. An apply
 * would leave that.
 */
export function overwrite(
  workload: Workload,
  now: number,
  changes: ConditionChanges,
  fields: WorkloadStatus = {},
): Write[] {
  const after = changed(workload, { ...workload.status, ...fields }, changes, now);
  if (sameJson(workload.status ?? {}, after)) return [];
  return [
    patchStatus(Workload, workload, after, { announce: transitionMetrics(workload, after, now) }),
  ];
}
