import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { linesOf } from './lines.js';

async function collect(start, silenceMs = 60_000) {
  const lines = [];
  for await (const line of linesOf(new ReadableStream({ start }), silenceMs)) lines.push(line);
  return lines;
}

test('however the bytes are cut, the whole lines come out, and no unfinished one', async () => {
  const text = fc.string({ unit: fc.constantFrom('a', '{', 'é', '😀') });
  const property = fc.asyncProperty(
    fc.array(text),
    text,
    fc.integer({ min: 1, max: 9 }),
    async (lines, rest, size) => {
      const bytes = Buffer.from([...lines, rest].join('\n'));
      const read = await collect((body) => {
        for (let at = 0; at < bytes.length; at += size) body.enqueue(bytes.subarray(at, at + size));
        body.close();
      });
      expect(read).toEqual(lines);
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 50 });
});

test('a body that falls silent ends', async () => {
  expect(await collect(() => undefined, 1)).toEqual([]);
});
