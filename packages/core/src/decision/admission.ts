import type { FieldError } from '../objects/field-errors.js';
import type { Kind } from '../objects/kind.js';
import type { JsonObject } from '../objects/merge-patch.js';
import type { Draft, KubeObject } from '../objects/object.js';
import type { LabelSelector } from '../objects/selectors.js';
import type { Use } from './controller.js';
import type { AdmissionView } from './view.js';

export interface AdmissionRequest<T> {
  /** The object before the update, or undefined on create. */
  readonly old: T | undefined;
  readonly view: AdmissionView;
}

interface Registration<T extends KubeObject> {
  /** The webhook's name, such as `mjobset.kb.io`. Its path follows from the kind. */
  readonly name: string;
  readonly kind: Kind<T>;
  readonly operations: readonly ('CREATE' | 'UPDATE')[];
  readonly uses?: readonly Use[];
  /** `Fail` by default. */
  readonly failurePolicy?: 'Fail' | 'Ignore';
  readonly objectSelector?: LabelSelector;
  readonly namespaceSelector?: LabelSelector;
  /** CEL expressions. The API server calls the webhook only if all of them hold. */
  readonly matchConditions?: readonly { readonly name: string; readonly expression: string }[];
}

/**
 * A mutating webhook. On create, an object has no UID yet, and with `generateName` no name either.
 */
interface Mutation<T extends KubeObject = KubeObject> extends Registration<T> {
  /** `IfNeeded` calls it again after a later webhook has changed the object. */
  readonly reinvocationPolicy?: 'IfNeeded';
  /** Edits raw JSON. The reply patches only what changed. */
  mutate(draft: Draft<T>, request: AdmissionRequest<T>): void;
}

export interface Validation<T extends KubeObject = KubeObject> extends Registration<T> {
  /**
   * The status of a refusal, which clients act on: `Invalid` (422) by default, or `Forbidden`
   * (403).
   */
  readonly refusesAs?: 'Invalid' | 'Forbidden';
  /**
   * Any error refuses the object. It is not called for an update that only adds or removes a wait.
   */
  validate(object: T, request: AdmissionRequest<T>): readonly FieldError[];
}

export type AdmissionRule = Mutation | Validation;

/**
 * Declares a mutating admission webhook.
 *
 * @example
 * defineMutation({
 *   name: 'mtask.example.com',
 *   kind: Task,
 *   operations: ['CREATE'],
 *   mutate(draft) {
 *     draft.spec.ttlSeconds ??= 3600;
 *   },
 * });
 */
export function defineMutation<T extends KubeObject>(rule: Mutation<T>): AdmissionRule {
  return rule;
}

/**
 * Declares a validating admission webhook.
 *
 * @example
 * defineValidation({
 *   name: 'vtask.example.com',
 *   kind: Task,
 *   operations: ['CREATE', 'UPDATE'],
 *   validate: ({ spec }) => errorIf(!spec.input, 'spec.input', 'is required'),
 * });
 */
export function defineValidation<T extends KubeObject>(rule: Validation<T>): AdmissionRule {
  return rule;
}

/**
 * Converts between a kind's stored version and one earlier version. Both functions edit raw JSON,
 * and leave `metadata` alone.
 */
export interface Conversion {
  readonly kind: Kind;
  readonly earlierVersion: string;
  upgrade(draft: JsonObject): void;
  downgrade(draft: JsonObject): void;
}
