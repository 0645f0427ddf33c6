import { timestamp } from './object.js';

export interface Condition {
  readonly type: string;
  readonly status: 'True' | 'False' | 'Unknown';
  readonly reason: string;
  readonly message: string;
  readonly lastTransitionTime: string;
  readonly observedGeneration?: number;
}

interface AnyCondition {
  readonly type: string;
  readonly status: string;
}

const MAX_CONDITION_MESSAGE = 32_768;

/** Cuts text to a limit in bytes, as the API counts it, on a character boundary. */
export function truncate(text: string, maxBytes: number): string {
  if (Buffer.byteLength(text) <= maxBytes) return text;
  const { read } = new TextEncoder().encodeInto(text, new Uint8Array(maxBytes - 3));
  return `${text.slice(0, read)}...`;
}

export function findCondition<C extends AnyCondition>(
  conditions: readonly C[] | undefined,
  type: string,
): C | undefined {
  return conditions?.find((condition) => condition.type === type);
}

/** The condition of this type, if its status is `True`. */
export function trueCondition<C extends AnyCondition>(
  conditions: readonly C[] | undefined,
  type: string,
): C | undefined {
  const condition = findCondition(conditions, type);
  return condition?.status === 'True' ? condition : undefined;
}

/**
 * Adds or replaces the condition of one type. Its `lastTransitionTime` changes only with its
 * status.
 *
 * @example
 * const conditions = setCondition(
 *   job.status?.conditions,
 *   { type: 'Ready', status: 'True', reason: 'PodsReady', message: '' },
 *   view.now(),
 * );
 */
export function setCondition(
  conditions: readonly Condition[] | undefined = [],
  wanted: Omit<Condition, 'lastTransitionTime'>,
  now: number,
): readonly Condition[] {
  const current = findCondition(conditions, wanted.type);
  const next: Condition = {
    ...current,
    ...wanted,
    message: truncate(wanted.message, MAX_CONDITION_MESSAGE),
    lastTransitionTime:
      current?.status === wanted.status ? current.lastTransitionTime : timestamp(now),
  };
  return current ? conditions.map((c) => (c === current ? next : c)) : [...conditions, next];
}
