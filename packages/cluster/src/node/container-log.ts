import { Wakeups } from './timers.js';

const NEWLINE = 0x0a;
/** A container runtime passes on no part of a line until it has this much of it. */
const MAX_PIECE_BYTES = 16_384;
const KEPT_BYTES = 10 * 2 ** 20;
/** What holding a piece costs beyond its text, so that empty lines count too. */
const OVERHEAD_BYTES = 128;

interface Piece {
  readonly time: number;
  /** Ends at a newline, at the longest that a piece can be, or with the container. */
  readonly bytes: Buffer;
  readonly startsLine: boolean;
}

export interface LogQuery {
  readonly follow?: boolean;
  readonly tailLines?: number;
  readonly since?: number;
  readonly timestamps?: boolean;
}

/** The output of one run of a container. The oldest is dropped past a size, as by rotation. */
export class ContainerLog {
  private pieces: Piece[] = [];
  private unfinished: Buffer = Buffer.alloc(0);
  private dropped = 0;
  private size = 0;
  private ended = false;
  private readonly growth = new Wakeups();

  write(chunk: Buffer, time = Date.now()): void {
    let rest = this.unfinished.length > 0 ? Buffer.concat([this.unfinished, chunk]) : chunk;
    for (;;) {
      const end = rest.subarray(0, MAX_PIECE_BYTES).indexOf(NEWLINE) + 1 || MAX_PIECE_BYTES;
      if (end > rest.length) break;
      this.add(rest.subarray(0, end), time);
      rest = rest.subarray(end);
    }
    this.unfinished = rest;
    if (this.size > 2 * KEPT_BYTES) this.rotate();
    this.growth.wake();
  }

  end(): void {
    if (this.unfinished.length > 0) this.add(this.unfinished, Date.now());
    this.unfinished = Buffer.alloc(0);
    this.ended = true;
    this.growth.wake();
  }

  async *read({ follow, tailLines, since = 0, timestamps }: LogQuery = {}): AsyncGenerator<Buffer> {
    let position = this.dropped + (tailLines === undefined ? 0 : this.startOfLast(tailLines));
    for (;;) {
      const fresh = this.pieces.slice(Math.max(position - this.dropped, 0));
      position = this.dropped + this.pieces.length;
      const parts = fresh
        .filter(({ time }) => time >= since)
        .flatMap(({ time, bytes, startsLine }) =>
          timestamps && startsLine ? [Buffer.from(`${nanoTime(time)} `), bytes] : [bytes],
        );
      if (parts.length > 0) yield Buffer.concat(parts);
      if (!follow) return;
      if (position < this.dropped + this.pieces.length) continue;
      if (this.ended) return;
      await this.growth.next();
    }
  }

  /** The last lines, cut to a size. */
  tail(lines: number, maxBytes: number): string {
    const pieces = this.pieces.slice(this.startOfLast(lines));
    return Buffer.concat(pieces.map(({ bytes }) => bytes))
      .subarray(-maxBytes)
      .toString();
  }

  private add(bytes: Buffer, time: number): void {
    const startsLine = (this.pieces.at(-1)?.bytes.at(-1) ?? NEWLINE) === NEWLINE;
    this.pieces.push({ time, bytes, startsLine });
    this.size += bytes.length + OVERHEAD_BYTES;
  }

  private startOfLast(lines: number): number {
    let index = this.pieces.length;
    for (let found = 0; found < lines && index > 0;) {
      if (this.pieces[--index]?.startsLine) found++;
    }
    return index;
  }

  private rotate(): void {
    let count = 0;
    for (const { bytes } of this.pieces) {
      if (this.size <= KEPT_BYTES) break;
      this.size -= bytes.length + OVERHEAD_BYTES;
      count++;
    }
    this.pieces = this.pieces.slice(count);
    this.dropped += count;
  }
}

const nanoTime = (time: number) => new Date(time).toISOString().replace('Z', '000000Z');
