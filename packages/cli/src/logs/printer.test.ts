import { PassThrough } from 'node:stream';
import { expect, test } from '@jest/globals';
import { printerFor } from './printer.js';

const { signal } = new AbortController();
const STAMP = '2030-01-01T00:00:00.000000000Z';

test.each([
  [{ timestamps: true }, undefined, `${STAMP} its own time`, `[p] ${STAMP} its own time`],
  [{}, STAMP, 'text', '[p] text'],
  [{ timestamps: true }, STAMP, '10%\r99%\r', `[p] ${STAMP} 99%`],
  [{ prefix: false }, undefined, '\x1b]0;title\x07\x1b[2J  indented', '  indented'],
])('with %j, at %s, %j is printed', (options, time, text, printed) => {
  const out = new PassThrough({ encoding: 'utf8' });
  printerFor({ out, signal }, options)({ label: 'p', time, text });
  expect(out.read()).toBe(`${printed}\n`);
});

test('a reader that is behind is waited for', async () => {
  const out = new PassThrough({ highWaterMark: 1 });
  let isDone = false;
  const printing = printerFor(
    { out, signal },
    {},
  )({ label: 'p', text: 'text' }).then(() => (isDone = true));
  await new Promise(setImmediate);
  expect(isDone).toBe(false);
  out.resume();
  await printing;
});
