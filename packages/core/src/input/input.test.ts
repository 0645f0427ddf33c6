import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, jest, test } from '@jest/globals';
import { parseDocuments, scanDocuments } from './documents.js';
import { parseDuration } from './duration.js';
import { readDocuments } from './streams.js';
import { oneLine } from './user-error.js';

const folder = mkdtempSync(join(tmpdir(), 'headway-input-'));
afterAll(() => rmSync(folder, { recursive: true }));

async function read(bytes) {
  writeFileSync(join(folder, 'f.yaml'), bytes);
  return (await readDocuments(join(folder, 'f.yaml'))).map(({ value }) => value);
}

test.each([
  ['CRLF', 'a: |\r\n  x\r\n  z\r\n', [{ a: 'x\nz\n' }]],
  ['CR alone', '# c\ra: |\r  x\r  z\r---\rb: 1\r', [{ a: 'x\nz\n' }, { b: 1 }]],
  [
    'no-break spaces in text',
    'a: 5\u00A0km # b:\u00A0c\nd: "e:\u00A0f"\ng: |\n  h:\u00A0i\n',
    [{ a: '5\u00A0km', d: 'e:\u00A0f', g: 'h:\u00A0i\n' }],
  ],
  ['a BOM', '\uFEFFa: 1', [{ a: 1 }]],
  ['empty documents', '---\n# nothing\n---\na: 1\n---\n', [{ a: 1 }]],
  ['JSON with tabs', '{\n\t"a": [1, "yes"]\n}', [{ a: [1, 'yes'] }]],
  ['a file mode', 'a: 0644', [{ a: 420 }]],
  ['a date and a time', 'a: 2030-01-01\nb: 12:30', [{ a: '2030-01-01', b: '12:30' }]],
  ['a merge key', 'a: &x {b: 1}\nc: {<<: *x, d: 2}', [{ a: { b: 1 }, c: { b: 1, d: 2 } }]],
  [
    'a dot, and words that look like exponents',
    'a: [., e1, E, 1e3, .5, 1.2.3]',
    [{ a: ['.', 'e1', 'E', 1000, 0.5, '1.2.3'] }],
  ],
])('a file with %s is read as kubectl reads it', async (_name, text, expected) => {
  expect(await read(text)).toEqual(expected);
});

test('a file that is not UTF-8 is refused by that name', async () => {
  await expect(read(Buffer.from('\uFEFFa: 1', 'utf16le'))).rejects.toThrow(
    /cannot read .*f\.yaml: .*utf-8/,
  );
});

test.each([
  ['a: 1\n---\nb: [1\nc: 2', /^f:4: /],
  ['a:\n\tb: 1', /^f:2: Tabs/],
  ['a: 1\rb: 1\ra: 2', /^f:3: .*unique/],
  ['a: 1\nb:\u00A02\nc: 3', /^f:2: a no-break space \(U\+00A0\)/],
  ['a:\n  b:\u00A02', /^f:2: a no-break space/],
  ['a:\u00A01\nb: 2', /^f:1: a no-break space/],
  ['a:\n\u00A0\u00A0b: 2', /^f:2: a no-break space/],
  ['a:\n  -\u00A0b', /^f:2: a no-break space/],
  ['a\u00A0: 1', /^f:1: a no-break space/],
  ['a: \u00A01', /^f:1: a no-break space/],
  ['{"a":\u00A0"b"}', /^f:1: a no-break space/],
  ['a: {b:\u30002}', /^f:1: an unusual space \(U\+3000\)/],
  ['a: 1\na: 2', /^f:2: .*unique/],
  ['a: 1\nb: *nowhere', /^f:2: no anchor is named nowhere/],
  ['a: &me\n  b: *me', /^f:2: the anchor me holds itself/],
])('the mistake in %j is told with its line', (text, message) => {
  expect(() => parseDocuments(text, 'f')).toThrow(message);
});

test.each([
  ['0', 0],
  ['500ms', 500],
  ['1.5s', 1500],
  ['1h30m', 5_400_000],
  ['', undefined],
  ['10', undefined],
  ['-1s', undefined],
  ['1d', undefined],
  ['1s ', undefined],
])('the duration %j is %s', (text, ms) => {
  expect(parseDuration(text)).toBe(ms);
});

test('one line holds no line break and no terminal escape', () => {
  expect(oneLine(' a\r\n  b\u001b[2Jc\n')).toBe('a b [2Jc');
});

test('an unrendered template prints no warning of its own', () => {
  const emitWarning = jest.spyOn(process, 'emitWarning').mockImplementation(() => {});
  expect(parseDocuments('a: {{ .Values.a }}', 'f')).toHaveLength(1);
  expect(emitWarning).not.toHaveBeenCalled();
  emitWarning.mockRestore();
});

const LOCATED = `base: &base
  shared: 1
spec:
  <<: *base
  labels:
    a: 1
    a.b/c: 2
  list:
    - x: 1
    - {y: 2, z: 3}
  same: *base
`;

test.each([
  ['', 1, 1],
  ['spec.labels.a', 6, 5],
  ['spec.labels.a.b/c', 7, 5],
  ['spec.labels[a.b/c]', 7, 5],
  ['spec.list[1]', 10, 7],
  ['spec.list[1].z', 10, 14],
  ['spec.list[1].y', 10, 8],
  ['spec.list[7].z', 8, 3],
  ['spec.labelsAndMore', 3, 1],
  ['spec.shared', 2, 3],
  ['spec.same.shared', 2, 3],
])('the field %j is at line %i, column %i', (field, line, column) => {
  expect(scanDocuments(LOCATED)[0].positionOf(field)).toEqual({ line, column });
});
