export class TooLarge extends Error {}

/** The same chunks, until they pass `mostBytes`. `what` names the stream in the error. */
export async function* bounded<Chunk extends string | Buffer>(
  chunks: AsyncIterable<Chunk>,
  mostBytes: number,
  what: string,
): AsyncGenerator<Chunk> {
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += Buffer.byteLength(chunk);
    if (bytes > mostBytes) throw new TooLarge(`${what} is larger than ${mostBytes} bytes`);
    yield chunk;
  }
}
