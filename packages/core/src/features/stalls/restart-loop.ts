// Detects a job whose Pods are replaced again and again. Each new Pod looks healthy, so the failures
// are counted on the job.
import type { Wait } from '../../decision/outcome.js';
import type { View } from '../../decision/view.js';
import { formatDuration } from '../../input/duration.js';
import type { Pod } from '../../objects/built-in-kinds.js';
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
  pods: readonly Pod[],
  view: View,
): Wait | undefined {
  if (!failures || failures.count < MIN_FAILURES) return undefined;
  const { count, first, last, gapMs } = failures;
  if (view.reached(last + 2 * gapMs + SLACK_MS) || lastSuccess(pods, view) > first)
    return undefined;
  const every = formatDuration(Math.max(1, Math.round((last - first) / (count - 1) / 1000)) * 1000);
  return {
    reason: RESTART_LOOP,
    message: `Its Pods have failed ${count} times in a row, about every ${every}.${evidence ? describeCause(evidence) : ''}`,
    presumed: view.reached(last + JUST_FAILED_MS),
  };
}
