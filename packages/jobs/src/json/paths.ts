// Paths into raw JSON, which no schema has checked.

export type Path = readonly (string | number)[];

type JsonContainer = Record<string | number, unknown>;

export function isContainer(value: unknown): value is JsonContainer {
  return typeof value === 'object' && value !== null;
}

/** Undefined if any step is missing or null. */
export function valueAt(root: unknown, path: Path): unknown {
  const step = (value: unknown, key: string | number) =>
    isContainer(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  return path.reduce(step, root) ?? undefined;
}

/** Sets the value at a path, and creates any missing objects along it. */
export function setAt(draft: object, [key, ...rest]: Path, value: unknown): void {
  if (key === undefined) return;
  const found = valueAt(draft, [key]);
  const inner = isContainer(found) ? found : {};
  setAt(inner, rest, value);
  (draft as JsonContainer)[key] = rest.length > 0 ? inner : value;
}

/** A path as field errors write it, such as `spec.replicatedJobs[0].template`. */
export function fieldName(path: Path): string {
  return path
    .map((key) => (typeof key === 'number' ? `[${key}]` : `.${key}`))
    .join('')
    .slice(1);
}

export const labelField = (key: string) => `metadata.labels[${key}]`;
export const annotationField = (key: string) => `metadata.annotations[${key}]`;

const MAX_INT32 = 2 ** 31 - 1;

/** The number in a label or an annotation, if it is a whole one above 0. */
export function countIn(text: string | undefined): number | undefined {
  const count = /^\d+$/.test(text ?? '') ? Number(text) : 0;
  return count > 0 && count <= MAX_INT32 ? count : undefined;
}
