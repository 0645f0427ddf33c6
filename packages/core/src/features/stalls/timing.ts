// Times a job's stalls. A stall is recorded only once its wait is published, so a brief wait costs
// no write.
import type { View } from '../../decision/view.js';
import type { PublishedWait } from '../../decision/wait-annotation.js';
import type { Pod } from '../../objects/built-in-kinds.js';
import { trueCondition } from '../../objects/conditions.js';
import { isDeleting } from '../../objects/object.js';
import type { JobControls } from '../pods/job-controls.js';
import { hasEnded } from '../pods/pod-status.js';
import { isConclusive, stallEvidence } from './evidence.js';
import type { Rule } from './policy.js';
import { withStallEnded, type StallRecord } from './record.js';
import type { StallWait } from './silence.js';

interface StallObservation {
  /** The wait that stalls the job now. */
  readonly wait: StallWait | undefined;
  readonly shown: PublishedWait | undefined;
  /** Set if the stall begins before its wait is published. */
  readonly isUrgent: boolean;
  /** The reasons of the waits that could stall the job, but that it works on through. */
  readonly tolerated: readonly string[];
  readonly controls: JobControls;
  readonly view: View;
}

/**
 * How long to ignore trouble after a retry. Creation times are whole seconds, so old and new Pods
 * can look alike.
 */
const SETTLING_MS = 2000;
const MAX_CLEARING_MS = 120_000;
/**
 * How far a stall's start may be backdated. A stall is recorded as soon as its wait shows, so an
 * older wait was not a stall all along.
 */
const MAX_BACKDATING_MS = 60_000;
/** How long a job must run before its crash loops are forgotten. A kubelet uses the same time. */
const CRASH_MEMORY_MS = 600_000;

/**
 * Whether to ignore trouble for now, as it comes from old Pods that are still being deleted, as
 * after a retry.
 */
export function awaitsOldPods(
  { action }: StallRecord,
  live: readonly Pod[],
  rule: Rule | undefined,
  view: View,
): boolean {
  // Terminating Pods are no stall. Past their grace period they get a wait of their own.
  const isDeparting = rule?.awaitsDeletion === true;
  if (isDeparting && live.some(isDeleting)) return true;
  if (action?.take !== 'Retry') return false;
  const isOld = (pod: Pod) =>
    !isDeleting(pod) && Date.parse(pod.metadata.creationTimestamp) + 1000 <= action.at;
  return !view.reached(
    action.at + (isDeparting || live.some(isOld) ? MAX_CLEARING_MS : SETTLING_MS),
  );
}

/**
 * Whether a Pod's unfinished containers are ready. The Pod itself is never `Ready` once one has
 * finished.
 */
function isUp({ status: { conditions, containerStatuses = [] } = {} }: Pod): boolean {
  const left = containerStatuses.filter(({ state }) => state?.terminated?.exitCode !== 0);
  return left.length < containerStatuses.length
    ? left.every(({ ready }) => ready)
    : trueCondition(conditions, 'Ready') !== undefined;
}

function areReady(pods: readonly Pod[]): boolean {
  const live = pods.filter((pod) => !hasEnded(pod) && !isDeleting(pod));
  return live.length > 0 && live.every(isUp);
}

/** A failure may have no exit, as when a Node refuses a Pod. */
const hasFailureEvidence = ({ evidence, failures }: StallRecord): boolean =>
  evidence !== undefined && (evidence.exitCode !== undefined || evidence.at === failures?.last);

/** Evidence stays if it explains an action, a failure or the loss of a Pod. */
function recovered(record: StallRecord, pods: readonly Pod[]): StallRecord {
  const { retries, avoid, action, evidence, failures, fault, keepOff } = record;
  const isLost =
    evidence?.reason === 'NodeLost' &&
    !pods.some((pod) => pod.metadata.uid === evidence.podUid && !isDeleting(pod));
  const isOfUse = action ?? (hasFailureEvidence(record) || isLost);
  return {
    retries,
    avoid,
    action,
    evidence: isOfUse ? evidence : undefined,
    failures,
    fault,
    keepOff,
  };
}

function withStallStarted(
  record: StallRecord,
  wait: StallWait,
  observation: StallObservation,
): StallRecord {
  const { shown, controls, view } = observation;
  const now = view.now();
  const ended = withStallEnded(record, now);
  const waited = wait.since ?? (shown?.reason === wait.reason ? Date.parse(shown.since) : now);
  const began = wait.logs || now - waited <= MAX_BACKDATING_MS ? waited : now;
  const evidence = stallEvidence(view, wait, controls, record);
  const isBetter = evidence && (isConclusive(evidence) || !hasFailureEvidence(record));
  return {
    ...ended,
    stall: {
      reason: wait.reason,
      since: Math.min(now, Math.max(began, ended.countedTo ?? 0, ended.action?.at ?? 0)),
      logs: wait.logs,
    },
    evidence: isBetter ? evidence : record.evidence,
  };
}

export function withStallTimed(record: StallRecord, observation: StallObservation): StallRecord {
  const { wait, shown, isUrgent, tolerated, controls, view } = observation;
  const { stall, spent } = record;
  if (wait && wait.reason === stall?.reason && wait.logs === stall.logs) return record;
  if (wait && (isUrgent || wait.reason === shown?.reason))
    return withStallStarted(record, wait, observation);
  // Keep the stall while its annotation still shows, so that a brief change of reason or a failover
  // does not reset the clock.
  if (stall && stall.reason === shown?.reason && !tolerated.includes(stall.reason)) return record;
  const ended = withStallEnded(record, view.now());
  if (!(stall ?? spent) || wait) return ended;
  if (tolerated.length === 0 && !areReady(controls.pods())) return ended;
  const mayCrashAgain =
    ended.spent?.['CrashLoop'] !== undefined &&
    !view.reached((ended.countedTo ?? 0) + CRASH_MEMORY_MS);
  return mayCrashAgain ? ended : recovered(ended, controls.pods());
}
