// Fields that a built-in type does not have, in a kind whose CRD stores that type unchecked.
import type { EmbeddedType } from '../objects/kind.js';
import { isJsonObject } from '../objects/merge-patch.js';

/** The field names of a type. A list has its items' names, and `{}` takes anything. */
export interface FieldNames {
  fields?: ReadonlyMap<string, FieldNames>;
  values?: FieldNames;
}

interface Located {
  readonly path: string;
  readonly value: unknown;
}

const MAX_UNKNOWN_FIELDS = 1000;
const MAX_KEY_CHARACTERS = 100;

const itemsOf = ({ path, value }: Located): Located[] =>
  Array.isArray(value)
    ? value.map((item: unknown, index) => ({ path: `${path}[${index}]`, value: item }))
    : [{ path, value }];

function fieldsOf(parent: Located): (Located & { readonly key: string })[] {
  return itemsOf(parent).flatMap(({ path, value }) =>
    Object.entries(isJsonObject(value) ? value : {}).map(([key, inner]) => ({
      key,
      path: `${path}${path && '.'}${key.slice(0, MAX_KEY_CHARACTERS)}`,
      value: inner,
    })),
  );
}

/** Finds each value of an embedded type in an object. */
export function valuesOf(object: object, { path }: EmbeddedType): Located[] {
  return path.reduce<Located[]>(
    (found, step) => found.flatMap(fieldsOf).filter(({ key }) => step === '*' || key === step),
    [{ path: '', value: object }],
  );
}

function collect(parent: Located, { fields, values }: FieldNames, unknown: string[]): void {
  if (!fields && !values) return;
  for (const field of fieldsOf(parent)) {
    const names = values ?? fields?.get(field.key);
    if (names) collect(field, names, unknown);
    else if (unknown.length < MAX_UNKNOWN_FIELDS) unknown.push(field.path);
  }
}

function unknownFields(object: object, type: EmbeddedType, names: FieldNames): string[] {
  const unknown: string[] = [];
  for (const value of valuesOf(object, type)) collect(value, names, unknown);
  return unknown;
}

/**
 * The paths of the unknown fields that `old` did not have. One that only moves in a list is not
 * new.
 */
export function newUnknownFields(
  object: object,
  old: object | undefined,
  type: EmbeddedType,
  names: FieldNames,
): string[] {
  const unknown = unknownFields(object, type, names);
  if (!old || unknown.length === 0) return unknown;
  const stored = unknownFields(old, type, names);
  const withoutIndexes = (path: string): string => path.replace(/\[\d+\]/g, '');
  const added = new Map<string, number>();
  for (const [paths, step] of [
    [unknown, 1],
    [stored, -1],
  ] as const)
    for (const key of paths.map(withoutIndexes)) added.set(key, (added.get(key) ?? 0) + step);
  const storedPaths = new Set(stored);
  return unknown.filter(
    (path) => (added.get(withoutIndexes(path)) ?? 0) > 0 && !storedPaths.has(path),
  );
}
