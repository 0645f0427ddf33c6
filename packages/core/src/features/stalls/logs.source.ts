// Asks when a job's containers last logged. No line's text is kept.
import { createHash } from 'node:crypto';
import { createContext, Script } from 'node:vm';
import type { OutsideCall, Source } from '../../decision/outside.js';

export interface LogQuestion {
  readonly namespace: string;
  /**
   * Each includes its start time, so that a restart makes a new question and resets the silence.
   */
  readonly containers: readonly (readonly [pod: string, container: string, startedAt: string])[];
  /** How often the question is asked. */
  readonly intervalMs: number;
  /** With this regular expression, only the lines that match it count. */
  readonly pattern?: string;
}

type LoggingContainer = LogQuestion['containers'][number];

interface LogAnswer {
  /**
   * A digest that changes with each new line that counts. It is absent if the first container logged
   * recently.
   */
  readonly lastLines?: string;
}

const TIMEOUT_MS = 60_000;
const AT_ONCE = 16;
/** Enough of the last line for its timestamp. */
const LAST_LINE = { tailLines: 1, limitBytes: 40 } as const;
const STAMP = /^\d{4}-\d\d-\d\dT/;
const LEADING_STAMP = new RegExp(`${STAMP.source}\\S+ `);
const MAX_ERROR_LENGTH = 4096;
/** The most of one container's log that is searched for a pattern at one time. */
const MAX_SEARCH_BYTES = 2 ** 20;
/** A user's pattern can take exponential time, and only a script can be interrupted. */
const MAX_SEARCH_MS = 200;
const SEARCH = new Script('search()');
const searching = createContext();

function refusalIn(text: string): string {
  try {
    return String((JSON.parse(text) as { message: unknown }).message);
  } catch {
    return text.trim();
  }
}

async function readLog(
  call: OutsideCall,
  namespace: string,
  [pod, container]: LoggingContainer,
  part: { readonly limitBytes: number; readonly tailLines?: 1; readonly sinceSeconds?: number },
): Promise<string> {
  const query = new URLSearchParams({ container, timestamps: 'true' });
  for (const [name, value] of Object.entries(part)) query.set(name, String(value));
  const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/pods/${encodeURIComponent(pod)}`;
  const { status, text } = await call.request({
    url: `${path}/log?${query.toString()}`,
    longestReply: part.limitBytes + MAX_ERROR_LENGTH,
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

const digestOf = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('base64url').slice(0, 12);

async function anyLine(
  { namespace, containers, intervalMs }: LogQuestion,
  call: OutsideCall,
): Promise<LogAnswer> {
  const lastStamp = async (one: LoggingContainer) =>
    stampOf(await readLog(call, namespace, one, LAST_LINE), one[0]);
  // Try one container first, so that a job that logs steadily costs one request, however large it
  // is.
  const sinceSeconds = Math.ceil(intervalMs / 1000);
  const [first] = containers;
  const recent = first && (await readLog(call, namespace, first, { ...LAST_LINE, sinceSeconds }));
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

function lastMatch(log: string, pattern: string): string | undefined {
  // With this flag, `^` also matches where a progress bar starts to redraw its line.
  const expression = new RegExp(pattern, 'm');
  searching['search'] = () =>
    log.split('\n').findLast((line) => line && expression.test(line.replace(LEADING_STAMP, '')));
  try {
    return SEARCH.runInContext(searching, { timeout: MAX_SEARCH_MS }) as string | undefined;
  } catch (error) {
    throw new Error('its progress-pattern takes too long to match', { cause: error });
  } finally {
    searching['search'] = undefined;
  }
}

/** Searches the lines since the last question. With no new match, the answer stays as it was. */
async function matchingLine(
  { namespace, containers, intervalMs, pattern = '' }: LogQuestion,
  call: OutsideCall,
  previous: LogAnswer | undefined,
): Promise<LogAnswer> {
  const sinceSeconds = Math.ceil((intervalMs + TIMEOUT_MS) / 1000);
  const search = async (one: LoggingContainer) => {
    const log = await readLog(call, namespace, one, { sinceSeconds, limitBytes: MAX_SEARCH_BYTES });
    if (log && !STAMP.test(log)) stampOf(await readLog(call, namespace, one, LAST_LINE), one[0]);
    const line = lastMatch(log, pattern);
    const isCut = Buffer.byteLength(log) >= MAX_SEARCH_BYTES;
    return { pod: one[0], isCut, found: line && digestOf([one, line]) };
  };

  let cutShort: string | undefined;
  // The first container goes alone, as it usually has the progress.
  for (let start = 0, size = 1; start < containers.length; start += size, size = AT_ONCE) {
    const results = await Promise.all(containers.slice(start, start + size).map(search));
    const fresh = results.find(({ found }) => found && found !== previous?.lastLines);
    if (fresh) return { lastLines: fresh.found };
    cutShort ??= results.find(({ isCut }) => isCut)?.pod;
  }
  if (cutShort) throw new Error(`Pod ${cutShort} logs too much to search for its progress-pattern`);
  return previous ?? { lastLines: digestOf([containers, pattern]) };
}

function ask(text: string, call: OutsideCall, previous?: LogAnswer): Promise<LogAnswer> {
  const question = JSON.parse(text) as LogQuestion;
  return question.pattern === undefined
    ? anyLine(question, call)
    : matchingLine(question, call, previous);
}

export function logSource(intervalMs: number): Source<LogAnswer> {
  return { name: 'Pod logs', intervalMs, timeoutMs: TIMEOUT_MS, ask };
}
