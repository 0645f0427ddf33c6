import type { FieldError } from './field-errors.js';
import { isContainer } from './merge-patch.js';

/** Far above real use, and few enough for a check that compares each entry with every other. */
const MAX_ENTRIES = 2000;
/**
 * A list of plain values, such as of Nodes or of Pods to delete, may be as long as a job is large.
 */
const MAX_NAMES = 20_000;

function tooWideIn(value: object): FieldError | undefined {
  const items: unknown[] = Array.isArray(value) ? value : Object.values(value);
  const most = items === value && !items.some(isContainer) ? MAX_NAMES : MAX_ENTRIES;
  if (items.length > most)
    return { field: '', message: `has ${items.length} entries, and the limit is ${most}` };
  for (const [index, item] of items.entries()) {
    const found = isContainer(item) && tooWideIn(item);
    if (!found) continue;
    const step = items === value ? `[${index}]` : `.${Object.keys(value)[index] ?? ''}`;
    return { ...found, field: step + found.field };
  }
  return undefined;
}

/** Finds the first map or list that is too long. Call it before anything else reads `value`. */
export function widthErrors(value: unknown, path: string): FieldError[] {
  const found = isContainer(value) && tooWideIn(value);
  return found ? [{ ...found, field: path + found.field }] : [];
}
