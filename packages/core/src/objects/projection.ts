// Keeps only some fields of an object, so that a cache is small and other changes wake nobody.
import { withDigitsOf } from './json.js';
import { isJsonObject, sameJson } from './merge-patch.js';
import type { KubeObject } from './object.js';

/**
 * Dotted paths such as `spec.containers.resources`. A path steps through a list to each item. A key
 * that has dots goes in brackets, as in `metadata.annotations[example.com/a]`.
 */
export type Projection = readonly string[];

/** `true` keeps a field whole. */
type FieldTree = Map<string, FieldTree | true>;

/** What is needed to find an object, to order its versions and to tell its owner. */
const ALWAYS_KEPT: Projection = [
  'apiVersion',
  'kind',
  'metadata.name',
  'metadata.namespace',
  'metadata.uid',
  'metadata.resourceVersion',
  'metadata.creationTimestamp',
  'metadata.deletionTimestamp',
  'metadata.labels',
  'metadata.ownerReferences',
];

const STEP = /(?<=\[)[^\]]+|[^.[\]]+/g;

function addPath(tree: FieldTree, [step = '', ...rest]: readonly string[]): void {
  const known = tree.get(step) ?? new Map<string, FieldTree | true>();
  if (known === true) return;
  tree.set(step, rest.length === 0 ? true : known);
  if (rest.length > 0) addPath(known, rest);
}

function pick(value: unknown, tree: FieldTree | true): unknown {
  if (tree === true) return value;
  if (Array.isArray(value))
    return withDigitsOf(
      value,
      value.map((item) => pick(item, tree)),
    );
  if (!isJsonObject(value)) return value;
  const kept = [...tree].filter(([key]) => Object.hasOwn(value, key));
  return withDigitsOf(
    value,
    Object.fromEntries(kept.map(([key, inner]) => [key, pick(value[key], inner)])),
  );
}

export function projector(projection: Projection): <T extends KubeObject>(object: T) => T {
  const tree: FieldTree = new Map();
  for (const path of [...ALWAYS_KEPT, ...projection]) addPath(tree, path.match(STEP) ?? []);
  return (object) => pick(object, tree) as typeof object;
}

/** Throws for a query by a field that is not kept, which would otherwise match nothing. */
export function checkFieldsAreKept(projection: Projection, fields: object = {}): void {
  for (const field of Object.keys(fields)) {
    if (![...ALWAYS_KEPT, ...projection].some((path) => `${field}.`.startsWith(`${path}.`)))
      throw new Error(`${field} is selected on, but "project" does not keep it`);
  }
}

export function sameButForVersion(a: KubeObject, b: KubeObject): boolean {
  const { resourceVersion } = b.metadata;
  return sameJson({ ...a, metadata: { ...a.metadata, resourceVersion } }, b);
}
