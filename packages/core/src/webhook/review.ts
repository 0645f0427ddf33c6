import jsonPatch from 'fast-json-patch';
import type { AdmissionRule, Validation } from '../decision/admission.js';
import type { AdmissionView } from '../decision/view.js';
import { WAIT_ANNOTATION_PREFIX } from '../decision/wait-annotation.js';
import { describeFieldErrors, newErrors, type FieldError } from '../objects/field-errors.js';
import { renderJson } from '../objects/json.js';
import { isIncluded } from '../objects/kind.js';
import { sameJson } from '../objects/merge-patch.js';
import { cutNesting, nestingErrors } from '../objects/nesting.js';
import { draftOf, type KubeObject } from '../objects/object.js';

export interface ReviewRequest {
  readonly uid: string;
  readonly object: KubeObject;
  readonly oldObject?: KubeObject | null;
  readonly options?: { readonly fieldValidation?: string } | null;
}

export type Verdict =
  | { readonly allowed: true; readonly patchType?: 'JSONPatch'; readonly patch?: string }
  | { readonly allowed: false; readonly status: object };

function withoutWaits(object: KubeObject): object {
  const { managedFields, annotations = {}, ...metadata } = object.metadata;
  const others = Object.entries(annotations).filter(
    ([key]) => !key.startsWith(WAIT_ANNOTATION_PREFIX),
  );
  return { ...object, metadata: { ...metadata, annotations: Object.fromEntries(others) } };
}

const CODES = { Invalid: 422, Forbidden: 403 };

function refusal(
  { kind: { kind, group }, refusesAs: reason = 'Invalid' }: Validation,
  { metadata }: KubeObject,
  errors: readonly FieldError[],
): Verdict {
  const name = (metadata.name as string | undefined) ?? metadata.generateName ?? '';
  const causes = errors.map(({ field, message }) => ({
    reason: 'FieldValueInvalid',
    field,
    message,
  }));
  const message = `${kind} ${JSON.stringify(name)} is invalid: ${describeFieldErrors(errors)}`;
  return {
    allowed: false,
    status: { code: CODES[reason], reason, message, details: { kind, group, name, causes } },
  };
}

export function review(
  rule: AdmissionRule,
  { object, oldObject }: ReviewRequest,
  view: AdmissionView,
): Verdict {
  const old = oldObject ?? undefined;
  if (!isIncluded(rule.kind, old ?? object)) return { allowed: true };
  for (const one of [object, old]) cutNesting(one);
  if ('mutate' in rule) {
    const draft = draftOf(object);
    rule.mutate(draft, { old, view });
    const operations = renderJson([object, draft] as const, ([before, after]) =>
      JSON.stringify(jsonPatch.compare(before, after)),
    );
    if (operations === '[]') return { allowed: true };
    return {
      allowed: true,
      patchType: 'JSONPatch',
      patch: Buffer.from(operations).toString('base64'),
    };
  }
  // Allow an update that changes only waits, so that an invalid object can still report its
  // problem.
  if (old && sameJson(withoutWaits(old), withoutWaits(object))) return { allowed: true };
  const tooDeep = newErrors((one) => nestingErrors(withoutWaits(one)), object, old);
  const errors = tooDeep.length > 0 ? tooDeep : rule.validate(object, { old, view });
  return errors.length > 0 ? refusal(rule, object, errors) : { allowed: true };
}
