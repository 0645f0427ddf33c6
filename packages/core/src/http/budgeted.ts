import type { IncomingMessage } from 'node:http';
import { messageOf } from '../input/user-error.js';
import type { RequestBudget, Reservation } from './request-budget.js';
import type { Handler, Reply } from './server.js';

/** The overhead of one Buffer, which adds up when a body arrives a byte at a time. */
const CHUNK_OVERHEAD_BYTES = 512;
/**
 * Limits the maps and lists in a body, since each can be 2 bytes of JSON and 64 to 250 bytes of
 * heap.
 */
const MIN_BYTES_PER_CONTAINER = 32;

const [QUOTE, BACKSLASH, BRACE, BRACKET] = Buffer.from('"\\{[');

function countContainers(json: Buffer): number {
  let count = 0;
  let isInString = false;
  for (let at = 0; at < json.length; at++) {
    const byte = json[at];
    if (byte === BACKSLASH) at++;
    else if (byte === QUOTE) isInString = !isInString;
    else if (!isInString && (byte === BRACE || byte === BRACKET)) count++;
  }
  return count;
}

function readBody(
  request: IncomingMessage,
  maxBytes: number,
  reservation: Reservation,
): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let bytes = 0;
    const take = (chunk: Buffer): void => {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes > maxBytes) stop(new Error(`the request is larger than ${maxBytes} bytes`));
      else reservation.hold(bytes + chunks.length * CHUNK_OVERHEAD_BYTES);
    };
    // Let the rest of the body be read and dropped, since the connection must stay open to carry
    // the refusal.
    const stop = (error: Error): void => {
      request.off('data', take);
      chunks.length = 0;
      reject(error);
    };
    reservation.signal.addEventListener('abort', () => stop(reservation.signal.reason as Error));
    request.on('data', take).on('error', stop);
    request.on('end', () => resolve(Buffer.concat(chunks.splice(0))));
  });
}

/** A request's body, if it is small enough both as it is and once parsed as JSON. */
export async function readJsonText(
  request: IncomingMessage,
  maxBytes: number,
  reservation: Reservation,
): Promise<string> {
  const body = await readBody(request, maxBytes, reservation);
  const maxContainers = maxBytes / MIN_BYTES_PER_CONTAINER;
  if (body.length > maxContainers && countContainers(body) > maxContainers)
    throw new Error(`the request has more than ${maxContainers} maps and lists`);
  return body.toString();
}

/**
 * Gives each request a reservation in the budget, from its first byte until its reply has been
 * sent.
 */
export function budgeted(
  budget: RequestBudget,
  handle: (path: string, request: IncomingMessage, reservation: Reservation) => Promise<Reply>,
): Handler {
  return async (path, request, response) => {
    const reservation = budget.reserve();
    const { signal } = reservation;
    const closed = new Promise((resolve) => response.once('close', resolve));
    try {
      const reply = await handle(path, request, reservation);
      const body = Buffer.from(reply.body);
      reservation.hold(body.length);
      signal.throwIfAborted();
      signal.addEventListener('abort', () => request.socket.destroy());
      return { ...reply, body };
    } catch (error) {
      if (!signal.aborted) throw error;
      // With `Retry-After`, the API server repeats the call.
      return { code: 429, body: messageOf(signal.reason), headers: { 'Retry-After': '1' } };
    } finally {
      // Release only after handling ends, since the bytes are still held if the caller hangs up
      // first.
      void closed.then(() => reservation.release());
    }
  };
}
