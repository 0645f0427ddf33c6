import type { ObjectMeta } from '@headway-k8s/core';
import { readDocuments } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { isMapping, MUST_BE_TEXT, unpack } from './unpack.js';

export interface FileObject {
  readonly object: {
    readonly apiVersion: string;
    readonly kind: string;
    readonly metadata: ObjectMeta;
  };
  /** `file:line`, for messages. */
  readonly place: string;
}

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

function metadataFault(metadata: unknown): string | undefined {
  if (!isMapping(metadata)) return 'metadata.name is missing';
  const notText = ['name', 'generateName', 'namespace'].find(
    (field) => typeof (metadata[field] ?? '') !== 'string',
  );
  if (notText) return `metadata.${notText} ${MUST_BE_TEXT}`;
  if (!metadata.name && !metadata.generateName) return 'metadata.name is missing';
  return isMapping(metadata.annotations ?? {}) ? undefined : 'metadata.annotations must be a map';
}

function objectsIn(value: unknown, documentPlace: string): FileObject[] {
  return unpack(value).map((found) => {
    const place = [documentPlace, found.path].filter(Boolean).join(' ');
    const refuse = (problem: string) => new UserError(`${place}: ${problem}`);
    if (found.error) throw refuse(`${found.error.field} ${found.error.message}`.trim());
    const fault = metadataFault(found.object.metadata);
    if (fault) throw refuse(fault);
    return { object: found.object as unknown as FileObject['object'], place };
  });
}

export function titleOf({ kind, metadata }: FileObject['object']): string {
  return `${kind} ${metadata.name || (metadata.generateName ?? '')}`;
}
