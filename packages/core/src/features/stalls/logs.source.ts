// Asks when a job's containers last logged. No line's text is kept.
import { createHash } from 'node:crypto';
import type { OutsideCall, Source } from '../../decision/outside.js';

export interface LogQuestion {
  readonly namespace: string;
  /**
   * Each includes its start time, so that a restart makes a new question and resets the silence.
   */
  readonly containers: readonly (readonly [pod: string, container: string, startedAt: string])[];
  /** How often the question is asked. */
  readonly intervalMs: number;
}

interface LogAnswer {
  /**
   * A digest of the time of each container's last line. It is absent if the first container logged
   * recently.
   */
  readonly lastLines?: string;
}

const AT_ONCE = 16;
/** Enough bytes for a line's timestamp. */
const LINE_BYTES = 40;
const STAMP = /^\d{4}-\d\d-\d\dT/;
const MAX_ERROR_LENGTH = 4096;

function refusalIn(text: string): string {
  try {
    return String((JSON.parse(text) as { message: unknown }).message);
  } catch {
    return text.trim();
  }
}

async function lastLine(
  call: OutsideCall,
  namespace: string,
  [pod, container]: LogQuestion['containers'][number],
  more: Record<string, string> = {},
): Promise<string> {
  const query = new URLSearchParams({
    container,
    timestamps: 'true',
    tailLines: '1',
    limitBytes: String(LINE_BYTES),
    ...more,
  });
  const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods/${encodeURIComponent(pod)}`;
  const { status, text } = await call.request({
    url: `${path}/log?${query.toString()}`,
    longestReply: MAX_ERROR_LENGTH,
  });
  if (status === 200) return text;
  throw new Error(`the log of Pod ${pod} cannot be read: ${refusalIn(text)}`);
}

/** A kubelet that has begun its reply sends an error as if it were the log, with no timestamp. */
function stampOf(line: string, pod: string): string {
  if (line === '' || STAMP.test(line)) return line.split(' ')[0] ?? '';
  // The reply is not quoted, in case it is the container's own text.
  throw new Error(`the log of Pod ${pod} cannot be read: its kubelet's reply is not a log`);
}

async function ask(question: string, call: OutsideCall): Promise<LogAnswer> {
  const { namespace, containers, intervalMs } = JSON.parse(question) as LogQuestion;
  // Try one container first, so that a job that logs steadily costs one request, however large it
  // is.
  const sinceSeconds = String(Math.ceil(intervalMs / 1000));
  const [first] = containers;
  const lastStamp = async (one: LogQuestion['containers'][number]) =>
    stampOf(await lastLine(call, namespace, one), one[0]);
  const recent = first && (await lastLine(call, namespace, first, { sinceSeconds }));
  if (first && recent) {
    // The end of a long line, such as a progress bar, has no timestamp. Its start tells it from an error.
    if (!STAMP.test(recent)) await lastStamp(first);
    return {};
  }

  const digest = createHash('sha256');
  for (let start = 0; start < containers.length; start += AT_ONCE) {
    const batch = containers.slice(start, start + AT_ONCE);
    const stamps = await Promise.all(batch.map(lastStamp));
    digest.update(JSON.stringify([batch, stamps]));
  }
  return { lastLines: digest.digest('base64url').slice(0, 12) };
}

export function logSource(intervalMs: number): Source<LogAnswer> {
  return { name: 'Pod logs', intervalMs, timeoutMs: 60_000, ask };
}
