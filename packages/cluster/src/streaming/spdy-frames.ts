export const CONTROL = { synStream: 1, synReply: 2, reset: 3, ping: 6, headers: 8 };
export const FIN = 1;
export const MAX_PAYLOAD_BYTES = 2 ** 24 - 1;

const HEAD_BYTES = 8;
const CONTROL_BIT = 0x80;
const CONTROL_OF_VERSION_3 = 0x8003_0000;

/** A control frame has a type. A data frame has a stream's id in its place. */
export type Frame = { readonly flags: number; readonly payload: Buffer } & (
  | { readonly type: number; readonly id?: undefined }
  | { readonly id: number; readonly type?: undefined }
);

export function encodeFrame({ type, id, flags, payload }: Frame): Buffer {
  const head = Buffer.alloc(HEAD_BYTES);
  head.writeUInt32BE(id ?? CONTROL_OF_VERSION_3 + type);
  head.writeUInt8(flags, 4);
  head.writeUIntBE(payload.length, 5, 3);
  return Buffer.concat([head, payload]);
}

export async function* readFrames(chunks: AsyncIterable<Buffer>): AsyncGenerator<Frame> {
  let unread = Buffer.alloc(0);
  for await (const chunk of chunks) {
    unread = Buffer.concat([unread, chunk]);
    while (unread.length >= HEAD_BYTES) {
      const end = HEAD_BYTES + unread.readUIntBE(5, 3);
      if (unread.length < end) break;
      const body = { flags: unread.readUInt8(4), payload: unread.subarray(HEAD_BYTES, end) };
      yield unread.readUInt8(0) & CONTROL_BIT
        ? { ...body, type: unread.readUInt16BE(2) }
        : { ...body, id: unread.readUInt32BE(0) };
      unread = unread.subarray(end);
    }
  }
}

/**
 * Reads a block of headers that has been inflated: a count, and then each text after its length.
 */
export function decodeHeaders(block: Buffer): Map<string, string> {
  let position = 4;
  const next = () => {
    const start = position + 4;
    position = start + block.readUInt32BE(position);
    return block.toString('utf8', start, position);
  };
  const headers = new Map<string, string>();
  for (let left = block.readUInt32BE(0); left > 0; left--)
    headers.set(next().toLowerCase(), next());
  return headers;
}
