// Reads files and streams, each within a limit on its size.
import { createReadStream } from 'node:fs';
import { buffer } from 'node:stream/consumers';
import { MAX_FILE_BYTES, parseDocuments, type ParsedDocument } from './documents.js';
import { messageOf, UserError } from './user-error.js';

export class TooLarge extends Error {}

/**
 * Passes chunks through, and throws once they exceed `maxBytes`. `what` names the stream in the
 * error.
 */
export async function* bounded<Chunk extends string | Buffer>(
  chunks: AsyncIterable<Chunk>,
  maxBytes: number,
  what: string,
): AsyncGenerator<Chunk> {
  let bytes = 0;
  for await (const chunk of chunks) {
    bytes += Buffer.byteLength(chunk);
    if (bytes > maxBytes) throw new TooLarge(`${what} is larger than ${maxBytes} bytes`);
    yield chunk;
  }
}

/** Throws for anything but UTF-8. */
export function decodeText(bytes: Uint8Array): string {
  return new TextDecoder('utf-8', { fatal: true }).decode(bytes);
}

/** All of a file or a pipe, unless it is too large to be a manifest. */
export function readBytes(source: AsyncIterable<string | Buffer>): Promise<Buffer> {
  return buffer(bounded(source, MAX_FILE_BYTES, 'it'));
}

export function readText(path: string): Promise<string> {
  return readBytes(createReadStream(path))
    .then(decodeText)
    .catch((error: unknown) => {
      throw new UserError(`cannot read ${path}: ${messageOf(error)}`);
    });
}

export async function readDocuments(path: string): Promise<ParsedDocument[]> {
  return parseDocuments(await readText(path), path);
}
