import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { encodeFrame, readFrames } from './spdy-frames.js';

const body = { flags: fc.nat(255), payload: fc.uint8Array().map((bytes) => Buffer.from(bytes)) };
const frame = fc.oneof(
  fc.record({ ...body, type: fc.nat(9) }),
  fc.record({ ...body, id: fc.nat() }),
);

test('frames are read back, however the bytes are split', async () => {
  await fc.assert(
    fc.asyncProperty(fc.array(frame), fc.integer({ min: 1, max: 40 }), async (frames, size) => {
      const bytes = Buffer.concat(frames.map(encodeFrame));
      const chunks = [];
      for (let at = 0; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size));
      const read = [];
      for await (const one of readFrames(chunks)) read.push(one);
      expect(read).toEqual(frames);
    }),
    { seed: 1 },
  );
});
