// Applies the stall policy to a controller's decision. An action is stored with its evidence in one
// pass, and carried out in the next.
import { progressing, type Outcome } from '../../decision/outcome.js';
import type { Decision, Write } from '../../decision/plan.js';
import { withoutNote, type PublishedWait } from '../../decision/wait-annotation.js';
import type { Pod } from '../../objects/built-in-kinds.js';
import type { Kind } from '../../objects/kind.js';
import { isDeleting, type KubeObject } from '../../objects/object.js';
import type { JobControls } from '../pods/job-controls.js';
import { assessStall } from './assess.js';
import type { Assessment, JobContext } from './context.js';
import { isConclusive, newFailure } from './evidence.js';
import { giveUpAvoiding, withFault } from './failed-nodes.js';
import { failureFault } from './faults.js';
import {
  awaitKeptPods,
  dropKeptPods,
  isKeptPod,
  keepBeforeAction,
  keepInsteadOfDeleting,
  keptPodsOf,
} from './kept-pods.js';
import { forceDeleteLostPods } from './lost-nodes.js';
import { avoidingNodes } from './placement.js';
import { STALL_REASONS } from './reasons.js';
import {
  storeRecord,
  whileRunning,
  withStallEnded,
  type Action,
  type StallRecord,
} from './record.js';
import { failedAttempt, RESTART_LOOP, withFailure } from './restart-loop.js';
import { stopsWork } from './signs-of-work.js';

type Plan = Decision<KubeObject>;

function* concatWrites(...parts: (Iterable<Write> | undefined)[]): Generator<Write> {
  for (const part of parts) yield* part ?? [];
}

/** The next step of an action, or undefined once it is done or the job has ended. */
function carryOut(action: Action, controls: JobControls, own: Plan): Plan | undefined {
  const { phase, fail, restart } = controls;
  if (phase === 'failed' || phase === 'other') return undefined;
  if (action.take === 'Fail') return fail?.(action);
  if (phase === 'suspended') return undefined;
  if (action.take === 'Retry') return restart?.(action);
  return { ...own, writes: concatWrites(controls.suspend(action), own.writes) };
}

function withEvidence(context: JobContext, record: StallRecord): StallRecord {
  const { controls, view } = context;
  const { phase, failedAt } = controls;
  const isStalled = record.stall && record.stall.reason !== RESTART_LOOP;
  const isExplained =
    (isStalled && isConclusive(record.evidence)) || record.action?.take === 'Fail';
  if (isExplained || (phase !== 'running' && phase !== 'failed')) return record;
  // Allow five seconds past the job's failure, since a Node's clock may be ahead.
  const until = (phase === 'failed' && Date.parse(failedAt ?? '') + 5000) || Infinity;
  const evidence =
    newFailure(view, controls, record.evidence, until) ?? failedAttempt(record, controls, view);
  if (!evidence) return record;
  if (!stopsWork(evidence, controls)) return { ...record, evidence };
  const counted = phase === 'running' ? withFailure(record, evidence) : { ...record, evidence };
  return withFault(context, counted, failureFault(view, controls));
}

const isOwnReason = (reason: string): boolean => Object.hasOwn(STALL_REASONS, reason);

/** An annotation from release 0.1.0 has its note only at the end of its message. */
const noteOf = (shown: PublishedWait | undefined): string | undefined =>
  shown && (shown.note ?? /(?<= )Stall policy: .*/s.exec(shown.message)?.[0]);

/** A controller may repeat the wait that is shown. This takes out what the policy had put in it. */
export function withoutEcho(own: Plan, shown: PublishedWait | undefined): Plan {
  const { outcome } = own;
  if (outcome.state !== 'waiting') return own;
  if (isOwnReason(outcome.reason)) return { ...own, outcome: progressing };
  return { ...own, outcome: { ...outcome, message: withoutNote(outcome.message, noteOf(shown)) } };
}

/** Repeats the leader's last assessment, from the wait that it published. */
function lastAssessment({ record, shown }: JobContext, outcome: Outcome): Assessment {
  if (!shown) return { record };
  const { reason, message, since } = shown;
  if (isOwnReason(reason)) return { record, wait: { reason, message, since: Date.parse(since) } };
  if (outcome.state !== 'waiting' || outcome.reason !== reason) return { record };
  return { record, note: noteOf(shown) };
}

/**
 * Only a leader times stalls, since that takes the policy file, the right to read logs and a record
 * that gets stored. Anyone else leaves the record as it is.
 */
function assess(context: JobContext, outcome: Outcome): Assessment & { hasNewEvidence?: boolean } {
  const { controls, record, view } = context;
  const isRunning = controls.phase === 'running';
  const watchedSince = view.watchedSince();
  if (watchedSince === undefined) return isRunning ? lastAssessment(context, outcome) : { record };

  const assessment = isRunning
    ? assessStall({ ...context, record: whileRunning(record) }, outcome, watchedSince)
    : { record: withStallEnded(record, view.now()) };
  const acting = giveUpAvoiding(context, assessment.record);
  if (acting.action?.pending) return { ...assessment, record: acting };
  const next = withEvidence(context, assessment.record);
  return { ...assessment, record: next, hasNewEvidence: next !== assessment.record };
}

function decideUnderPolicy(kind: Kind, context: JobContext, own: Plan): Plan {
  const { job, controls, record, view } = context;
  const { action } = record;
  if (action?.pending) {
    const keeping = controls.phase === 'running' && keepBeforeAction(context);
    if (keeping) return { outcome: progressing, writes: [keeping] };
    const done = { ...record, action: { ...action, pending: undefined } };
    const step = carryOut(action, controls, own);
    if (step) return step;
    // If the record cannot be stored, the job's own writes must not wait for it.
    const goesOn =
      view.watchedSince() === undefined ||
      (view.refusal(kind, job.metadata) && action.take !== 'Retry');
    const writes = storeRecord(kind, job, done);
    return goesOn
      ? { ...own, writes: concatWrites(writes, own.writes) }
      : { outcome: progressing, writes };
  }

  const assessment = assess(context, own.outcome);
  const { wait, note = own.note, samples = [], announce, rateLimit, hasNewEvidence } = assessment;
  const storing = storeRecord(kind, job, assessment.record, { announce, rateLimit });
  // The record is stored first if it names a Pod that the job's own writes may delete.
  const { pending, keeps } = assessment.record.action ?? {};
  const namesPod = pending ? keeps !== undefined : hasNewEvidence;
  const awaitsRecord = namesPod && !view.refusal(kind, job.metadata);
  const released =
    controls.phase === 'failed' && action?.take === 'Fail' ? controls.release?.() : [];
  const planned = awaitsRecord ? [] : concatWrites(released, own.writes);
  return {
    ...own,
    outcome: wait ? { state: 'waiting', ...wait } : own.outcome,
    writes: concatWrites(storing, avoidingNodes(record, planned)),
    note,
    samples: [...(own.samples ?? []), ...samples],
  };
}

function decideBesideKeptPods(kind: Kind, all: JobContext, kept: readonly Pod[], own: Plan): Plan {
  const pods = () => all.controls.pods().filter((pod) => !isKeptPod(pod));
  const context = { ...all, controls: { ...all.controls, pods } };
  const decided = decideUnderPolicy(kind, context, awaitKeptPods(context, kept, own));
  const plan = keepInsteadOfDeleting(context, decided);
  return { ...plan, writes: concatWrites(dropKeptPods(context, kept), plan.writes) };
}

export function supervise(kind: Kind, context: JobContext, own: Plan): Plan {
  const { job, controls, policy, record, view } = context;
  const kept = record.action && keptPodsOf(context);
  const decide = () =>
    kept ? decideBesideKeptPods(kind, context, kept, own) : decideUnderPolicy(kind, context, own);
  const plan = isDeleting(job) ? own : decide();
  const afterMs = policy.forceDeleteAfterMs;
  if (afterMs === undefined) return plan;
  const pods = [...new Set([...controls.pods(), ...(kept ?? [])])];
  const forceDeletes = forceDeleteLostPods(pods, afterMs, view);
  if (forceDeletes.length === 0) return plan;
  return { ...plan, writes: concatWrites(forceDeletes, plan.writes), confirm: true };
}
