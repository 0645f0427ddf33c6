import { Wakeups } from './timers.js';

const NEWLINE = 0x0a;
/** A container runtime buffers an unfinished line until it reaches this size. */
const MAX_ENTRY_BYTES = 16_384;
const MAX_KEPT_BYTES = 10 * 2 ** 20;
/** The memory that an entry takes beyond its text, so that empty lines count towards the limit. */
const OVERHEAD_BYTES = 128;

interface LogEntry {
  readonly time: number;
  /** Ends at a newline, at `MAX_ENTRY_BYTES`, or where the container exited. */
  readonly bytes: Buffer;
  readonly startsLine: boolean;
}

export interface LogQuery {
  readonly follow?: boolean;
  readonly tailLines?: number;
  readonly since?: number;
  readonly timestamps?: boolean;
}

/**
 * The output of one run of a container. Past a size limit the oldest is dropped, as log rotation
 * does.
 */
export class ContainerLog {
  private entries: LogEntry[] = [];
  private unfinished: Buffer = Buffer.alloc(0);
  private dropped = 0;
  private size = 0;
  private ended = false;
  private readonly appended = new Wakeups();

  write(chunk: Buffer, time = Date.now()): void {
    let rest = this.unfinished.length > 0 ? Buffer.concat([this.unfinished, chunk]) : chunk;
    for (;;) {
      const end = rest.subarray(0, MAX_ENTRY_BYTES).indexOf(NEWLINE) + 1 || MAX_ENTRY_BYTES;
      if (end > rest.length) break;
      this.add(rest.subarray(0, end), time);
      rest = rest.subarray(end);
    }
    this.unfinished = rest;
    if (this.size > 2 * MAX_KEPT_BYTES) this.rotate();
    this.appended.wake();
  }

  end(): void {
    if (this.unfinished.length > 0) this.add(this.unfinished, Date.now());
    this.unfinished = Buffer.alloc(0);
    this.ended = true;
    this.appended.wake();
  }

  async *read({ follow, tailLines, since = 0, timestamps }: LogQuery = {}): AsyncGenerator<Buffer> {
    let position = this.dropped + (tailLines === undefined ? 0 : this.startOfLast(tailLines));
    for (;;) {
      const fresh = this.entries.slice(Math.max(position - this.dropped, 0));
      position = this.dropped + this.entries.length;
      const parts = fresh
        .filter(({ time }) => time >= since)
        .flatMap(({ time, bytes, startsLine }) =>
          timestamps && startsLine ? [Buffer.from(`${nanoTime(time)} `), bytes] : [bytes],
        );
      if (parts.length > 0) yield Buffer.concat(parts);
      if (!follow) return;
      if (position < this.dropped + this.entries.length) continue;
      if (this.ended) return;
      await this.appended.next();
    }
  }

  /** The last `lines` lines, cut to `maxBytes`. */
  tail(lines: number, maxBytes: number): string {
    const entries = this.entries.slice(this.startOfLast(lines));
    return Buffer.concat(entries.map(({ bytes }) => bytes))
      .subarray(-maxBytes)
      .toString();
  }

  private add(bytes: Buffer, time: number): void {
    const startsLine = (this.entries.at(-1)?.bytes.at(-1) ?? NEWLINE) === NEWLINE;
    this.entries.push({ time, bytes, startsLine });
    this.size += bytes.length + OVERHEAD_BYTES;
  }

  private startOfLast(lines: number): number {
    let index = this.entries.length;
    for (let found = 0; found < lines && index > 0;) {
      if (this.entries[--index]?.startsLine) found++;
    }
    return index;
  }

  private rotate(): void {
    let count = 0;
    for (const { bytes } of this.entries) {
      if (this.size <= MAX_KEPT_BYTES) break;
      this.size -= bytes.length + OVERHEAD_BYTES;
      count++;
    }
    this.entries = this.entries.slice(count);
    this.dropped += count;
  }
}

const nanoTime = (time: number) => new Date(time).toISOString().replace('Z', '000000Z');
