import type { AdmissionRule } from '../decision/admission.js';
import type { AdmissionView } from '../decision/view.js';
import { messageOf } from '../input/user-error.js';
import type { FieldError } from '../objects/field-errors.js';
import { draftOf, type KubeObject } from '../objects/object.js';
import { run } from './decide.js';
import type { OfflineContext } from './offline-view.js';

interface RuleResult {
  /** The object after any mutation. */
  readonly object: KubeObject;
  readonly errors: readonly FieldError[];
  /** Why the rule came to no answer. */
  readonly failure?: string;
}

/** Runs an admission rule on a new object. Nothing is sent, so the rule's own dry runs all pass. */
export async function tryRule(
  context: OfflineContext,
  rule: AdmissionRule,
  object: KubeObject,
): Promise<RuleResult> {
  const { result, error } = await run(context, object, (reader) => {
    const view: AdmissionView = Object.assign(reader, { dryRun: () => undefined });
    const request = { old: undefined, view };
    if ('validate' in rule) return { object, errors: rule.validate(object, request) };
    const draft = draftOf(object);
    rule.mutate(draft, request);
    return { object: draftOf(draft), errors: [] };
  });
  return result ?? { object, errors: [], failure: messageOf(error) };
}
