import type { Static, TSchema } from 'typebox';
import { schemaErrors } from './schema-errors.js';

/**
 * Reads JSON that the operator stored where others may edit it. Undefined if it no longer fits the
 * schema.
 */
export function parseChecked<Schema extends TSchema>(
  schema: Schema,
  text: string | undefined,
): Static<Schema> | undefined {
  if (!text) return undefined;
  try {
    const value = JSON.parse(text) as Static<Schema>;
    return schemaErrors(schema, value).length === 0 ? value : undefined;
  } catch {
    return undefined;
  }
}
