import stringWidth from 'string-width';
import { painterFor, type Paint, type Style } from './paint.js';
import { printable } from './text.js';

export type Cell = string | readonly [Style, string];

const GAP = '   ';
/** With less room than this for the last column, the line wraps and is not cut. */
const NARROWEST_LAST_COLUMN = 30;
const graphemes = new Intl.Segmenter();

function cut(text: string, width: number): string {
  if (stringWidth(text) <= width) return text;
  let kept = '';
  let room = width - 1;
  for (const { segment } of graphemes.segment(text)) {
    room -= stringWidth(segment);
    if (room < 0) break;
    kept += segment;
  }
  return `${kept}…`;
}

/** Aligned columns. They only ever widen, so that rows which are added later line up. */
export class Table {
  private readonly widths: number[] = [];

  /** The last column is cut to fit in `width`. */
  constructor(
    private readonly paint: Paint,
    private readonly width = Infinity,
  ) {}

  static on(stream: NodeJS.WriteStream): Table {
    return new Table(painterFor(stream), (stream.isTTY && stream.columns) || Infinity);
  }

  format(rows: readonly (readonly Cell[])[]): string {
    const measured = rows.map((row) =>
      row.map((cell, column) => {
        const [style, raw] = typeof cell === 'string' ? (['plain', cell] as const) : cell;
        const text = printable(raw).replaceAll('\t', ' ');
        const width = column === row.length - 1 ? 0 : stringWidth(text);
        this.widths[column] = Math.max(this.widths[column] ?? 0, width);
        return { style, text, width };
      }),
    );
    const taken = this.widths.slice(0, -1).reduce((sum, width) => sum + width + GAP.length, 0);
    const room = Math.max(this.width - taken, NARROWEST_LAST_COLUMN);
    const lines = measured.map((row) =>
      row.map(({ style, text, width }, column) => {
        const isLast = column === row.length - 1;
        const shown = isLast && room < Infinity ? cut(text, room) : text;
        const padding = isLast ? '' : ' '.repeat((this.widths[column] ?? 0) - width);
        return (shown && this.paint(style, shown)) + padding;
      }),
    );
    return lines.map((cells) => `${cells.join(GAP).trimEnd()}\n`).join('');
  }
}
