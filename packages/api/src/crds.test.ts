import { readdirSync, readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { crds } from './crds.js';

const folder = new URL('../crds/', import.meta.url);

test('the CRD files are what the schemas give; if not, run `npm run generate`', () => {
  const files = readdirSync(folder).map((name) => [
    name,
    parse(readFileSync(new URL(name, folder), 'utf8'), { version: '1.1' }),
  ]);
  expect(Object.fromEntries(files)).toEqual(
    Object.fromEntries(crds().map((crd) => [`${crd.metadata.name}.yaml`, crd])),
  );
});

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
