import assert from 'node:assert/strict';

/** Equal as JSON, or an error that says what was compared. */
export function same(what: string, actual: unknown, expected: unknown) {
  const json = (value: unknown) => JSON.parse(JSON.stringify(value ?? null));
  try {
    assert.deepEqual(json(actual), json(expected));
  } catch (error) {
    throw new Error(`${what}: ${error.message}`, { cause: error });
  }
}

export const without = (map = {}, pattern: RegExp) =>
  Object.fromEntries(Object.entries(map).filter(([key]) => !pattern.test(key)));

export const ownerOf = ({ metadata }) =>
  metadata.ownerReferences?.find((owner) => owner.controller)?.uid;
