// Limits nesting. The API server stores JSON 10,000 levels deep, which overflows the stack of
// `JSON.stringify`.
import type { FieldError } from './field-errors.js';
import { isContainer } from './merge-patch.js';

export const MAX_LEVELS = 100;
export const TOO_DEEP = `is nested more than ${MAX_LEVELS} levels deep`;

const CUT = `(cut off, as it ${TOO_DEEP})`;
const MAX_STEPS_NAMED = 12;

/**
 * Replaces anything nested too deep with a marker, so that other code can safely recurse through
 * the rest.
 */
export function cutNesting(value: unknown, level = 1): void {
  if (!isContainer(value)) return;
  if (level < MAX_LEVELS) for (const item of Object.values(value)) cutNesting(item, level + 1);
  else for (const key of Object.keys(value)) if (isContainer(value[key])) value[key] = CUT;
}

function stepsToCut(value: unknown): string[] | undefined {
  if (!isContainer(value)) return value === CUT ? [] : undefined;
  for (const key of Object.keys(value)) {
    const rest = stepsToCut(value[key]);
    if (rest) return [Array.isArray(value) ? `[${key}]` : `.${key}`, ...rest];
  }
  return undefined;
}

/** Names the first field that `cutNesting` marked, in an object or in anything copied from one. */
export function nestingErrors(value: object | undefined): FieldError[] {
  const field = stepsToCut(value)?.slice(0, MAX_STEPS_NAMED).join('').slice(1);
  return field === undefined ? [] : [{ field, message: TOO_DEEP }];
}
