import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import stringWidth from 'string-width';
import { plainly } from './paint.js';
import { Table } from './table.js';

test('columns line up by what a terminal shows, and no line ends in spaces', () => {
  expect(
    new Table(plainly).format([
      ['NAME', 'N', 'NOTE'],
      ['日本語', '\x1b[31m10', ''],
      ['a\tb', ['bad', '2'], 'two\nlines'],
    ]),
  ).toBe('NAME     N    NOTE\n日本語   10\na b      2    two lines\n');
});

test('later rows keep the widths of earlier ones', () => {
  const table = new Table(plainly);
  table.format([['a long name', 'x']]);
  expect(table.format([['b', 'y']])).toBe('b             y\n');
});

const stream = (fields) => ({ hasColors: () => true, columns: 50, ...fields });

test.each([
  ['a pipe gets all of it, uncoloured', {}, `a   ${'x'.repeat(60)}\n`],
  ['a terminal gets what fits', { isTTY: true }, `\x1b[31ma\x1b[39m   ${'x'.repeat(45)}…\n`],
  ['NO_COLOR', { isTTY: true, hasColors: () => false, columns: 0 }, `a   ${'x'.repeat(60)}\n`],
])('%s', (_, fields, text) => {
  expect(Table.on(stream(fields)).format([[['bad', 'a'], 'x'.repeat(60)]])).toBe(text);
});

test('whatever the cells hold, a row is one line that fits, with no control character', () => {
  const unit = fc.constantFrom(...'\x1b\x9b\x07\r\n\t[]0;m 日a', '👩‍🔬');
  const row = fc.tuple(fc.string({ unit, maxLength: 5 }), fc.string({ unit, size: 'medium' }));
  fc.assert(
    fc.property(fc.array(row, { maxLength: 4 }), (rows) => {
      const lines = new Table(plainly, 50).format(rows).split('\n').slice(0, -1);
      expect(lines).toHaveLength(rows.length);
      expect(lines.filter((line) => /\p{Cc}/u.test(line) || stringWidth(line) > 50)).toEqual([]);
    }),
    { seed: 1, numRuns: 200 },
  );
});
