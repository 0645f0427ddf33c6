import { once } from 'node:events';
import type { Terminal } from '../inspect/terminal.js';
import { splitStamp } from '../run/log-cursor.js';
import { painterFor } from '../terminal/paint.js';
import { lastDrawn, printable } from '../terminal/text.js';
import type { LogsOptions } from './options.js';

/** Gives a promise if the reader is behind, so that a slow one does not fill this program's memory. */
export type PrintLine = (label: string, line: string) => Promise<unknown> | undefined;

/** `isStamped` says whether the lines that it will be given start with their times. */
export function printerFor(
  { out, signal }: Terminal,
  { prefix = true, timestamps }: LogsOptions,
  isStamped: boolean,
): PrintLine {
  const paint = painterFor(out);
  let draining: Promise<unknown> | undefined;
  return (label, line) => {
    const { stamp, text } = isStamped ? splitStamp(line) : { stamp: '', text: line };
    const lead = prefix ? `${paint('faint', `[${label}]`)} ` : '';
    if (out.write(`${lead}${printable((timestamps ? stamp : '') + lastDrawn(text))}\n`))
      return undefined;
    return (draining ??= once(out, 'drain', { signal }).finally(() => (draining = undefined)));
  };
}
