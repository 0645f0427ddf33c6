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
  /** In place of the reason's own advice, where this case calls for something more exact. */
  readonly advice?: Advice;
  /** When it began, if a stored timestamp says so. */
  readonly since?: number;
  /** For waiting in line, which a condition already shows: no annotation and no Event. */
  readonly quiet?: boolean;
  /** Repeated from an earlier pass while an answer is awaited, so no stall policy acts on it. */
  readonly presumed?: boolean;
}

export type Outcome =
  | { readonly state: 'progressing' }
  | { readonly state: 'settled' }
  | ({ readonly state: 'waiting' } & Wait);

export const progressing: Outcome = { state: 'progressing' };
export const settled: Outcome = { state: 'settled' };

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
