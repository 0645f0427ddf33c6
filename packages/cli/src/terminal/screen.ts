import { lastDrawn } from '@headway-k8s/inspect';
import { createLogUpdate } from 'log-update';
import { painterFor, type Paint } from './paint.js';
import { clockTime, printable } from './text.js';

export type Tone = 'plain' | 'good' | 'waiting' | 'bad';
export type Say = (text: string, tone?: Tone) => void;

const REDRAW_MS = 100;
const MAX_STATUS_ROWS = 10;

export const canRedraw = ({ isTTY }: NodeJS.WriteStream): boolean =>
  isTTY && process.env.TERM !== 'dumb';

/** Lines that stay, and on a terminal a status below them. All text is made printable here. */
export class Screen {
  private readonly startedAt = Date.now();
  private readonly live?: ReturnType<typeof createLogUpdate>;
  private readonly paint: Paint;
  private status: readonly string[] = [];
  private redraw?: NodeJS.Timeout;
  private lastLineAt = Date.now();

  constructor(private readonly stream: NodeJS.WriteStream) {
    this.paint = painterFor(stream);
    if (canRedraw(stream)) this.live = createLogUpdate(stream, { showCursor: true });
  }

  /** How long it has been since anyone could see that this program is alive. */
  get silentForMs(): number {
    return this.live && this.status.length > 0 ? 0 : Date.now() - this.lastLineAt;
  }

  readonly say: Say = (text, tone = 'plain') => this.write(this.paint(tone, text));

  log(source: string, line: string): void {
    this.write(`${this.paint('faint', `${source} |`)} ${printable(lastDrawn(line))}`);
  }

  setStatus(rows: readonly string[]): void {
    const hidden = rows.length - MAX_STATUS_ROWS;
    this.status = hidden > 0 ? [...rows.slice(0, MAX_STATUS_ROWS), `and ${hidden} more`] : rows;
    if (rows.length === 0) this.live?.clear();
    this.drawSoon();
  }

  private write(line: string): void {
    this.live?.clear();
    this.stream.write(`${this.paint('faint', this.elapsed())}  ${line}\n`);
    this.lastLineAt = Date.now();
    this.drawSoon();
  }

  private drawSoon(): void {
    const { live } = this;
    if (!live) return;
    this.redraw ??= setTimeout(() => {
      this.redraw = undefined;
      const rows = this.status.map((row) => `${this.elapsed()}  ${printable(row)}`);
      if (rows.length > 0) live(['', ...rows].join('\n'));
    }, REDRAW_MS).unref();
  }

  private elapsed(): string {
    return clockTime(Date.now() - this.startedAt);
  }
}
