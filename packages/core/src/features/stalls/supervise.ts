// Lays the stall policy over a controller's decision. What is to be done is stored in one pass,
// with the evidence, and done in the next.
import { progressing, withNote, type Outcome } from '../../decision/outcome.js';
import type { Decision, Write } from '../../decision/plan.js';
import type { Kind } from '../../objects/kind.js';
import { isDeleting, type KubeObject } from '../../objects/object.js';
import type { JobControls } from '../pods/job-controls.js';
import { isTelling, newFailure } from './evidence.js';
import { freeLostPods } from './lost-nodes.js';
import { awayFrom } from './placement.js';
import {
  storeRecord,
  whileRunning,
  withStallEnded,
  type Action,
  type StallRecord,
} from './record.js';
import { watch, type Case, type Finding } from './watch.js';

type Plan = Decision<KubeObject>;

function* inTurn(...parts: (Iterable<Write> | undefined)[]): Generator<Write> {
  for (const part of parts) yield* part ?? [];
}

/** Undefined once it is done, or has been overtaken by the job's end. */
export function carryOut(action: Action, controls: JobControls, own: Plan): Plan | undefined {
  const { phase, fail, restart } = controls;
  if (phase === 'failed' || phase === 'other') return undefined;
  if (action.take === 'Fail') return fail?.(action);
  if (phase === 'suspended') return undefined;
  if (action.take === 'Retry') return restart?.(action);
  return { ...own, writes: inTurn(controls.suspend(action), own.writes) };
}

function withEvidence({ controls, view }: Case, record: StallRecord): StallRecord {
  const { phase, failedAt } = controls;
  const isExplained =
    (record.stall && isTelling(record.evidence)) || record.action?.take === 'Fail';
  if (isExplained || (phase !== 'running' && phase !== 'failed')) return record;
  // A Node's clock may be a little ahead.
  const until = (phase === 'failed' && Date.parse(failedAt ?? '') + 5000) || Infinity;
  const evidence = newFailure(controls.pods(), record.evidence, { now: view.now(), until });
  return evidence ? { ...record, evidence } : record;
}

function decideUnderPolicy(kind: Kind, one: Case, own: Plan): Plan {
  const { job, controls, record, view } = one;
  const { action } = record;
  if (action?.pending) {
    const done = { ...record, action: { ...action, pending: undefined } };
    const step = carryOut(action, controls, own);
    if (step) return step;
    // A write that is refused is tried again, and must not hold the job up meanwhile.
    const goesOn = view.refusal(kind, job.metadata) && action.take !== 'Retry';
    const writes = storeRecord(kind, job, done);
    return goesOn
      ? { ...own, writes: inTurn(writes, own.writes) }
      : { outcome: progressing, writes };
  }

  const finding: Finding =
    controls.phase === 'running'
      ? watch({ ...one, record: whileRunning(record) }, own.outcome)
      : { record: withStallEnded(record, view.now()) };
  const next = finding.record.action?.pending ? finding.record : withEvidence(one, finding.record);
  const { wait, note, stall, announce } = finding;
  const said: Outcome = wait ? { state: 'waiting', ...wait } : own.outcome;
  const outcome = said.state === 'waiting' ? withNote(said, note) : said;

  const storing = storeRecord(kind, job, next, announce);
  const isEvidenceNew = next !== finding.record && !view.refusal(kind, job.metadata);
  const released =
    controls.phase === 'failed' && action?.take === 'Fail' ? controls.release?.() : [];
  const planned = isEvidenceNew ? [] : inTurn(released, own.writes);
  const writes = inTurn(storing, record.avoid ? awayFrom(record.avoid, planned) : planned);
  return { ...own, outcome, writes, oversight: { note, stall } };
}

export function supervise(kind: Kind, one: Case, own: Plan): Plan {
  const { job, controls, policy, view } = one;
  const plan = isDeleting(job) ? own : decideUnderPolicy(kind, one, own);
  const afterMs = policy.forceDeleteAfterMs;
  const freeing = afterMs === undefined ? [] : freeLostPods(controls.pods(), afterMs, view);
  if (freeing.length === 0) return plan;
  return { ...plan, writes: inTurn(freeing, plan.writes), confirm: true };
}
