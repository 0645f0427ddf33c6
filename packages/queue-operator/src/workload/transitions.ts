// Every change to a Workload's status. Each gives no write if it would change nothing.
import { Workload } from '@headway-k8s/api';
import {
  applyStatus,
  findCondition,
  sameJson,
  setCondition,
  timestamp,
  trueCondition,
  type Condition,
  type Write,
} from '@headway-k8s/core';
import { checksNamed } from './checks.js';
import { evictionOf, heldAdmission, type Admission, type WorkloadStatus } from './state.js';

/** Outside clients clear `admission` by applying under this name, so it must be the sole owner. */
const FIELD_MANAGER = 'kueue-admission';
const OWN_CONDITIONS = new Set([
  'QuotaReserved',
  'Admitted',
  'PodsReady',
  'Evicted',
  'Preempted',
  'Requeued',
  'Finished',
]);

const FIRST_PAUSE_SECONDS = 60;
const LONGEST_PAUSE_SECONDS = 3600;

const REQUEUED_AFTER = new Map([
  ['ClusterQueueStopped', 'ClusterQueueRestarted'],
  ['LocalQueueStopped', 'LocalQueueRestarted'],
  ['FailedToStart', 'BackoffFinished'],
  ['PodsReadyTimeout', 'BackoffFinished'],
]);

export interface Cause {
  readonly reason: string;
  readonly message: string;
}

type Change = Pick<Condition, 'type' | 'status' | 'reason' | 'message'>;

function is(type: string, holds: boolean, { reason, message }: Cause): Change {
  return { type, status: holds ? 'True' : 'False', reason, message };
}

function owned(status: WorkloadStatus = {}): WorkloadStatus {
  const conditions = status.conditions?.filter(({ type }) => OWN_CONDITIONS.has(type));
  return { ...status, conditions, reclaimablePods: undefined };
}

function write(
  workload: Workload,
  now: number,
  changes: readonly (Change | undefined | false)[],
  fields: WorkloadStatus = {},
): Write[] {
  const before = owned(workload.status);
  const observedGeneration = workload.metadata.generation;
  const conditions = changes.reduce(
    (all, change) => (change ? setCondition(all, { ...change, observedGeneration }, now) : all),
    before.conditions,
  );
  const after = { ...before, ...fields, conditions };
  return sameJson(before, after) ? [] : [applyStatus(Workload, workload, FIELD_MANAGER, after)];
}

function backInLine(workload: Workload): Change | false {
  const requeued = findCondition(workload.status?.conditions, 'Requeued');
  if (requeued?.status !== 'False') return false;
  const reason = REQUEUED_AFTER.get(requeued.reason) ?? 'Reactivated';
  return is('Requeued', true, { reason, message: 'It is back in the queue.' });
}

const NOT_STARTED = { reason: 'WaitForStart', message: 'Not all Pods are ready yet.' };

function admitted({ clusterQueue }: Admission): Change {
  const message = `Admitted by ClusterQueue ${clusterQueue}.`;
  return is('Admitted', true, { reason: 'Admitted', message });
}

/** Takes the quota. With no check outstanding, the same write admits it. */
export function reserve(
  workload: Workload,
  admission: Admission,
  checkNames: readonly string[],
  now: number,
): Write[] {
  const message = `Quota is reserved in ClusterQueue ${admission.clusterQueue}.`;
  const reserved = { reason: 'QuotaReserved', message };
  const { conditions } = workload.status ?? {};
  const admissionChecks = checksNamed(workload, checkNames, now);
  const changes = [
    is('QuotaReserved', true, reserved),
    (admissionChecks ?? []).every(({ state }) => state === 'Ready') && admitted(admission),
    trueCondition(conditions, 'Evicted') && is('Evicted', false, reserved),
    trueCondition(conditions, 'Preempted') && is('Preempted', false, reserved),
    backInLine(workload),
  ];
  return write(workload, now, changes, { admission, admissionChecks, resourceRequests: undefined });
}

/** Says why a Workload that holds no quota has none. */
export function explain(
  workload: Workload,
  why: Cause & Pick<WorkloadStatus, 'resourceRequests'> & { readonly inLine: boolean },
  now: number,
): Write[] {
  const changes = [is('QuotaReserved', false, why), why.inLine && backInLine(workload)];
  return write(workload, now, changes, { resourceRequests: why.resourceRequests });
}

function countEviction(workload: Workload, reason: string): WorkloadStatus {
  const all = workload.status?.schedulingStats?.evictions ?? [];
  const same = all.find((entry) => entry.reason === reason && entry.underlyingCause === '');
  const counted = { reason, underlyingCause: '', count: (same?.count ?? 0) + 1 };
  return { schedulingStats: { evictions: [...all.filter((entry) => entry !== same), counted] } };
}

/** The first half of an eviction, which tells the job to stop. The quota stays held. */
export function evict(
  workload: Workload,
  cause: Cause,
  now: number,
  fields: WorkloadStatus = {},
): Write[] {
  const isHolding = heldAdmission(workload) !== undefined;
  const changes = [is('Evicted', true, cause), !isHolding && is('Requeued', false, cause)];
  const counted = isHolding && !evictionOf(workload) && countEviction(workload, cause.reason);
  return write(workload, now, changes, { ...counted, ...fields });
}

/** Evicts a Workload for another's sake. `cause` is that of the `Preempted` condition. */
export function preempt(victim: Workload, cause: Cause, now: number): Write[] {
  if (!heldAdmission(victim) || evictionOf(victim)) return [];
  const changes = [
    is('Evicted', true, { reason: 'Preempted', message: cause.message }),
    is('Preempted', true, cause),
  ];
  return write(victim, now, changes, countEviction(victim, 'Preempted'));
}

/** Evicts, and keeps it out of line for twice as long as the last time. */
export function evictAndPause(workload: Workload, cause: Cause, now: number): Write[] {
  const earlier = workload.status?.requeueState?.count ?? 0;
  const seconds = Math.min(FIRST_PAUSE_SECONDS * 2 ** earlier, LONGEST_PAUSE_SECONDS);
  const requeueState = { count: earlier + 1, requeueAt: timestamp(now + seconds * 1000) };
  return evict(workload, cause, now, { requeueState });
}

export function endPause(workload: Workload, now: number): Write[] {
  const requeueState = { count: workload.status?.requeueState?.count };
  return write(workload, now, [], { requeueState });
}

/** The second half, which frees the quota. Plan it only once no Pod runs. */
export function release(workload: Workload, now: number): Write[] {
  const { conditions, accumulatedPastExecutionTimeSeconds: past = 0 } = workload.status ?? {};
  const eviction = evictionOf(workload);
  const admitted = trueCondition(conditions, 'Admitted');
  const ranFor = admitted ? Math.max(0, now - Date.parse(admitted.lastTransitionTime)) : 0;
  const message = eviction?.message ?? 'It held quota without being admitted.';
  const changes = [
    is('QuotaReserved', false, { reason: 'Pending', message }),
    admitted && is('Admitted', false, { reason: 'NoReservation', message: 'It holds no quota.' }),
    findCondition(conditions, 'PodsReady') && is('PodsReady', false, NOT_STARTED),
    eviction && is('Requeued', eviction.reason === 'Preempted', eviction),
  ];
  return write(workload, now, changes, {
    admission: undefined,
    accumulatedPastExecutionTimeSeconds: past + Math.floor(ranFor / 1000),
  });
}

export function finish(workload: Workload, cause: Cause, now: number): Write[] {
  return write(workload, now, [is('Finished', true, cause)]);
}

/** The condition is first written once it holds, which spares every job a write. */
export function reportPodsReady(workload: Workload, ready: boolean, now: number): Write[] {
  const last = findCondition(workload.status?.conditions, 'PodsReady');
  if (ready === (last?.status === 'True')) return [];
  const cause = ready
    ? {
        reason: last?.reason === 'WaitForRecovery' ? 'Recovered' : 'Started',
        message: 'All Pods are ready or have succeeded.',
      }
    : { reason: 'WaitForRecovery', message: 'Some Pods are no longer ready.' };
  return write(workload, now, [is('PodsReady', ready, cause)]);
}
