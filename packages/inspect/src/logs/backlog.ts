// What the containers have logged so far.
import { Pod, timestamp } from '@headway-k8s/core';
import { messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { LogCursor, splitStamp } from './log-cursor.js';
import { labelOf, loggedRun } from './containers.js';
import type { LogRequest } from './request.js';

/** A timeout for each log, since a Node that has stopped answering would hold up all the later ones. */
const FIRST_LINE_MS = 15_000;

export function sinceTimeOf({ connection, query: { since, sinceTime } }: LogRequest) {
  return since === undefined ? sinceTime : timestamp(Math.max(0, connection.now() - since));
}

/** Reads one log to its present end, and gives the place from which to follow it. */
export async function readBacklog(request: LogRequest, pod: Pod, container: string) {
  const { connection, sink, signal } = request;
  const { follow, previous, tail = -1, limitBytes, timestamps = false } = request.query;
  const sinceTime = sinceTimeOf(request);
  // To follow from the end takes the time of the last line, even if that is not to be shown.
  const tailLines = tail < 0 ? undefined : Math.max(tail, follow ? 1 : 0);
  const query = { container, previous, tailLines, sinceTime, limitBytes };
  const isStamped = timestamps || follow === true;
  const source = { pod: pod.metadata.name, container, label: labelOf(pod, container) };

  const aborter = new AbortController();
  const timer = setTimeout(() => aborter.abort(), FIRST_LINE_MS);
  const lines = connection.client.lines(
    Pod,
    pod.metadata,
    'log',
    { ...query, timestamps: isStamped },
    { signal: aborter.signal },
  );
  let last = '';
  try {
    for await (const line of lines) {
      clearTimeout(timer);
      signal.throwIfAborted();
      const { time, text } = isStamped ? splitStamp(line) : { time: '', text: line };
      if (time > last) last = time;
      if (tail !== 0) await sink.line({ ...source, time: time || undefined, text });
    }
  } catch (error) {
    signal.throwIfAborted();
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
