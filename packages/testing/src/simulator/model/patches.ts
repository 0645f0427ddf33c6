// Merge patches, and as much of server-side apply as a status needs.
import { isDeepStrictEqual } from 'node:util';
import { isMap } from './objects.js';
import type { Schema } from './resources.js';

export function merged(base: unknown, patch: unknown): unknown {
  if (!isMap(patch)) return patch;
  const result = { ...(isMap(base) ? base : {}) };
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) Reflect.deleteProperty(result, key);
    else if (value !== undefined) result[key] = merged(result[key], value);
  }
  return result;
}

/**
 * The paths that each field manager owns. In a path, an item of a keyed list is named by its key.
 */
export type Ownership = ReadonlyMap<string, ReadonlySet<string>>;

type Part = readonly [step: string, value: unknown, schema: Schema | undefined];

/** Splits a map or a keyed list into separately owned parts. Undefined for an atomic value. */
function partsOf(value: unknown, schema: Schema | undefined): Part[] | undefined {
  const [key] = schema?.['x-kubernetes-list-map-keys'] ?? [];
  if (Array.isArray(value) && key)
    return value.map((item: Record<string, string>) => [item[key] ?? '', item, schema?.items]);
  if (!isMap(value)) return undefined;
  return Object.entries(value).map(([name, part]) => [name, part, schema?.properties?.[name]]);
}

function pathsOf(value: unknown, schema: Schema | undefined, at = ''): [string, unknown][] {
  const parts = partsOf(value, schema);
  if (!parts) return [[at, value]];
  return parts.flatMap(([step, part, inner]) => pathsOf(part, inner, `${at}\n${step}`));
}

function combined(
  [stored, sent]: readonly [unknown, unknown],
  schema: Schema | undefined,
  dropped: ReadonlySet<string>,
  at = '',
): unknown {
  const old = partsOf(stored, schema);
  const fresh = partsOf(sent, schema);
  if (!(sent === undefined ? old : fresh)) return sent ?? (dropped.has(at) ? undefined : stored);
  const steps = new Map([...(old ?? []), ...(fresh ?? [])].map(([step, , inner]) => [step, inner]));
  const kept = [...steps].flatMap(([step, inner]) => {
    const [was, is] = [old, fresh].map((parts) => parts?.find(([name]) => name === step)?.[1]);
    const value = combined([was, is], inner, dropped, `${at}\n${step}`);
    return value === undefined ? [] : [[step, value] as const];
  });
  if (kept.length === 0 && sent === undefined) return undefined;
  return Array.isArray(sent ?? stored) ? kept.map(([, item]) => item) : Object.fromEntries(kept);
}

/**
 * A manager that changes a value becomes its only owner. An apply also owns every field in `sent`.
 */
export function ownershipAfter(
  owners: Ownership,
  manager: string,
  schema: Schema | undefined,
  change: { readonly before: unknown; readonly after: unknown; readonly sent?: unknown },
): Ownership {
  const before = new Map(pathsOf(change.before, schema));
  const after = new Map(pathsOf(change.after, schema));
  const isSame = (path: string) => isDeepStrictEqual(before.get(path), after.get(path));
  const kept = new Map([...owners].map(([name, paths]) => [name, [...paths].filter(isSame)]));
  const own = change.sent
    ? pathsOf(change.sent, schema).map(([path]) => path)
    : [...(kept.get(manager) ?? []), ...[...after.keys()].filter((path) => !isSame(path))];
  return new Map([...kept.set(manager, own)].map(([name, paths]) => [name, new Set(paths)]));
}

/**
 * Applies `sent`, and removes the fields that only this manager owned and that it no longer sends.
 */
export function applied(
  stored: unknown,
  sent: unknown,
  schema: Schema | undefined,
  owners: Ownership,
  manager: string,
): unknown {
  const isShared = (path: string) =>
    [...owners].some(([name, paths]) => name !== manager && paths.has(path));
  const dropped = [...(owners.get(manager) ?? [])].filter((path) => !isShared(path));
  return combined([stored, sent], schema, new Set(dropped));
}
