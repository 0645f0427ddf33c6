import type { FieldError } from '../objects/field-errors.js';
import { keyOf, type KubeObject, type ObjectName } from '../objects/object.js';
import type { Advice, WaitReason } from './reason.js';

export interface Blocker extends ObjectName {
  readonly kind: string;
}

export interface Wait {
  readonly reason: WaitReason;
  /** A sentence for a person. */
  readonly message: string;
  /** The objects in the way. */
  readonly blockers?: readonly Blocker[];
  /** What is wrong with the object's own fields, if that is the cause. */
  readonly fieldErrors?: readonly FieldError[];
  /** Replaces the reason's general advice with something specific to this case. */
  readonly advice?: Advice;
  /** When the wait began, if a stored timestamp says so. */
  readonly since?: number;
  /**
   * Writes no annotation and no Event. Set it for waiting in a queue, which a condition already
   * shows.
   */
  readonly quiet?: boolean;
  /**
   * Set if the wait is only repeated until it is known to be over. The stall policy does not act on
   * it.
   */
  readonly presumed?: boolean;
}

export type Outcome =
  | { readonly state: 'progressing' }
  | { readonly state: 'settled' }
  | ({ readonly state: 'waiting' } & Wait);

export const progressing: Outcome = { state: 'progressing' };
export const settled: Outcome = { state: 'settled' };

/**
 * The outcome for an object that cannot go on. A wait that lasts is shown in an annotation and an
 * Event.
 *
 * @example
 * return { outcome: waiting('InputMissing', `ConfigMap ${name} does not exist`) };
 */
export function waiting(
  reason: WaitReason,
  message: string,
  details: Omit<Wait, 'reason' | 'message'> = {},
): Outcome {
  return { state: 'waiting', reason, message, ...details };
}

export function blocker({ kind, metadata: { name, namespace } }: KubeObject): Blocker {
  return { kind, name, namespace };
}

export function describeBlocker(target: Blocker): string {
  return `${target.kind} ${keyOf(target)}`;
}
