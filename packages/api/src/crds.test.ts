import { expect, test } from '@jest/globals';
import { crds } from './crds.js';

function undescribed(schema, path) {
  const { properties = {}, items, additionalProperties } = schema;
  return [
    ...Object.entries(properties).flatMap(([name, field]) => [
      ...(field.description || name === 'metadata' ? [] : [`${path}.${name}`]),
      ...undescribed(field, `${path}.${name}`),
    ]),
    ...[items, additionalProperties]
      .filter(Boolean)
      .flatMap((inner) => undescribed(inner, `${path}[]`)),
  ];
}

test.each(crds().map((crd) => [crd.spec.names.kind, crd]))(
  'kubectl explain has words for every field of %s',
  (kind, crd) => {
    expect(
      crd.spec.versions.flatMap(({ schema }) => undescribed(schema.openAPIV3Schema, kind)),
    ).toEqual([]);
  },
);
