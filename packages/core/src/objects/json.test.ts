import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { intern } from '../cache/intern.js';
import { Pod } from '../index.js';
import { parseDocuments } from '../input/documents.js';
import { review } from '../webhook/review.js';
import { parseJson, stringifyJson } from './json.js';
import { mergePatch, sameJson } from './merge-patch.js';
import { draftOf, withoutNulls } from './object.js';
import { schemaErrors } from './schema-errors.js';

const MAX = '9223372036854775807';
const ODD = '9007199254740993';
const EVEN = '9007199254740992';

const long = fc.bigInt({ min: -(2n ** 63n), max: 2n ** 63n - 1n }).map(String);
const decoy = fc.tuple(
  fc.constantFrom('', ':', 'int64_', '\\', '"'),
  long,
  fc.constantFrom('', ','),
);
const { json } = fc.letrec((tie) => ({
  json: fc.oneof(
    { maxDepth: 4 },
    fc.oneof(long, fc.constantFrom(MAX, `-${2n ** 63n}`, '0.30000000000000004', '1e+21', 'null')),
    decoy.map((parts) => JSON.stringify(parts.join(''))),
    fc.array(tie('json'), { maxLength: 3 }).map((items) => `[${items.join()}]`),
    fc
      .tuple(fc.constantFrom('a', 'constructor', ''), tie('json'), tie('json'))
      .map(([key, first, second]) => `{"${key}":${first},"b":${second}}`),
  ),
}));

test.each([
  ['parsed', parseJson],
  ['drafted', (text) => draftOf(parseJson(text))],
  ['spread', (text) => ({ ...parseJson(text) })],
  ['cached', (text) => intern(parseJson(text), intern(JSON.parse(text), undefined))],
  ['read as YAML', (text) => parseDocuments(text, 'file')[0].value],
])('JSON that is %s is written as it was read', (_name, read) => {
  const property = fc.property(json, (inner) => {
    const text = `{"a":${inner}}`;
    expect(stringifyJson(read(text))).toBe(text);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('such an integer is a number to arithmetic and to schemas, and can be changed', () => {
  const value = parseJson(`{ "a": ${MAX},\n "b": ${ODD}\n, "c": null}`);
  expect(value.a / 2 ** 62).toBe(2);
  const schema = { type: 'object', properties: { a: { type: 'integer', minimum: 0 } } };
  expect(schemaErrors(schema, value)).toEqual([]);
  expect(stringifyJson(withoutNulls({ ...value, a: 1 }))).toBe(`{"a":1,"b":${ODD}}`);
  expect(stringifyJson({ moved: value.a })).toBe(`{"moved":${MAX}}`);
});

test.each([
  [`{"a":1}`, `{"a":${ODD}}`],
  [`{"a":${EVEN}}`, `{"a":${ODD}}`],
  [`{"a":[${EVEN}]}`, `{"a":[${ODD}]}`],
  [`{"a":[{"b":${ODD}}]}`, `{"a":[{"b":${ODD}},{"b":${MAX}}]}`],
])('from %s to %s is a change, to a patch and to the cache', (before, after) => {
  const [from, to] = [before, after].map(parseJson);
  expect([sameJson(from, to), sameJson(to, draftOf(to))]).toEqual([false, true]);
  expect(stringifyJson(mergePatch(from, to))).toBe(after);
  expect(stringifyJson(intern(to, intern(from, undefined)))).toBe(after);
});

test("an admission patch keeps the digits of what it moves, and does not touch the others'", () => {
  const object = parseJson(`{"list":[{"a":${EVEN}},{"a":${ODD}}],"other":${MAX}}`);
  const { patch } = review(
    { kind: Pod, mutate: (draft) => draft.list.unshift({ a: 1 }) },
    { object },
    {},
  );
  expect(Buffer.from(patch, 'base64').toString().split('},{')).toEqual([
    `[{"op":"replace","path":"/list/1/a","value":${EVEN}`,
    '"op":"replace","path":"/list/0/a","value":1',
    `"op":"add","path":"/list/2","value":{"a":${ODD}}}]`,
  ]);
});

test('YAML keeps the digits in any base, and through aliases and merges', () => {
  const text = `a: &a {b: 0x7ffffffffffffffe}\nc: {<<: *a}\nd: [*a, 9_007_199_254_740_993]`;
  const b = '{"b":9223372036854775806}';
  expect(stringifyJson(parseDocuments(text, 'file')[0].value)).toBe(
    `{"a":${b},"c":${b},"d":[${b},${ODD}]}`,
  );
});
