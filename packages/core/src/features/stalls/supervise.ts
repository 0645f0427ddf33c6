// Lays the stall policy over a controller's decision. What is to be done is stored in one pass,
// with the evidence, and done in the next.
import { progressing, withNote, type Outcome } from '../../decision/outcome.js';
import type { Decision, Write } from '../../decision/plan.js';
import type { Kind } from '../../objects/kind.js';
import { isDeleting, type KubeObject } from '../../objects/object.js';
import type { JobControls } from '../pods/job-controls.js';
import { assessStall, type JobContext, type Assessment } from './assess.js';
import { isConclusive, newFailure } from './evidence.js';
import { forceDeleteLostPods } from './lost-nodes.js';
import { avoidingNodes } from './placement.js';
import {
  storeRecord,
  whileRunning,
  withStallEnded,
  type Action,
  type StallRecord,
} from './record.js';

type Plan = Decision<KubeObject>;

function* concatWrites(...parts: (Iterable<Write> | undefined)[]): Generator<Write> {
  for (const part of parts) yield* part ?? [];
}

/** Undefined once it is done, or has been overtaken by the job's end. */
export function carryOut(action: Action, controls: JobControls, own: Plan): Plan | undefined {
  const { phase, fail, restart } = controls;
  if (phase === 'failed' || phase === 'other') return undefined;
  if (action.take === 'Fail') return fail?.(action);
  if (phase === 'suspended') return undefined;
  if (action.take === 'Retry') return restart?.(action);
  return { ...own, writes: concatWrites(controls.suspend(action), own.writes) };
}

function withEvidence({ controls, view }: JobContext, record: StallRecord): StallRecord {
  const { phase, failedAt } = controls;
  const isExplained =
    (record.stall && isConclusive(record.evidence)) || record.action?.take === 'Fail';
  if (isExplained || (phase !== 'running' && phase !== 'failed')) return record;
  // A Node's clock may be a little ahead.
  const until = (phase === 'failed' && Date.parse(failedAt ?? '') + 5000) || Infinity;
  const evidence = newFailure(controls.pods(), record.evidence, { now: view.now(), until });
  return evidence ? { ...record, evidence } : record;
}

function decideUnderPolicy(kind: Kind, context: JobContext, own: Plan): Plan {
  const { job, controls, record, view } = context;
  const { action } = record;
  if (action?.pending) {
    const done = { ...record, action: { ...action, pending: undefined } };
    const step = carryOut(action, controls, own);
    if (step) return step;
    // A write that is refused is tried again, and must not hold the job up meanwhile.
    const goesOn = view.refusal(kind, job.metadata) && action.take !== 'Retry';
    const writes = storeRecord(kind, job, done);
    return goesOn
      ? { ...own, writes: concatWrites(writes, own.writes) }
      : { outcome: progressing, writes };
  }

  const assessment: Assessment =
    controls.phase === 'running'
      ? assessStall({ ...context, record: whileRunning(record) }, own.outcome)
      : { record: withStallEnded(record, view.now()) };
  const next = assessment.record.action?.pending
    ? assessment.record
    : withEvidence(context, assessment.record);
  const { wait, note, stall, announce } = assessment;
  const said: Outcome = wait ? { state: 'waiting', ...wait } : own.outcome;
  const outcome = said.state === 'waiting' ? withNote(said, note) : said;

  const storing = storeRecord(kind, job, next, announce);
  const isEvidenceNew = next !== assessment.record && !view.refusal(kind, job.metadata);
  const released =
    controls.phase === 'failed' && action?.take === 'Fail' ? controls.release?.() : [];
  const planned = isEvidenceNew ? [] : concatWrites(released, own.writes);
  const writes = concatWrites(
    storing,
    record.avoid ? avoidingNodes(record.avoid, planned) : planned,
  );
  return { ...own, outcome, writes, oversight: { note, stall } };
}

export function supervise(kind: Kind, context: JobContext, own: Plan): Plan {
  const { job, controls, policy, view } = context;
  const plan = isDeleting(job) ? own : decideUnderPolicy(kind, context, own);
  const afterMs = policy.forceDeleteAfterMs;
  const forceDeletes =
    afterMs === undefined ? [] : forceDeleteLostPods(controls.pods(), afterMs, view);
  if (forceDeletes.length === 0) return plan;
  return { ...plan, writes: concatWrites(forceDeletes, plan.writes), confirm: true };
}
