// The server's side of SPDY/3.1 as Kubernetes speaks it. The libraries on npm cannot serve it: they
// want HTTP's headers on each stream, and wait for window updates that Kubernetes never sends.
import { Duplex } from 'node:stream';
import { constants, createDeflate, createInflate, type Deflate, type Inflate } from 'node:zlib';
import { DICTIONARY } from './spdy-dictionary.js';
import { CONTROL, decodeHeaders, encodeFrame, FIN, MAX_PAYLOAD_BYTES } from './spdy-frames.js';
import { readFrames, type Frame } from './spdy-frames.js';

const NO_HEADERS = Buffer.alloc(4);
const NOTHING = Buffer.alloc(0);
/**
 * Where the headers start: after the stream's id, and in a SYN_STREAM a second id and a priority.
 */
const HEADERS_AT = { synStream: 10, headers: 4 };

type Send = (frame: Frame, done?: () => void) => void;

export class SpdyStream extends Duplex {
  private onRoom?: () => void;

  constructor(
    private readonly id: number,
    /** Header names are in lower case. */
    readonly headers: ReadonlyMap<string, string>,
    private readonly send: Send,
  ) {
    super();
    // Ignore errors: users of the stream listen for `close`, and an unused stream must not crash
    // the node.
    this.on('error', () => undefined);
  }

  /**
   * Resolves once the reader has room for more. There is no flow control, so this blocks every
   * stream.
   */
  async receive({ payload, flags }: Frame): Promise<void> {
    const hasRoom = payload.length === 0 || this.push(payload);
    if (flags & FIN) this.push(null);
    else if (!hasRoom && !this.destroyed) await new Promise<void>((go) => (this.onRoom = go));
  }

  override _read(): void {
    this.onRoom?.();
  }

  override _write(chunk: Buffer, encoding: BufferEncoding, done: () => void): void {
    const rest = chunk.subarray(MAX_PAYLOAD_BYTES);
    const next = rest.length > 0 ? () => this._write(rest, encoding, done) : done;
    this.send({ id: this.id, flags: 0, payload: chunk.subarray(0, MAX_PAYLOAD_BYTES) }, next);
  }

  override _final(done: () => void): void {
    this.send({ id: this.id, flags: FIN, payload: NOTHING }, done);
  }

  override _destroy(error: Error | null, done: (error: Error | null) => void): void {
    this.onRoom?.();
    done(error);
  }
}

/** Passes one header block through zlib. All the blocks in one direction share one zlib stream. */
function through(zlib: Deflate | Inflate, block: Buffer): Promise<Buffer> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    const collect = (chunk: Buffer) => chunks.push(chunk);
    zlib.on('data', collect).once('error', reject).write(block);
    zlib.flush(constants.Z_SYNC_FLUSH, () => {
      zlib.off('data', collect).off('error', reject);
      resolve(Buffer.concat(chunks));
    });
  });
}

/**
 * Accepts each stream that the client opens. Resolves once the connection has ended for any reason.
 */
export async function serveSpdy(socket: Duplex, onStream: (stream: SpdyStream) => void) {
  const streams = new Map<number, SpdyStream>();
  const inflate = createInflate({ dictionary: DICTIONARY });
  const deflate = createDeflate({ dictionary: DICTIONARY });
  const send: Send = (frame, done) => socket.write(encodeFrame(frame), () => done?.());

  async function accept({ payload, flags }: Frame): Promise<void> {
    const id = payload.readUInt32BE(0);
    const headers = decodeHeaders(await through(inflate, payload.subarray(HEADERS_AT.synStream)));
    const reply = Buffer.concat([payload.subarray(0, 4), await through(deflate, NO_HEADERS)]);
    send({ type: CONTROL.synReply, flags: 0, payload: reply });
    const stream = new SpdyStream(id, headers, send).on('close', () => streams.delete(id));
    streams.set(id, stream);
    if (flags & FIN) stream.push(null);
    onStream(stream);
  }

  try {
    for await (const frame of readFrames(socket)) {
      const { id, type, payload } = frame;
      if (id !== undefined) await streams.get(id)?.receive(frame);
      else if (type === CONTROL.synStream) await accept(frame);
      else if (type === CONTROL.reset) streams.get(payload.readUInt32BE(0))?.destroy();
      else if (type === CONTROL.ping) send(frame);
      else if (type === CONTROL.headers)
        await through(inflate, payload.subarray(HEADERS_AT.headers));
    }
  } catch {
    // A broken connection and a malformed frame both end the session, as a hang-up does.
  }
  for (const open of [socket, inflate, deflate, ...streams.values()]) open.destroy();
}
