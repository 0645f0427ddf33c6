// Works out whether a running job is stalled, and whether its time is up.
import type { Outcome, Wait } from '../../decision/outcome.js';
import { Namespace, type Pod } from '../../objects/built-in-kinds.js';
import { metadataOf } from '../../objects/kind.js';
import { hasEnded } from '../pods/pod-status.js';
import type { Assessment, JobContext } from './context.js';
import { applyLimit } from './enforce.js';
import { isRoutine } from './evidence.js';
import { limitOf } from './limits.js';
import { stallSamples } from './metrics.js';
import { overridesOf, type Overrides } from './overrides.js';
import { restartLoop, worksThroughLoop } from './restart-loop.js';
import { isTolerated, sinceLastSuccess, sinceUnseenPods } from './signs-of-work.js';
import { LOGS_UNREADABLE, silenceOf, type StallWait } from './silence.js';
import { awaitsOldPods, withStallTimed } from './timing.js';

export const NamespaceMetadata = metadataOf(Namespace);

/** What is wrong with a running job. */
interface Findings {
  /** The wait that stalls it. */
  readonly wait?: StallWait;
  /** Set if that wait is a restart loop. */
  readonly loop?: Wait;
  /** A restart loop that the job works on through. It is a wait, and no stall. */
  readonly toleratedLoop?: Wait;
  /** What its logs show. It stalls the job, unless they could not be read. */
  readonly silence?: StallWait;
  /** The reasons of the waits that could stall it, but that it works on through. */
  readonly tolerated: readonly string[];
}

function couldStall(
  wait: Wait | undefined,
  { controls, policy }: JobContext,
  live: readonly Pod[],
): wait is Wait {
  const rule = wait && !wait.quiet && policy.ruleFor(wait.reason);
  if (!rule) return false;
  return controls.queue !== undefined || (live.length > 0 && !rule.onlyWithQuota);
}

function findStall(
  context: JobContext,
  own: Wait | undefined,
  overrides: Overrides,
  pods: readonly Pod[],
): Findings {
  const { controls, policy, record, view } = context;
  const live = pods.filter((pod) => !hasEnded(pod));
  const isClear = !awaitsOldPods(record, live, own && policy.ruleFor(own.reason), view);
  const troubles = isClear
    ? [view.failedWrite(), own].filter((wait) => couldStall(wait, context, live))
    : [];
  const stalling = troubles.find((wait) => !isTolerated(wait, controls, view));

  const loop = restartLoop(record, controls, view);
  // A loop stands in for the waits that each of its restarts passes through.
  const isOfRestart =
    !stalling || isRoutine(stalling.reason) || policy.ruleFor(stalling.reason)?.awaitsDeletion;
  if (loop && isOfRestart && !worksThroughLoop(record, controls))
    return { wait: loop, loop, tolerated: [] };
  if (stalling) return { wait: stalling, tolerated: [] };

  const silence = isClear ? silenceOf(context, overrides, live) : undefined;
  const wait = silence?.reason === LOGS_UNREADABLE ? undefined : silence;
  const tolerated = [...troubles, ...(loop ? [loop] : [])].map(({ reason }) => reason);
  return { wait, silence, toleratedLoop: loop, tolerated };
}

/** The wait to show in place of the controller's own, and the note to add to it. */
function toShow(
  { policy, view }: JobContext,
  own: Wait | undefined,
  { wait, loop, toleratedLoop, silence }: Findings,
  { faults }: Overrides,
  limitNote: string | undefined,
): Pick<Assessment, 'wait' | 'note'> {
  const hasWait = (own ?? view.failedWrite()) !== undefined;
  // A wait that is no stall, such as a restart's backoff, stays, and the loop is told in its note.
  const isBesideLoop = loop && own && !own.quiet && !policy.ruleFor(own.reason);
  const ofLogs = silence === wait || !hasWait ? silence : undefined;
  const shown = isBesideLoop
    ? undefined
    : (loop ?? ofLogs ?? (hasWait ? undefined : toleratedLoop));
  const mistakes = faults.map(({ message }) => message);
  if (!shown && !hasWait && mistakes.length > 0)
    return { wait: { reason: 'InvalidStallPolicy', message: mistakes.join(' ') }, note: limitNote };
  const notes = [limitNote ?? [], isBesideLoop ? loop.message : [], mistakes].flat();
  return { wait: shown, note: notes.length > 0 ? `Stall policy: ${notes.join(' ')}` : undefined };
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
  const own = outcome.state === 'waiting' ? outcome : undefined;
  const findings = findStall(context, own, overrides, pods);
  const { wait, loop, tolerated } = findings;

  const rule = wait && policy.ruleFor(wait.reason);
  // Act at once only if the rule itself says 0s. An annotation's 0s must not end a job over a wait
  // that healthy jobs pass through.
  // A loop is timed from its third failure, since a backoff may be published in its place.
  const isUrgent = loop !== undefined || (rule?.timeoutMs === 0 && !overrides.timeoutMs);
  const known = sinceUnseenPods(context.record, wait, pods, watchedSince);
  const observation = { wait, shown, isUrgent, tolerated, controls, view };
  const record = withStallTimed(sinceLastSuccess(known, controls, view), observation);
  const limit = rule && limitOf({ rule, reason: wait.reason }, policy, overrides, controls, record);
  const assessment = limit ? applyLimit(context, record, wait, limit) : { record };
  return {
    ...assessment,
    ...toShow(context, own, findings, overrides, assessment.note),
    samples: stallSamples(job, controls, pods, record),
  };
}
