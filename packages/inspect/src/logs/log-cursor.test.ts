import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { LogCursor } from './log-cursor.js';

test('a log that breaks off anywhere, any number of times, shows each line once', async () => {
  const gaps = fc.array(fc.constantFrom(0, 0, 1, 400, 2000), { maxLength: 20 });
  await fc.assert(
    fc.asyncProperty(gaps, fc.array(fc.nat(20)), async (gaps, breaks) => {
      let time = 0;
      const log = gaps.map((gap, index) => ({ time: (time += gap), text: `line ${index}` }));
      const cursor = new LogCursor();
      const shown = [];
      for (const end of [...breaks, log.length]) {
        const since = cursor.since ? Date.parse(cursor.since) : 0;
        const lines = log
          .slice(0, end)
          .filter(({ time }) => time >= since)
          .map(({ time, text }) => `${new Date(time).toISOString()} ${text}`);
        for await (const line of cursor.unseen(lines)) shown.push(line.text);
      }
      expect(shown).toEqual(log.map(({ text }) => text));
    }),
    { seed: 1 },
  );
});

const LOG = ['01.500000000Z a', '02.000000000Z b', '02.000000000Z c', '02.500000000Z d'];

test.each([
  ['from the start', LogCursor.from(), 'abcd'],
  ['from a second', LogCursor.from('2030-01-01T00:00:02Z'), 'bcd'],
  ['after a line', LogCursor.after('2030-01-01T00:00:02.000000000Z'), 'd'],
])('a cursor may begin %s', async (_, cursor, expected) => {
  let shown = '';
  for await (const line of cursor.unseen(LOG.map((end) => `2030-01-01T00:00:${end}`)))
    shown += line.text;
  expect(shown).toBe(expected);
});
