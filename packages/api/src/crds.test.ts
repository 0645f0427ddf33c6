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

const containersIn = (schema) =>
  typeof schema === 'object'
    ? [schema.properties?.containers ?? [], ...Object.values(schema).map(containersIn)].flat()
    : [];

// A TrainJob's containers are in its runtime.
const withPods = crds(['jobset', 'ray', 'training']).filter(
  ({ spec }) => spec.names.kind !== 'TrainJob',
);

test.each(withPods.map((crd) => [crd.spec.names.kind, crd]))(
  "a port in a %s gets the protocol that it has in Kueue's Workload",
  (_, crd) => {
    const defaults = containersIn(crd).map(
      ({ items }) => items.properties.ports.items.properties.protocol.default,
    );
    expect(new Set(defaults)).toEqual(new Set(['TCP']));
  },
);
