// Detects a job whose Pods are replaced again and again. Each new Pod looks healthy, so the failures
// are counted on the job.
import type { Wait } from '../../decision/outcome.js';
import type { View } from '../../decision/view.js';
import { formatDuration } from '../../input/duration.js';
import { isDeleting, timeOf } from '../../objects/object.js';
import type { JobControls } from '../pods/job-controls.js';
import { isPodReady } from '../pods/pod-status.js';
import type { Evidence, StallRecord } from './record.js';
import { lastSuccess } from './signs-of-work.js';

export const RESTART_LOOP = 'RestartLoop';

const MIN_FAILURES = 3;
/** A job that runs this long between failures is taken to make progress, as from a checkpoint. */
const MAX_GAP_MS = 900_000;
/** Allows for a restart's backoff, which grows. */
const SLACK_MS = 30_000;
/** The policy acts only this soon after a failure, never on a try that may yet succeed. */
const JUST_FAILED_MS = 10_000;

/** Stores the evidence of a new failure, and counts it. */
export function withFailure(record: StallRecord, evidence: Evidence): StallRecord {
  const { failures } = record;
  const { at, podUid } = evidence;
  if (failures && podUid === record.evidence?.podUid) return { ...record, evidence };
  const gapMs = failures ? Math.max(0, at - failures.last) : Infinity;
  return {
    ...record,
    evidence,
    failures:
      failures && gapMs < MAX_GAP_MS
        ? { count: failures.count + 1, first: failures.first, last: at, gapMs }
        : { count: 1, first: at, last: at, gapMs: 0 },
  };
}

function describeCause({ pod, exitCode, reason }: Evidence): string {
  const exit = exitCode === undefined ? '' : ` with exit code ${exitCode}`;
  return ` The last to fail was Pod ${pod}${exit}${reason ? ` (${reason})` : ''}.`;
}

/** The loop is over once a Pod succeeds, or a try lasts twice as long as the one before it. */
export function restartLoop(
  { failures, evidence }: StallRecord,
  controls: JobControls,
  view: View,
): Wait | undefined {
  if (!failures || failures.count < MIN_FAILURES) return undefined;
  const { count, first, last, gapMs } = failures;
  if (view.reached(last + 2 * gapMs + SLACK_MS) || lastSuccess(controls, view) > first)
    return undefined;
  const every = formatDuration(Math.max(1, Math.round((last - first) / (count - 1) / 1000)) * 1000);
  return {
    reason: RESTART_LOOP,
    message: `Its Pods have failed ${count} times in a row, about every ${every}.${evidence ? describeCause(evidence) : ''}`,
    presumed: view.reached(last + JUST_FAILED_MS),
  };
}

/**
 * Whether a job works on through its loop. Ready Pods do not show that, as every attempt has them,
 * so one must have outlived the last two failures.
 */
export function worksThroughLoop({ failures }: StallRecord, controls: JobControls): boolean {
  if (!failures || !controls.tolerates?.(RESTART_LOOP)) return false;
  // Allow a second, since creation times are rounded down to seconds.
  const before = failures.last - failures.gapMs - 1000;
  return controls
    .pods()
    .some(
      (pod) =>
        isPodReady(pod) && !isDeleting(pod) && timeOf(pod.metadata.creationTimestamp) <= before,
    );
}

/** Evidence of an attempt that has failed, unless one of its Pods has been counted already. */
export function failedAttempt(
  { failures, evidence }: StallRecord,
  controls: JobControls,
  view: View,
): Evidence | undefined {
  const { startedAt = 0, failure: reason } = controls.attempt ?? {};
  // Allow a second, since the start is rounded down to seconds.
  if (!reason || (failures && failures.last >= startedAt + 1000)) return undefined;
  const pods = controls.pods();
  const [pod] = pods.some(
    ({ metadata }) => metadata.uid === evidence?.podUid && failures?.last === evidence.at,
  )
    ? []
    : pods;
  return pod && { pod: pod.metadata.name, podUid: pod.metadata.uid, reason, at: view.now() };
}
