// The bad values to try in a field.
import { OTHER } from './samples.js';
import { isMap, isOpaque, least } from './storing.js';

const NUMBERS = [0, -1, 2_000_000_000, -(2 ** 31), 2 ** 53, 0.5, 1e300];
const TEXTS = [
  ...['', '-1', 'true', '2000000000', '1e99', '9999999999999999999h', 'a'.repeat(300)],
  ...['__proto__', 'constructor', OTHER, `../../${OTHER}/job`, '..', 'null', '[]'],
  ...[`head.${OTHER}`, 'a@example.com:1/#?', 'ExternalName', '$&{host}%00"\'\n\0'],
];
const TIMES = ['0001-01-01T00:00:00Z', '1969-12-31T23:59:59Z', '9999-12-31T23:59:59.999999-23:59'];
export const withKey = (key, value) => Object.fromEntries([[key, value]]);
const ODD_MAPS = [withKey('__proto__', { a: 1 }), withKey('toString', 'a')];
const ANY = [undefined, null, true, 7, 'a', [], [null], {}, ...ODD_MAPS];

const typeOf = (schema, value) => schema?.type ?? (Array.isArray(value) ? 'array' : typeof value);
const entryOf = (schema, map) => Object.values(map)[0] ?? least(schema?.additionalProperties);

/** Where the API server checks the type, there is no use in trying another. */
export function oddValues(schema, value) {
  if (schema?.['x-kubernetes-int-or-string']) return [undefined, ...NUMBERS, ...TEXTS];
  const type = typeOf(schema, value);
  const item = isMap(value) ? entryOf(schema, value) : 0;
  const ofType = {
    integer: NUMBERS,
    number: NUMBERS,
    boolean: [true, false],
    string: schema?.enum ?? (schema?.format === 'date-time' ? TIMES : TEXTS),
    array: [[], Array.isArray(value) ? [...value, ...value] : []],
    object: [
      {},
      least(schema ?? { type }),
      ...['__proto__', 'constructor'].map((key) => ({ ...value, ...withKey(key, item) })),
    ],
  }[type];
  return [...(schema && !isOpaque(schema) ? [undefined] : ANY), ...(ofType ?? [])];
}

/** Each part is what some parser or pattern would be slow on. */
const LONG_TEXTS = [
  ['a', ' ', 'a', '1', '1,', '.1', '-'].map((part) => part.repeat(30_000)).join('') + '!',
  'a{1000}'.repeat(20_000),
  '['.repeat(9000) + ']'.repeat(9000),
];
const NAMING_KEYS = ['name', 'groupName', 'key', 'type', 'containerPort', 'port'];
/** The most of objects, and the most of plain values. */
const COUNTS = [2000, 20_000];

function renamed(item, index) {
  if (!isMap(item)) return typeof item === 'string' ? `${item}${index}` : index;
  const names = NAMING_KEYS.filter((key) => key in item);
  return { ...item, ...Object.fromEntries(names.map((key) => [key, renamed(item[key], index)])) };
}

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** At the limits, and past them. */
export function largeValues(schema, value) {
  const type = typeOf(schema, value);
  if (type === 'string') return schema?.enum || schema?.format ? [] : LONG_TEXTS;
  if (type === 'array') {
    const item = value[0] ?? (schema?.items ? least(schema.items) : { name: 'a' });
    return COUNTS.map((count) => many(count, (index) => renamed(item, index)));
  }
  if (type !== 'object' || schema?.properties) return [];
  const entry = entryOf(schema, value);
  const room = COUNTS[0] - Object.keys(value).length;
  const entries = (start) => Object.fromEntries(many(room, (index) => [`${start}${index}`, entry]));
  return ['a', '!'].map((start) => ({ ...value, ...entries(start) }));
}
