import { once } from 'node:events';
import { lastDrawn, type LogLine } from '@headway-k8s/inspect';
import type { Terminal } from '../terminal/terminal.js';
import { painterFor } from '../terminal/paint.js';
import { printable } from '../terminal/text.js';
import type { LogsOptions } from './options.js';

/**
 * The printer gives a promise if the reader is behind, so that a slow one does not fill this
 * program's memory.
 */
export function printerFor({ out, signal }: Terminal, { prefix = true, timestamps }: LogsOptions) {
  const paint = painterFor(out);
  let draining: Promise<unknown> | undefined;
  return ({ label, time, text }: LogLine): Promise<unknown> | undefined => {
    const lead = prefix ? `${paint('faint', `[${label}]`)} ` : '';
    const stamp = timestamps && time ? `${time} ` : '';
    if (out.write(`${lead}${printable(stamp + lastDrawn(text))}\n`)) return undefined;
    return (draining ??= once(out, 'drain', { signal }).finally(() => (draining = undefined)));
  };
}
