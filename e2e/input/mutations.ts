// Every field of an object, and how to put another value in it.
import { ANNOTATIONS, LABELS, recordsFor } from './samples.js';
import { kindNameOf } from '../harness/kinds.js';
import { least, own, schemaAt, SCHEMAS } from './storing.js';
import { withKey } from './values.js';

/** Each field that the schema has, set or not, and each that is set where it says nothing. */
function* fieldsOf(schema, given, path = []) {
  const value = given ?? least(schema);
  if (path.length > 0) yield { path, schema, value };
  if (typeof value !== 'object') return;
  const keys = Array.isArray(value)
    ? [0].filter(() => schema?.items ?? value.length > 0)
    : new Set([...Object.keys(value), ...Object.keys(schema?.properties ?? {})]);
  for (const key of keys) {
    const inner = schemaAt(schema, key);
    const item = own(value, key);
    if (inner || (item ?? null) !== null) yield* fieldsOf(inner, item, [...path, key]);
  }
}

/** A copy with one field changed, and whatever must be there to hold it. */
function withField(schema, given, [key, ...rest], value) {
  if (key === undefined) return value;
  const holder = given ?? least(schema);
  const item = withField(schemaAt(schema, key), own(holder, key), rest, value);
  if (Array.isArray(holder)) return [...(item === undefined ? [] : [item]), ...holder.slice(1)];
  const entries = Object.entries({ ...holder, ...withKey(key, item) });
  return Object.fromEntries(entries.filter(([, one]) => one !== undefined));
}

const TEXT = { type: 'string' };
export const withMetadata = (object, more) => ({
  ...object,
  metadata: { ...object.metadata, ...more },
});
const withEntry = (object, map, key, value) =>
  withMetadata(object, { [map]: { ...object.metadata[map], [key]: value } });

/** Each gives the name of a field, its bad values, and a function from one of them to the object. */
export function* spoilersOf(object, valuesFor) {
  const root = SCHEMAS.get(kindNameOf(object));
  for (const { path, schema, value } of fieldsOf(root, object)) {
    if (['apiVersion', 'kind', 'metadata'].includes(path[0])) continue;
    // The API server checks the types of its own kinds.
    const fits = (bad) => root ?? (typeof bad === typeof value && typeof bad !== 'object');
    const spoil = (bad) => withField(root, object, path, bad);
    yield [path.join('.'), valuesFor(schema, value).filter(fits), spoil];
  }
  if (!object.metadata.namespace) return;

  const texts = valuesFor(TEXT, '');
  for (const [map, keys] of Object.entries({ labels: LABELS, annotations: ANNOTATIONS })) {
    const all = valuesFor(
      { type: 'object', additionalProperties: TEXT },
      object.metadata[map] ?? {},
    );
    yield [map, all, (entries) => withMetadata(object, { [map]: entries })];
    for (const key of keys) yield [key, texts, (text) => withEntry(object, map, key, text)];
  }
  yield ['name', ['0', 'a.b', 'a'.repeat(253)], (name) => withMetadata(object, { name })];
  for (const [key, record] of Object.entries(recordsFor(object) ?? {})) {
    const write = (text) => withEntry(object, 'annotations', key, text);
    yield [key, texts, write];
    for (const { path, value } of fieldsOf(undefined, record)) {
      const spoil = (bad) => write(JSON.stringify(withField(undefined, record, path, bad)));
      yield [`${key} ${path.join('.')}`, valuesFor(undefined, value), spoil];
    }
  }
}
