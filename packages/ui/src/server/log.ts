import { stripVTControlCharacters } from 'node:util';
import { lastDrawn, readLogs, type Connection } from '@headway-k8s/inspect';
import type { Log } from '../protocol.js';
import { targetIn, type Query } from './query.js';

const MAX_LINES = 1000;
const MAX_LINE_LENGTH = 4000;

/** The end of one container's log, as a terminal would have left it. */
export async function readLog(
  connection: Connection,
  query: Query,
  signal: AbortSignal,
): Promise<Log> {
  const { pod: name, container, previous } = query;
  const lines: string[] = [];
  await readLogs(
    {
      connection,
      signal,
      query: { container, previous: previous === 'true', tail: MAX_LINES + 1 },
      sink: {
        line({ text }) {
          const drawn = lastDrawn(text);
          const end = drawn.length > MAX_LINE_LENGTH ? '…' : '';
          lines.push(stripVTControlCharacters(drawn.slice(0, MAX_LINE_LENGTH)) + end);
        },
        // A note is about one log among several. If the only one cannot be read, that is thrown.
        note: () => undefined,
      },
    },
    targetIn({ kind: 'pod', name }),
  );
  return { lines: lines.slice(-MAX_LINES), isCut: lines.length > MAX_LINES };
}
