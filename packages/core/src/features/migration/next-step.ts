import type { Controller } from '../../decision/controller.js';
import type { Outcome } from '../../decision/outcome.js';
import type { ApiWrite, Write } from '../../decision/plan.js';
import type { View } from '../../decision/view.js';
import { isJsonObject } from '../../objects/merge-patch.js';
import type { KubeObject } from '../../objects/object.js';
import { planOf } from '../../runtime/decide.js';
import { changesOf } from './differences.js';

export interface NextStep {
  readonly outcome: Outcome;
  readonly writes: readonly Write[];
}

/** More rounds than any controller needs to store its own records. */
const MAX_ROUNDS = 4;

function patched(value: unknown, patch: unknown): unknown {
  if (!isJsonObject(patch)) return patch;
  const fields = new Map(Object.entries(isJsonObject(value) ? value : {}));
  for (const [key, change] of Object.entries(patch)) {
    if (change === null) fields.delete(key);
    else fields.set(key, patched(fields.get(key), change));
  }
  return Object.fromEntries(fields);
}

function ownRecordsIn(write: ApiWrite, { metadata }: KubeObject): object[] {
  const isOwn = write.verb === 'patch' && write.target.metadata.uid === metadata.uid;
  return isOwn && write.patch && changesOf(write).length === 0 ? [write.patch] : [];
}

/**
 * What a controller would do if it took over now. A controller may store a record before it acts.
 * An observer stores nothing, so it applies the record to a copy and decides again.
 */
export function nextStep(controller: Controller, stored: KubeObject, view: View): NextStep {
  for (let object = stored, round = 1; ; round++) {
    const decision = controller.decide(object, view, () => []);
    const { status, writes, actions } = planOf(controller.kind, object, decision, () => false);
    const all = status ? [status, ...writes] : writes;
    const records = all.flatMap((write) => ownRecordsIn(write, stored));
    if (records.length === 0 || round === MAX_ROUNDS)
      return { outcome: decision.outcome, writes: [...all, ...actions] };
    object = records.reduce(patched, object) as KubeObject;
  }
}
