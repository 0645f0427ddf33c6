import { sameDigits, withDigitsOf } from './json.js';

export type JsonObject = Readonly<Record<string, unknown>>;

/** A map or a list. */
export function isContainer(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null;
}

export function isJsonObject(value: unknown): value is JsonObject {
  return isContainer(value) && !Array.isArray(value);
}

const own = (object: JsonObject, key: string): unknown =>
  Object.hasOwn(object, key) ? object[key] : undefined;

const keysOf = (a: JsonObject, b: JsonObject): string[] => [
  ...new Set([...Object.keys(a), ...Object.keys(b)]),
];

/** Equality as the API server sees it: key order is irrelevant, and null means absent. */
export function sameJson(a: unknown, b: unknown): boolean {
  if ((a ?? null) === (b ?? null)) return true;
  if (Array.isArray(a) && Array.isArray(b)) {
    return (
      a.length === b.length &&
      a.every((item, index) => sameJson(item, b[index]) && sameDigits(a, b, index))
    );
  }
  if (!isJsonObject(a) || !isJsonObject(b)) return false;
  return keysOf(a, b).every((key) => sameJson(own(a, key), own(b, key)) && sameDigits(a, b, key));
}

/** The RFC 7386 patch from one document to another, or undefined if they are the same. */
export function mergePatch(before: object, after: object): JsonObject | undefined {
  const from = before as JsonObject;
  const to = after as JsonObject;
  const changes = keysOf(from, to).flatMap((key): [string, unknown][] => {
    const was = own(from, key);
    const is = own(to, key);
    if (isJsonObject(was) && isJsonObject(is)) {
      const nested = was === is ? undefined : mergePatch(was, is);
      return nested ? [[key, nested]] : [];
    }
    return sameJson(was, is) && sameDigits(from, to, key) ? [] : [[key, is ?? null]];
  });
  return changes.length > 0 ? withDigitsOf(to, Object.fromEntries(changes)) : undefined;
}
