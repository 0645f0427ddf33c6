// Works out whether a running job is stalled, and whether its time is up.
import type { Outcome, Wait } from '../../decision/outcome.js';
import type {
  Announcement,
  GaugeSample,
  RateLimitedAction,
  SharedRateLimit,
} from '../../decision/plan.js';
import type { View } from '../../decision/view.js';
import type { PublishedWait } from '../../decision/wait-annotation.js';
import { formatDuration } from '../../input/duration.js';
import { Namespace, type Pod } from '../../objects/built-in-kinds.js';
import { truncate } from '../../objects/conditions.js';
import { metadataOf } from '../../objects/kind.js';
import { timestamp, type KubeObject } from '../../objects/object.js';
import type { JobControls } from '../pods/job-controls.js';
import { hasEnded } from '../pods/pod-status.js';
import { followsFromRetry, isRoutine, nodesAtFault, stallEvidence } from './evidence.js';
import { limitOf, type Limit } from './limits.js';
import { stallAnnouncements, stallSamples } from './metrics.js';
import { overridesOf, type Overrides } from './overrides.js';
import type { Remedy, StallPolicy } from './policy.js';
import type { StallRecord } from './record.js';
import { restartLoop } from './restart-loop.js';
import { isTolerated, sinceLastSuccess, sinceUnseenPods } from './signs-of-work.js';
import { defaultSilenceOf, NO_PROGRESS, silenceOf, type StallWait } from './silence.js';
import { awaitsOldPods, withStallTimed } from './timing.js';

export const NamespaceMetadata = metadataOf(Namespace);

export interface JobContext {
  readonly job: KubeObject;
  readonly controls: JobControls;
  readonly policy: StallPolicy;
  readonly record: StallRecord;
  readonly shown: PublishedWait | undefined;
  readonly view: View;
  readonly rateLimit: SharedRateLimit;
}

export interface Assessment {
  readonly record: StallRecord;
  /** `announce` and `rateLimit` are options of the write that stores the record. */
  readonly announce?: readonly Announcement[];
  readonly rateLimit?: RateLimitedAction;
  readonly note?: string;
  readonly samples?: readonly GaugeSample[];
  /** Replaces the controller's own outcome. */
  readonly wait?: Wait;
}

const DONE: Record<Remedy, string> = { Fail: 'failed', Suspend: 'suspended', Retry: 'restarted' };
const CAUSE_BYTES = 1024;

function couldStall(
  wait: Wait | undefined,
  { controls, policy }: JobContext,
  live: readonly Pod[],
): wait is Wait {
  const rule = wait && !wait.quiet && policy.ruleFor(wait.reason);
  if (!rule) return false;
  return controls.queue !== undefined || (live.length > 0 && !rule.onlyWithQuota);
}

function takeAction(
  { job, controls, view }: JobContext,
  record: StallRecord,
  wait: Wait,
  limit: Limit,
): Assessment {
  const { remedy: take, aside, timeoutMs } = limit;
  const { reason } = wait;
  const pods = controls.pods();
  const now = view.now();
  const after = timeoutMs > 0 ? `after ${formatDuration(timeoutMs)} of` : 'for';
  // If avoiding Nodes left the Pods unschedulable, let the next try use any Node.
  const isConsequence = followsFromRetry(wait, record);
  const avoided = record.avoid ?? [];
  const earlier = isConsequence ? [] : avoided;
  const first = isConsequence
    ? ` A retry had kept its Pods off Node ${avoided.join(', ')}, because of ${record.action?.reason ?? 'a stall'}.`
    : '';
  const avoid = [...new Set([...earlier, ...nodesAtFault(wait, pods)])];
  const isRetry = take === 'Retry';
  const away =
    isRetry && avoid.length > 0 ? ` Its new Pods keep off Node ${avoid.join(', ')}.` : '';
  const message = `The stall policy ${DONE[take]} it ${after} ${reason}${aside}: ${truncate(wait.message, CAUSE_BYTES)}${first}${away}`;
  return {
    record: {
      retries: isRetry ? (record.retries ?? 0) + 1 : take === 'Fail' ? record.retries : undefined,
      avoid: away ? avoid : undefined,
      action: { take, reason, message, at: now, pending: true },
      evidence: stallEvidence(view, wait, pods, record) ?? record.evidence,
    },
    announce: stallAnnouncements(job.kind, take, reason, message),
  };
}

function applyLimit(context: JobContext, known: StallRecord, wait: Wait, limit: Limit): Assessment {
  const { job, rateLimit, view } = context;
  const { action } = known;
  if (known.stall?.reason !== wait.reason) return { record: known };
  const { timeoutMs, spentMs, remedy, aside, isEnforced } = limit;
  const dueAt = known.stall.since + Math.max(0, timeoutMs - spentMs);
  const stall = { ...known.stall, due: isEnforced ? { take: remedy, at: dueAt } : undefined };
  const record = { ...known, stall };
  const remedyText = `${DONE[remedy]}${aside}`;
  if (!view.reached(dueAt) || wait.presumed) {
    const when = view.reached(dueAt) ? 'if this is seen again' : `at ${timestamp(dueAt)}`;
    if (isEnforced) return { record, note: `it will be ${remedyText} ${when}.` };
    if (!stall.reported) return { record };
  }

  const overdue = `its limit of ${formatDuration(timeoutMs)} passed at ${timestamp(dueAt)}`;
  if (!isEnforced) {
    const note = limit.isOnlyReported
      ? 'this is only reported, as the job has no headway.dev/progress-timeout.'
      : `${overdue}. The action is Report; under Recommended it would have been ${remedyText}.`;
    const announce = stallAnnouncements(
      job.kind,
      'Report',
      wait.reason,
      `Stalled by ${wait.reason}: ${note}`,
    );
    const reported = { ...record, stall: { ...stall, reported: true } };
    return { record: reported, note, announce: stall.reported ? [] : announce };
  }
  const limited = { limit: rateLimit, id: `${job.metadata.uid} ${action?.at ?? 0}` };
  if (view.rateLimitedUntil(limited) === undefined)
    return { ...takeAction(context, record, wait, limit), rateLimit: limited };
  const rate = `${rateLimit.actions} in ${formatDuration(rateLimit.perMs)}`;
  return {
    record,
    note: `${overdue}, and it will be ${remedyText} when the rate limit of ${rate} allows.`,
  };
}

function silenceIn(
  { controls, policy, record, view }: JobContext,
  { progressMs }: Overrides,
): StallWait | undefined {
  if (progressMs) return silenceOf(controls, progressMs, record, view);
  const isWatched =
    progressMs === undefined && policy.readsLogs && typeof controls.logsTo !== 'string';
  return isWatched ? defaultSilenceOf(controls, record, view) : undefined;
}

export function assessStall(
  context: JobContext,
  outcome: Outcome,
  watchedSince: number,
): Assessment {
  const { job, controls, policy, shown, view } = context;
  const { logsTo } = controls;
  const namespace = view.get(NamespaceMetadata, { name: job.metadata.namespace ?? '' });
  const whyNoLogs = typeof logsTo === 'string' ? logsTo : undefined;
  const overrides = overridesOf(policy, job, namespace, whyNoLogs);
  const pods = controls.pods();
  const live = pods.filter((pod) => !hasEnded(pod));

  const own = outcome.state === 'waiting' ? outcome : undefined;
  const failedWrite = view.failedWrite();
  const isClear = !awaitsOldPods(context.record, live, own && policy.ruleFor(own.reason), view);
  const troubles = isClear
    ? [failedWrite, own].filter((wait) => couldStall(wait, context, live))
    : [];
  const stalling = troubles.find((wait) => !isTolerated(wait, controls, view));
  const looping = restartLoop(context.record, pods, view);
  // A loop stands in for the waits that each of its restarts passes through.
  const isOfRestart =
    !stalling || isRoutine(stalling.reason) || policy.ruleFor(stalling.reason)?.awaitsDeletion;
  const loop =
    looping && isOfRestart && !isTolerated(looping, controls, view) ? looping : undefined;
  const trouble = loop ?? stalling;
  const faults = overrides.faults.map(({ message }) => message);
  const silence = isClear && !trouble ? silenceIn(context, overrides) : undefined;
  const hang = silence?.reason === NO_PROGRESS ? silence : undefined;
  const wait: StallWait | undefined = trouble ?? hang;

  const rule = wait && policy.ruleFor(wait.reason);
  // Act at once only if the rule itself says 0s. An annotation's 0s must not end a job over a wait
  // that healthy jobs pass through.
  // A loop is timed from its third failure, since a backoff may be published in its place.
  const isUrgent = loop !== undefined || (rule?.timeoutMs === 0 && !overrides.timeoutMs);
  const isTolerating = troubles.length > 0 && !trouble;
  const known = sinceUnseenPods(context.record, wait, pods, watchedSince);
  const observation = { wait, shown, isUrgent, isTolerating, pods, view };
  const record = withStallTimed(sinceLastSuccess(known, pods, view), observation);
  const limit = rule && limitOf({ rule, reason: wait.reason }, policy, overrides, controls, record);
  const assessment = limit ? applyLimit(context, record, wait, limit) : { record };

  const samples = record.stall && stallSamples(job, controls, pods, record.stall);
  const hasWait = (own ?? failedWrite) !== undefined;
  // A wait that is no stall, such as a restart's backoff, stays, and the loop is told in its note.
  const isBesideLoop = loop && own && !own.quiet && !policy.ruleFor(own.reason);
  const said = isBesideLoop ? undefined : (loop ?? (hasWait ? hang : silence));
  if (!said && !hasWait && faults.length > 0)
    return {
      ...assessment,
      samples,
      wait: { reason: 'InvalidStallPolicy', message: faults.join(' ') },
    };
  const looped = isBesideLoop ? loop.message : [];
  const notes = [assessment.note ?? [], looped, faults].flat();
  const note = notes.length > 0 ? `Stall policy: ${notes.join(' ')}` : undefined;
  return { ...assessment, samples, wait: said, note };
}
