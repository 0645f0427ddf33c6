import { PassThrough } from 'node:stream';
import { expect, test } from '@jest/globals';
import { printerFor } from './printer.js';

const { signal } = new AbortController();
const STAMP = '2030-01-01T00:00:00.000000000Z';

test.each([
  [{}, false, `${STAMP} its own time`, `[p] ${STAMP} its own time`],
  [{}, true, `${STAMP} text`, '[p] text'],
  [{ timestamps: true }, true, `${STAMP} 10%\r99%\r`, `[p] ${STAMP} 99%`],
  [{ prefix: false }, false, '\x1b]0;title\x07\x1b[2J  indented', '  indented'],
])('with %j, stamped: %s, %j is printed', (options, isStamped, line, printed) => {
  const out = new PassThrough({ encoding: 'utf8' });
  printerFor({ out, signal }, options, isStamped)('p', line);
  expect(out.read()).toBe(`${printed}\n`);
});

test('a reader that is behind is waited for', async () => {
  const out = new PassThrough({ highWaterMark: 1 });
  let isDone = false;
  const printing = printerFor({ out, signal }, {}, false)('p', 'text').then(() => (isDone = true));
  await new Promise(setImmediate);
  expect(isDone).toBe(false);
  out.resume();
  await printing;
});
