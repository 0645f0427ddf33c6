import type { ObjectMeta } from '@headway-k8s/core';
import { readDocuments } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';

export interface FileObject {
  readonly object: {
    readonly apiVersion: string;
    readonly kind: string;
    readonly metadata: ObjectMeta;
  };
  /** `file:line`, for messages. */
  readonly place: string;
}

type Fields = Partial<Record<string, unknown>>;
const isMapping = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

/** The objects in YAML or JSON files, in order, with Lists opened. */
export async function readManifests(paths: readonly string[]): Promise<FileObject[]> {
  const objects: FileObject[] = [];
  for (const path of paths) {
    const found = (await readDocuments(path)).flatMap(({ value, place }) =>
      objectsIn(value, place),
    );
    if (found.length === 0) throw new UserError(`${path} holds no Kubernetes object.`);
    objects.push(...found);
  }
  return objects;
}

export function objectsIn(
  value: unknown,
  place: string,
  within: readonly unknown[] = [],
): FileObject[] {
  const refuse = (problem: string) => new UserError(`${place}: ${problem}`);
  if (!isMapping(value)) throw refuse('expected a Kubernetes object, with apiVersion and kind');
  if (within.includes(value)) throw refuse('a List holds itself');
  const text = (fields: Fields, field: string, path = field) => {
    const found = fields[field] ?? '';
    if (typeof found !== 'string') throw refuse(`${path} must be text; put it in quotes`);
    return found;
  };

  const { items, metadata } = value;
  if (text(value, 'kind').endsWith('List') && items !== undefined) {
    if (items !== null && !Array.isArray(items)) throw refuse('items must be a list');
    return (items ?? []).flatMap((item, index) =>
      objectsIn(item, `${place} items[${index}]`, [...within, value]),
    );
  }

  for (const field of ['apiVersion', 'kind']) {
    if (!text(value, field)) throw refuse(`${field} is missing`);
  }
  if (!isMapping(metadata)) throw refuse('metadata.name is missing');
  const [name, generateName] = ['name', 'generateName', 'namespace'].map((field) =>
    text(metadata, field, `metadata.${field}`),
  );
  if (!name && !generateName) throw refuse('metadata.name is missing');
  if (!isMapping(metadata.annotations ?? {})) throw refuse('metadata.annotations must be a map');
  return [{ object: value as unknown as FileObject['object'], place }];
}

export function titleOf({ kind, metadata }: FileObject['object']): string {
  return `${kind} ${metadata.name || (metadata.generateName ?? '')}`;
}
