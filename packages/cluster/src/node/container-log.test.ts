import { text } from 'node:stream/consumers';
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { ContainerLog } from './container-log.js';

test('how the output was split changes neither the whole nor its tail', async () => {
  const chunks = fc.array(fc.string({ unit: fc.constantFrom('a', 'é', '\n') }));
  await fc.assert(
    fc.asyncProperty(chunks, fc.nat(4), async (chunks, tailLines) => {
      const log = new ContainerLog();
      const followed = text(log.read({ follow: true }));
      for (const chunk of chunks) await log.write(Buffer.from(chunk));
      log.end();
      const lines = chunks.join('').match(/.*\n|.+/g) ?? [];
      expect(await followed).toBe(lines.join(''));
      expect(await text(log.read({ tailLines }))).toBe(
        lines.slice(Math.max(lines.length - tailLines, 0)).join(''),
      );
    }),
    { seed: 1 },
  );
});

test('selects by time, and stamps each line once', async () => {
  const log = new ContainerLog();
  log.write(Buffer.from('old\n'), 0);
  log.write(Buffer.from('ne'), 1000);
  log.write(Buffer.from('w\n'), 2000);
  expect(await text(log.read({ since: 1000, timestamps: true }))).toBe(
    '1970-01-01T00:00:02.000000000Z new\n',
  );
});

test('holds back an unfinished line, until it is 16 KiB long or the container ends', async () => {
  const log = new ContainerLog();
  log.write(Buffer.from('whole\n10%\r'));
  expect(await text(log.read())).toBe('whole\n');
  log.write(Buffer.alloc(16_384, '.'));
  expect(await text(log.read())).toHaveLength(6 + 16_384);
  log.end();
  expect(await text(log.read())).toHaveLength(6 + 4 + 16_384);
});

test('keeps only the end of a long log', async () => {
  const log = new ContainerLog();
  for (let line = 0; line < 50; line++) log.write(Buffer.from(`${line}\n`.padStart(2 ** 20)));
  const kept = await text(log.read());
  expect(kept.length).toBeLessThanOrEqual(20 * 2 ** 20);
  expect(kept.slice(-3)).toBe('49\n');
});
