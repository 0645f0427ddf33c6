import type { Static, TSchema } from 'typebox';
import type { KubeObject } from './object.js';
import { schemaErrors } from './schema-errors.js';

/**
 * Reads a JSON annotation. Returns undefined if it is malformed, or if its `uid` shows that it was
 * copied from another object.
 */
export function ownAnnotation<Schema extends TSchema>(
  { metadata }: KubeObject,
  key: string,
  schema: Schema,
): Static<Schema> | undefined {
  const text = metadata.annotations?.[key];
  if (text === undefined) return undefined;
  try {
    const value = JSON.parse(text) as { uid?: unknown };
    const isOwn = schemaErrors(schema, value).length === 0 && value.uid === metadata.uid;
    return isOwn ? (value as Static<Schema>) : undefined;
  } catch {
    return undefined;
  }
}
