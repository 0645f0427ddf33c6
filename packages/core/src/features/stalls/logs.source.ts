// Asks when a job's containers last logged. No line's text is kept.
import { createHash } from 'node:crypto';
import type { OutsideCall, Source } from '../../decision/outside.js';

export interface LogQuestion {
  readonly namespace: string;
  /**
   * Each includes its start time, so that a restart makes a new question and resets the silence.
   */
  readonly containers: readonly (readonly [pod: string, container: string, startedAt: string])[];
  readonly timeoutMs: number;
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
const MAX_ERROR_LENGTH = 4096;

const intervalFor = (timeoutMs: number) => Math.min(Math.max(timeoutMs / 5, 1000), 60_000);

function refusalIn(text: string): string {
  try {
    return String((JSON.parse(text) as { message: unknown }).message);
  } catch {
    return text.trim();
  }
}

async function lastStamp(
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
  const [stamp = ''] = text.split(' ');
  // Require a timestamp, since a kubelet that has begun its reply sends errors as if they were the
  // log.
  if (status === 200 && (text === '' || /^\d{4}-\d\d-\d\dT/.test(stamp))) return stamp;
  throw new Error(`the log of Pod ${pod} cannot be read: ${refusalIn(text)}`);
}

async function ask(question: string, call: OutsideCall): Promise<LogAnswer> {
  const { namespace, containers, timeoutMs } = JSON.parse(question) as LogQuestion;
  // Try one container first, so that a job that logs steadily costs one request, however large it
  // is.
  const sinceSeconds = String(Math.ceil(intervalFor(timeoutMs) / 1000));
  const [first] = containers;
  if (first && (await lastStamp(call, namespace, first, { sinceSeconds }))) return {};

  const digest = createHash('sha256');
  for (let start = 0; start < containers.length; start += AT_ONCE) {
    const batch = containers.slice(start, start + AT_ONCE);
    const stamps = await Promise.all(batch.map((one) => lastStamp(call, namespace, one)));
    digest.update(JSON.stringify([batch, stamps]));
  }
  return { lastLines: digest.digest('base64url').slice(0, 12) };
}

export function logSource(timeoutMs: number): Source<LogAnswer> {
  return { name: 'Pod logs', intervalMs: intervalFor(timeoutMs), timeoutMs: 60_000, ask };
}
