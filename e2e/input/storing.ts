// What the API server would store of an object. CEL rules are left out, so more gets through here.
import { crds } from '@headway-k8s/api';
import { isLabelValue, schemaErrors } from '@headway-k8s/core';
import { kindNameOf } from '../harness/kinds.js';

export const isMap = (value) => typeof value === 'object' && value && !Array.isArray(value);
export const isOpaque = (schema) => schema?.['x-kubernetes-preserve-unknown-fields'] === true;
export const own = (value, key) => (value && Object.hasOwn(value, key) ? value[key] : undefined);

/** Inside a template, a schema has a few defaults and no types. */
const typedPartOf = (schema) =>
  JSON.parse(JSON.stringify(schema), (_, node) =>
    isOpaque(node) ? { ...node, properties: undefined, required: undefined } : node,
  );

/** By the name that `kindNameOf` gives, the schema of each version that is not converted. */
export const SCHEMAS = new Map(
  crds().flatMap(({ spec: { group, names, versions } }) =>
    versions
      .filter(({ deprecated }) => !deprecated)
      .map(({ name, schema }) => [
        kindNameOf({ apiVersion: `${group}/${name}`, kind: names.kind }),
        typedPartOf(schema.openAPIV3Schema),
      ]),
  ),
);

export const schemaAt = (schema, key) =>
  schema?.items ?? own(schema?.properties, key) ?? schema?.additionalProperties;

/** The least that a schema takes. */
export function least(schema) {
  if (schema?.default !== undefined) return schema.default;
  if (schema?.enum) return schema.enum.at(-1);
  if (schema?.format === 'date-time') return '2030-01-01T00:00:00Z';
  if (schema?.type === 'array') return [least(schema.items)];
  if (schema?.type !== 'object') return { string: 'a', boolean: true }[schema?.type] ?? 1;
  return Object.fromEntries(
    (schema.required ?? []).map((key) => [key, least(schema.properties[key])]),
  );
}

/** Without nulls and unknown fields, and with defaults. */
function conformed(schema, value) {
  if (!schema || !(isMap(value) || Array.isArray(value))) return value;
  if (Array.isArray(value)) return value.map((item) => conformed(schema.items, item));
  const given = Object.entries(value).flatMap(([key, item]) => {
    const inner = schemaAt(schema, key);
    const isKept = inner ? item !== null : isOpaque(schema);
    return isKept ? [[key, conformed(inner, item)]] : [];
  });
  const defaults = Object.entries(schema.properties ?? {})
    .filter(([key, inner]) => 'default' in inner && (value[key] ?? null) === null)
    .map(([key, inner]) => [key, conformed(inner, inner.default)]);
  return Object.fromEntries([...given, ...defaults]);
}

const holdsOnly = (map = {}, isValid) =>
  isMap(map) && Object.values(map).every((text) => typeof text === 'string' && isValid(text));

/** Undefined if it would be refused. Of a built-in kind, little but the metadata is checked. */
export function asStored({ metadata, ...body }) {
  const isLabelled = holdsOnly(metadata.labels, isLabelValue);
  if (!isLabelled || !holdsOnly(metadata.annotations, () => true)) return undefined;
  if (Object.values(metadata.annotations ?? {}).join('').length > 256 * 1024) return undefined;
  if (body.kind === 'Service' && body.spec.ports?.some(({ targetPort }) => isMap(targetPort)))
    return undefined;
  const schema = SCHEMAS.get(kindNameOf(body));
  if (!schema) return { ...body, metadata };
  const stored = conformed(schema, body);
  return schemaErrors(schema, stored).length === 0 ? { ...stored, metadata } : undefined;
}
