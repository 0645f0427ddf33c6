import { truncate } from '../objects/conditions.js';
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

const NOTE = ' Stall policy: ';
/** Leaves room for the note in a wait's annotation, which is cut at its end. */
const BEFORE_NOTE_BYTES = 1400;

export const noteIn = (message: string): string | undefined => message.split(NOTE)[1];

/** Puts what the stall policy has to say in place of what it said before. */
export function withNote<T extends Wait>(wait: T, note: string | undefined): T {
  const [message = ''] = wait.message.split(NOTE);
  return { ...wait, message: note ? truncate(message, BEFORE_NOTE_BYTES) + NOTE + note : message };
}
