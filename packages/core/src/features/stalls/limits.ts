// How long one job may be stalled, and what is then done with it.
import type { JobControls } from '../pods/job-controls.js';
import type { Overrides } from './overrides.js';
import type { Remedy, Rule, StallPolicy } from './policy.js';
import type { StallRecord } from './record.js';
import { NO_PROGRESS } from './silence.js';

export interface Limit {
  readonly timeoutMs: number;
  /** How much of the timeout the job's earlier stalls have used. */
  readonly spentMs: number;
  /** The action to take, or under `Report` the one to recommend. */
  readonly remedy: Remedy;
  readonly isEnforced: boolean;
  /** Set if no policy would act on this stall. */
  readonly isOnlyReported: boolean;
  /** Text to follow the remedy, such as " (retry 1 of 3)". */
  readonly aside: string;
}

function possible(
  wanted: Remedy,
  controls: JobControls,
  { retries = 0 }: StallRecord,
  most: number,
): Pick<Limit, 'remedy' | 'aside'> {
  if (controls.ownerThatRetries && controls.fail)
    return {
      remedy: 'Fail',
      aside: ` (its ${controls.ownerThatRetries} decides whether to retry)`,
    };
  if (wanted === 'Suspend') {
    const { whyNoSuspend } = controls;
    return whyNoSuspend
      ? { remedy: 'Fail', aside: ` (it cannot be suspended, as ${whyNoSuspend})` }
      : { remedy: wanted, aside: '' };
  }
  if (wanted === 'Retry' && controls.restart && retries < most)
    return { remedy: wanted, aside: ` (retry ${retries + 1} of ${most})` };
  const whyNoRetry = controls.restart ? 'no retry is left' : 'it cannot be restarted';
  const reasons = [
    ...(wanted === 'Retry' ? [whyNoRetry] : []),
    ...(controls.fail ? [] : ['its kind has no failed state']),
  ];
  const aside = reasons.length > 0 ? ` (${reasons.join(', and ')})` : '';
  return { remedy: controls.fail ? 'Fail' : 'Suspend', aside };
}

/**
 * A rule's timeout counts only stalls of its own reason, while an annotation's counts all stalls
 * together.
 */
export function limitOf(
  { rule, reason }: { readonly rule: Rule; readonly reason: string },
  policy: StallPolicy,
  overrides: Overrides,
  controls: JobControls,
  record: StallRecord,
): Limit {
  const { timeoutMs = rule.timeoutMs, action = rule.action } = overrides;
  // Many healthy jobs are quiet, so silence counts only under a timeout that someone chose.
  const isOnlyReported = (stall: string) => stall === NO_PROGRESS && !overrides.progressMs;
  const spent = Object.entries(record.spent ?? {}).filter(
    ([earlier]) =>
      !isOnlyReported(earlier) && (earlier === reason || overrides.timeoutMs !== undefined),
  );
  const wanted = action === 'Report' || action === 'Recommended' ? rule.remedy : action;
  return {
    timeoutMs,
    spentMs: spent.reduce((sum, [, ms]) => sum + ms, 0),
    isEnforced: action !== 'Report' && !isOnlyReported(reason),
    isOnlyReported: isOnlyReported(reason),
    ...possible(wanted, controls, record, policy.maxRetries),
  };
}
