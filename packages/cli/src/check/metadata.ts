// The API server's rules for every object's metadata.
import { errorIf, isDnsLabel, isDnsSubdomain, isLabelKey, isLabelValue } from '@headway-k8s/core';
import type { FieldError, ObjectMeta } from '@headway-k8s/core';

const MAX_ANNOTATION_BYTES = 256 * 1024;
const WORD =
  'at most 63 letters, digits, dashes, underscores and dots, with none of the last three at an end';
const BAD_KEY = `the key must be ${WORD}, after an optional domain and a slash`;

/** For a template's metadata too. */
export function labelErrors({ labels = {}, annotations = {} }: ObjectMeta, path: string) {
  const size = Buffer.byteLength(Object.entries(annotations).flat().join(''));
  return [
    ...Object.entries(labels).flatMap(([key, value]) => [
      ...errorIf(!isLabelKey(key), `${path}.labels[${key}]`, BAD_KEY),
      ...errorIf(!isLabelValue(value), `${path}.labels[${key}]`, `must be ${WORD}`),
    ]),
    ...Object.keys(annotations).flatMap((key) =>
      errorIf(!isLabelKey(key.toLowerCase()), `${path}.annotations[${key}]`, BAD_KEY),
    ),
    ...errorIf(size > MAX_ANNOTATION_BYTES, `${path}.annotations`, 'must fit in 256 KiB'),
  ];
}

/** The name that it would get, with letters in place of the random ones. */
export function nameOf({ name, generateName }: ObjectMeta): string {
  return name || (generateName ? `${generateName.slice(0, 58)}xxxxx` : '');
}

export function nameErrors(metadata: ObjectMeta): FieldError[] {
  const name = nameOf(metadata);
  const { namespace } = metadata;
  return [
    ...errorIf(!name, 'metadata.name', 'is required'),
    ...errorIf(
      name && !isDnsSubdomain(name),
      metadata.name ? 'metadata.name' : 'metadata.generateName',
      'must be at most 253 lower-case letters, digits, and inner dashes and dots',
    ),
    ...errorIf(
      namespace && !isDnsLabel(namespace),
      'metadata.namespace',
      'must be at most 63 lower-case letters, digits and inner dashes',
    ),
  ];
}
