// What the containers have logged so far.
import { Pod, timestamp } from '@headway-k8s/core';
import { messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import type { Connection } from '../inspect/connection.js';
import type { Terminal } from '../inspect/terminal.js';
import { LogCursor, splitStamp } from '../run/log-cursor.js';
import { labelOf, loggedRun } from './containers.js';
import type { LogsOptions } from './options.js';
import type { PrintLine } from './printer.js';

export interface Reading {
  readonly connection: Connection;
  readonly options: LogsOptions;
  readonly terminal: Terminal;
  readonly print: PrintLine;
}

/** A Node that has just gone silent would hold up every log after its own. */
const FIRST_LINE_MS = 15_000;

export function sinceTimeOf({ connection, options: { since, sinceTime } }: Reading) {
  return since === undefined ? sinceTime : timestamp(Math.max(0, connection.now() - since));
}

/** Prints one log to its present end, and gives the place from which to follow it. */
export async function printBacklog(reading: Reading, pod: Pod, container: string) {
  const { connection, options, terminal, print } = reading;
  const { follow, previous, tail = -1, limitBytes, timestamps = false } = options;
  const sinceTime = sinceTimeOf(reading);
  // To follow from the end takes the time of the last line, even if that is not to be shown.
  const tailLines = tail < 0 ? undefined : Math.max(tail, follow ? 1 : 0);
  const query = { container, previous, tailLines, sinceTime, limitBytes };

  const aborter = new AbortController();
  const timer = setTimeout(() => aborter.abort(), FIRST_LINE_MS);
  const lines = connection.client.lines(
    Pod,
    pod.metadata,
    'log',
    { ...query, timestamps: timestamps || follow },
    { signal: aborter.signal },
  );
  let last = '';
  try {
    for await (const line of lines) {
      clearTimeout(timer);
      terminal.signal.throwIfAborted();
      const { time } = splitStamp(line);
      if (time > last) last = time;
      if (tail !== 0) await print(labelOf(pod, container), line);
    }
  } catch (error) {
    terminal.signal.throwIfAborted();
    const why = aborter.signal.aborted
      ? `no answer in ${FIRST_LINE_MS / 1000} s`
      : messageOf(error);
    throw new UserError(why);
  } finally {
    clearTimeout(timer);
    aborter.abort();
  }
  if (last) return LogCursor.after(last);
  return LogCursor.from(
    [sinceTime, loggedRun(pod, container)?.startedAt].filter(Boolean).sort().at(-1),
  );
}
