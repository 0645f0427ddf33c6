// This folder reads and changes one Workload, as Kueue's pkg/workload does. This file has each
// change of its status. A function returns no write if it would change nothing.
import type { Workload } from '@headway-k8s/api';
import { findCondition, timeOf, timestamp, trueCondition, type Write } from '@headway-k8s/core';
import {
  attemptOf,
  checksIn,
  deactivationTargetOf,
  evictionOf,
  heldAdmission,
  isDeactivated,
  replacementWaitOf,
  VERDICT,
  type Admission,
  type CheckState,
  type WorkloadStatus,
  unhealthyNodesOf,
} from '@headway-k8s/jobs';
import type { RequeueBackoff } from '../../config/settings.js';
import { checksNamed, checksReset, describeAnswers, retryTimeOf } from './admission-checks.js';
import {
  apply,
  conditionChange,
  overwrite,
  type ConditionChange,
  type ReasonAndMessage,
} from './status-writes.js';
import { isDelayed } from '../topology/assignment.js';

export const OUT_OF_TIME = 'MaximumExecutionTimeExceeded';

const REQUEUED_AT_ONCE = new Set(['Preempted', 'Outgrown', 'NodeFailures']);
const REQUEUED_AFTER = new Map([
  ['ClusterQueueStopped', 'ClusterQueueRestarted'],
  ['LocalQueueStopped', 'LocalQueueRestarted'],
  ['FailedToStart', 'BackoffFinished'],
  ['ExceededGrant', 'BackoffFinished'],
  ['PodsReadyTimeout', 'BackoffFinished'],
  ['AdmissionCheck', 'BackoffFinished'],
]);

const NOT_STARTED = { reason: 'WaitForStart', message: 'Not all Pods are ready yet.' };

/** Rounds up, as a stored time has whole seconds and a backoff must not end early. */
const notBefore = (time: number) => timestamp(Math.ceil(time / 1000) * 1000);

function requeuedChange(workload: Workload): ConditionChange | false {
  const requeued = findCondition(workload.status?.conditions, 'Requeued');
  if (requeued?.status !== 'False') return false;
  const reason = REQUEUED_AFTER.get(requeued.reason) ?? 'Reactivated';
  return conditionChange('Requeued', true, { reason, message: 'It is back in the queue.' });
}

/**
 * Sets the verdict to False instead of leaving it out, as an apply cannot remove what another
 * manager also wrote.
 */
function withdrawVerdict({ status }: Workload): ConditionChange | undefined {
  const withdrawn = { reason: 'Withdrawn', message: '' };
  return trueCondition(status?.conditions, VERDICT) && conditionChange(VERDICT, false, withdrawn);
}

function admitted({ clusterQueue }: Admission): ConditionChange {
  const message = `Admitted by ClusterQueue ${clusterQueue}.`;
  return conditionChange('Admitted', true, { reason: 'Admitted', message });
}

/** Reserves the quota. With no check outstanding, the same write admits the Workload. */
export function reserve(
  workload: Workload,
  admission: Admission,
  checkNames: readonly string[],
  now: number,
): Write[] {
  const message = `Quota is reserved in ClusterQueue ${admission.clusterQueue}.`;
  const reserved = { reason: 'QuotaReserved', message };
  const unchecked = { reason: 'UnsatisfiedChecks', message: 'Not all of its checks are Ready.' };
  const { conditions } = workload.status ?? {};
  const admissionChecks = checksNamed(workload, checkNames, now);
  const changes = [
    conditionChange('QuotaReserved', true, reserved),
    (admissionChecks ?? []).every(({ state }) => state === 'Ready') &&
    !admission.podSetAssignments.some(isDelayed)
      ? admitted(admission)
      : findCondition(conditions, 'Admitted') && conditionChange('Admitted', false, unchecked),
    trueCondition(conditions, 'Evicted') && conditionChange('Evicted', false, reserved),
    trueCondition(conditions, 'Preempted') && conditionChange('Preempted', false, reserved),
    requeuedChange(workload),
    withdrawVerdict(workload),
  ];
  return apply(workload, now, changes, { admission, admissionChecks, resourceRequests: undefined });
}

export function admit(workload: Workload, admission: Admission, now: number): Write[] {
  return apply(workload, now, [admitted(admission)]);
}

/** Changes the domains of a Workload that holds quota. */
export function reassign(workload: Workload, admission: Admission, now: number): Write[] {
  return apply(workload, now, [], { admission, unhealthyNodes: undefined });
}

/** Asks the scheduler to replace the Nodes with these hostnames. */
export function markUnhealthy(workload: Workload, hosts: readonly string[], now: number): Write[] {
  if (hosts.join() === unhealthyNodesOf(workload).join()) return [];
  return apply(workload, now, [], {
    unhealthyNodes: hosts.length > 0 ? hosts.map((name) => ({ name })) : undefined,
  });
}

export function syncChecks(workload: Workload, names: readonly string[], now: number): Write[] {
  const known = workload.status?.admissionChecks ?? [];
  const isSame = known.length === names.length && known.every(({ name }) => names.includes(name));
  if (isSame) return [];
  return overwrite(workload, now, [], { admissionChecks: checksNamed(workload, names, now) });
}

/** Stores the answer of a check that this operator performs itself. */
export function answerCheck(
  workload: Workload,
  name: string,
  answer: Partial<CheckState>,
  now: number,
): Write[] {
  const admissionChecks = workload.status?.admissionChecks?.map((check) => {
    if (check.name !== name) return check;
    const lastTransitionTime =
      check.state === answer.state ? check.lastTransitionTime : timestamp(now);
    return { ...check, ...answer, lastTransitionTime };
  });
  return overwrite(workload, now, [], { admissionChecks });
}

/** Records why a Workload holds no quota. */
export function markPending(
  workload: Workload,
  why: ReasonAndMessage &
    Pick<WorkloadStatus, 'resourceRequests'> & {
      readonly isInQueue: boolean;
      readonly verdict?: ReasonAndMessage;
    },
  now: number,
): Write[] {
  const isReactivated =
    !isDeactivated(workload) && evictionOf(workload)?.reason.startsWith('Deactivated');
  const changes = [
    conditionChange('QuotaReserved', false, why),
    why.verdict ? conditionChange(VERDICT, true, why.verdict) : withdrawVerdict(workload),
    (why.isInQueue || isReactivated) && requeuedChange(workload),
  ];
  return apply(workload, now, changes, { resourceRequests: why.resourceRequests });
}

/**
 * Counts an eviction, and resets the Ready checks, which approved only the reservation that now
 * ends.
 */
function evictionFields(workload: Workload, reason: string, underlyingCause: string, now: number) {
  if (!heldAdmission(workload) || evictionOf(workload)) return {};
  const all = workload.status?.schedulingStats?.evictions ?? [];
  const same = all.find((e) => e.reason === reason && e.underlyingCause === underlyingCause);
  const counted = { reason, underlyingCause, count: (same?.count ?? 0) + 1 };
  return {
    schedulingStats: { evictions: [...all.filter((entry) => entry !== same), counted] },
    admissionChecks: checksReset(workload, ['Ready'], now),
  };
}

/** The first half of an eviction, which tells the job to stop. The quota stays held. */
export function evict(workload: Workload, cause: ReasonAndMessage, now: number): Write[] {
  const fields = evictionFields(workload, cause.reason, '', now);
  return apply(workload, now, [conditionChange('Evicted', true, cause)], fields);
}

/** Evicts a Workload for another's sake. `cause` is that of the `Preempted` condition. */
export function preempt(
  victim: Workload,
  cause: ReasonAndMessage,
  now: number,
  history?: ConditionChange,
): Write[] {
  if (!heldAdmission(victim) || evictionOf(victim)) return [];
  const changes = [
    conditionChange('Evicted', true, { reason: 'Preempted', message: cause.message }),
    conditionChange('Preempted', true, cause),
    history,
  ];
  return apply(victim, now, changes, evictionFields(victim, 'Preempted', cause.reason, now));
}

/**
 * Records why a Workload must be deactivated, so that the decision survives a crash before
 * `spec.active` is written.
 */
export function markForDeactivation(
  workload: Workload,
  cause: ReasonAndMessage,
  now: number,
): Write[] {
  return apply(workload, now, [conditionChange('DeactivationTarget', true, cause)]);
}

/**
 * Evicts a Workload with a backoff twice as long as its last. Past the limit, it is deactivated
 * instead.
 */
export function evictWithBackoff(
  workload: Workload,
  cause: ReasonAndMessage & { readonly underlyingCause?: string },
  { baseSeconds, maxSeconds, limitCount = Infinity }: RequeueBackoff,
  now: number,
): Write[] {
  const count = attemptOf(workload);
  if (count > limitCount) {
    const message = `Attempt ${count} was the last that is allowed. ${cause.message}`;
    return markForDeactivation(workload, { reason: 'RequeuingLimitExceeded', message }, now);
  }
  const seconds = Math.min(baseSeconds * 2 ** Math.min(count - 1, 31), maxSeconds);
  return apply(workload, now, [conditionChange('Evicted', true, cause)], {
    ...evictionFields(workload, cause.reason, cause.underlyingCause ?? '', now),
    requeueState: { count, requeueAt: notBefore(now + seconds * 1000) },
  });
}

export function endBackoff(workload: Workload, now: number): Write[] {
  const count = workload.status?.requeueState?.count;
  return overwrite(workload, now, [], { requeueState: count ? { count } : undefined });
}

/** Evicts or delays a Workload for its checks in Retry, and resets those to Pending. */
export function retry(workload: Workload, now: number): Write[] {
  const cause = { reason: 'AdmissionCheck', message: describeAnswers(checksIn(workload, 'Retry')) };
  const { requeueState } = workload.status ?? {};
  const hasQuota = heldAdmission(workload) !== undefined;
  const until = retryTimeOf(workload);
  const backsOff = until > Math.max(now, Date.parse(requeueState?.requeueAt ?? '') || 0);
  const changes = [
    hasQuota && !evictionOf(workload) && conditionChange('Evicted', true, cause),
    !hasQuota && backsOff && conditionChange('Requeued', false, cause),
  ];
  return overwrite(workload, now, changes, {
    ...evictionFields(workload, cause.reason, '', now),
    admissionChecks: checksReset(workload, hasQuota ? ['Retry', 'Ready'] : ['Retry'], now),
    requeueState: backsOff ? { ...requeueState, requeueAt: notBefore(until) } : requeueState,
  });
}

/** Evicts an inactive Workload, and clears all that would deactivate it again once it is active. */
export function deactivate(workload: Workload, now: number): Write[] {
  const target = deactivationTargetOf(workload);
  const cause = target
    ? { reason: `DeactivatedDueTo${target.reason}`, message: target.message }
    : { reason: 'Deactivated', message: 'The Workload is deactivated.' };
  const changes = [
    conditionChange('Evicted', true, cause),
    !heldAdmission(workload) && conditionChange('Requeued', false, cause),
  ];
  return overwrite(workload, now, changes, {
    ...evictionFields(workload, 'Deactivated', target?.reason ?? '', now),
    ...(target?.reason === OUT_OF_TIME && { accumulatedPastExecutionTimeSeconds: undefined }),
    // Retention counts from this eviction, so it must not keep the time of an earlier one.
    conditions: workload.status?.conditions?.filter(
      ({ type }) => type !== 'DeactivationTarget' && type !== 'Evicted',
    ),
    admissionChecks: checksReset(workload, ['Ready', 'Retry', 'Rejected'], now),
    requeueState: undefined,
  });
}

export function forgetFailedChecks(workload: Workload, now: number): Write[] {
  const admissionChecks = checksReset(workload, ['Retry', 'Rejected'], now);
  return overwrite(workload, now, [], { admissionChecks });
}

/** The second half of an eviction, which frees the quota. Plan it only once no Pod runs. */
export function release(workload: Workload, now: number, why?: ReasonAndMessage): Write[] {
  const { conditions, accumulatedPastExecutionTimeSeconds: past = 0 } = workload.status ?? {};
  const eviction = evictionOf(workload);
  const admittedAt = trueCondition(conditions, 'Admitted')?.lastTransitionTime;
  const ranFor = admittedAt ? Math.max(0, now - Date.parse(admittedAt)) : 0;
  const unreserved = { reason: 'NoReservation', message: 'It holds no quota.' };
  const changes = [
    conditionChange(
      'QuotaReserved',
      false,
      why ?? { reason: 'Pending', message: eviction?.message ?? '' },
    ),
    findCondition(conditions, 'Admitted') && conditionChange('Admitted', false, unreserved),
    findCondition(conditions, 'PodsReady') && conditionChange('PodsReady', false, NOT_STARTED),
    eviction && conditionChange('Requeued', REQUEUED_AT_ONCE.has(eviction.reason), eviction),
  ];
  const startsAfresh = eviction?.reason.endsWith(OUT_OF_TIME);
  return apply(workload, now, changes, {
    admission: undefined,
    unhealthyNodes: undefined,
    admissionChecks: checksReset(workload, ['Ready'], now),
    accumulatedPastExecutionTimeSeconds: startsAfresh ? 0 : past + Math.floor(ranFor / 1000),
  });
}

export function finish(workload: Workload, cause: ReasonAndMessage, now: number): Write[] {
  return apply(workload, now, [conditionChange('Finished', true, cause)]);
}

/** `PodsReady` is first written when it becomes true, which saves a write for every job. */
export function reportPodsReady(workload: Workload, ready: boolean, now: number): Write[] {
  const last = findCondition(workload.status?.conditions, 'PodsReady');
  if (ready === (last?.status === 'True')) return [];
  const cause = ready
    ? {
        reason: last?.reason === 'WaitForRecovery' ? 'Recovered' : 'Started',
        message: 'All Pods are ready or have succeeded.',
      }
    : { reason: 'WaitForRecovery', message: 'Some Pods are no longer ready.' };
  return apply(workload, now, [conditionChange('PodsReady', ready, cause)]);
}

/** The two messages are Kueue's, whose clients compare them. */
export function reportAbsentPods(workload: Workload, areAbsent: boolean, now: number): Write[] {
  if (areAbsent === (replacementWaitOf(workload) !== undefined)) return [];
  const failed = { reason: 'PodsFailed', message: 'Some Failed pods need replacement' };
  const whole = { reason: 'PodsReady', message: 'No pods need replacement' };
  const cause = areAbsent ? (evictionOf(workload) ?? failed) : whole;
  return overwrite(workload, now, [conditionChange('WaitingForReplacementPods', areAbsent, cause)]);
}

/** Charges a new slice the time that the job has run so far, or growing would lift its time limit. */
export function carryOverTime(replaced: Workload, slice: Workload, now: number): Write[] {
  if (slice.spec?.maximumExecutionTimeSeconds === undefined) return [];
  const admittedAt = ({ status }: Workload) =>
    timeOf(trueCondition(status?.conditions, 'Admitted')?.lastTransitionTime);
  const past = replaced.status?.accumulatedPastExecutionTimeSeconds ?? 0;
  const accumulatedPastExecutionTimeSeconds =
    past + Math.max(0, admittedAt(slice) - admittedAt(replaced)) / 1000;
  return apply(slice, now, [], { accumulatedPastExecutionTimeSeconds });
}
