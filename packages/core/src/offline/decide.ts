// Runs a controller's decision on a snapshot. Nothing here writes.
import type { Read } from '../cache/live-reads.js';
import { isDecidedBy, type Controller, type Elaboration } from '../decision/controller.js';
import { settled, waiting, type Outcome } from '../decision/outcome.js';
import type { ApiWrite } from '../decision/plan.js';
import { withNote } from '../decision/wait-annotation.js';
import { messageOf } from '../input/user-error.js';
import type { KubeObject } from '../objects/object.js';
import { planOf } from '../runtime/decide.js';
import { Blocked } from '../runtime/fetcher.js';
import {
  OfflineView,
  Unreadable,
  type RuntimeAnswers,
  type OfflineContext,
} from './offline-view.js';

export interface OfflineDecision {
  /** Undefined if the decision needs something that could not be read. */
  readonly outcome: Outcome | undefined;
  /** The planned writes, with the object's own status first. */
  readonly writes: readonly ApiWrite[];
  /** The future times that the decision asked about, earliest first. */
  readonly timers: readonly number[];
  readonly reads: readonly Read[];
  readonly unseen: readonly string[];
  /** Whether the decision used an outside system's answer, as recalled from the object. */
  readonly recalled: boolean;
}

/** Stops a decision whose reads differ on every try, which would otherwise never end. */
const MAX_ROUNDS = 100;

/**
 * Runs `attempt` again and again, fetching what it read in between, until every read is answered.
 */
export async function run<Result>(
  context: OfflineContext,
  object: KubeObject,
  attempt: (view: OfflineView) => Result,
): Promise<{ view: OfflineView; result?: Result; error?: unknown }> {
  const recall: RuntimeAnswers = {
    poll(source, question) {
      const result = source.recall?.(object, question);
      return result && { ...result, askedAt: Infinity };
    },
  };
  for (let round = 1; ; round++) {
    const view = new OfflineView(context, recall);
    try {
      const result = attempt(view);
      if (view.missed.size === 0) return { view, result };
    } catch (error) {
      if (view.missed.size === 0) return { view, error };
    }
    if (round === MAX_ROUNDS) return { view, error: new Error('its reads do not come to an end') };
    await Promise.all([...view.missed.values()].map((read) => context.snapshot.fetch(read)));
  }
}

function outcomeOf(error: unknown): Outcome | undefined {
  if (error instanceof Unreadable) return undefined;
  if (error instanceof Blocked) return { state: 'waiting', ...error.wait };
  return waiting('OperatorError', `the operator cannot decide what to do: ${messageOf(error)}`);
}

export async function decideOffline(
  context: OfflineContext,
  controller: Controller,
  object: KubeObject,
): Promise<OfflineDecision> {
  const { view, result, error } = await run(context, object, (current) =>
    planOf(
      controller.kind,
      object,
      isDecidedBy(controller, object)
        ? controller.decide(object, current, () => [])
        : { outcome: settled },
      () => false,
    ),
  );
  const outcome = result?.outcome ?? outcomeOf(error);
  return {
    outcome: outcome?.state === 'waiting' ? withNote(outcome, result?.note) : outcome,
    writes: [result?.status ?? [], result?.writes ?? []].flat(),
    timers: [...view.timers].sort((a, b) => a - b),
    reads: view.reads,
    unseen: [...view.unseen],
    recalled: view.questions.length > 0,
  };
}

/**
 * Runs a controller's `elaborate`. `isWhole` is false if something that it needs could not be read.
 */
export async function elaborate(
  context: OfflineContext,
  controller: Controller,
  object: KubeObject,
): Promise<Elaboration & { readonly isWhole: boolean; readonly unseen: readonly string[] }> {
  const { view, result, error } = await run(context, object, (current) =>
    controller.elaborate?.(object, current),
  );
  const isBug = error !== undefined && !(error instanceof Unreadable || error instanceof Blocked);
  const facts = isBug ? [`No more can be said: ${messageOf(error)}.`] : [];
  return { facts, ...result, isWhole: error === undefined, unseen: [...view.unseen] };
}
