import { TooLarge } from '../input/streams.js';
import { messageOf } from '../input/user-error.js';
import { parseJson } from '../objects/json.js';
import { sleep, systemClock, type Clock } from '../time/clock.js';
import { Deadline, Timeout, withDeadline } from '../time/deadline.js';
import { ApiError, NoAnswer } from './api-error.js';
import { Throttle, type RateLimit } from './throttle.js';
import type { HttpRequest, HttpResponse, Transport } from './transport.js';

export interface RequesterOptions {
  readonly clock?: Clock;
  /** How long a request may go without receiving anything from the server. */
  readonly timeoutMs?: number;
  readonly rateLimit?: RateLimit;
  /** Runs just before a write leaves, and stops it by throwing. */
  readonly beforeWrite?: () => void;
  /** Runs for each item of a list. */
  readonly onListed?: () => void;
  readonly onResponse?: (method: string, code: number) => void;
}

export interface CallOptions {
  readonly signal?: AbortSignal;
  /** Gets the server's warnings, such as for a misspelt field. */
  readonly onWarning?: (warning: string) => void;
}

type Call = Omit<HttpRequest, 'signal'> & CallOptions;

type BoundedCall = Call & { readonly maxBytes?: number };

interface Sized<Value> {
  readonly value: Value;
  readonly bytes: number;
}

const TIMEOUT_MS = 30_000;
const MAX_IN_FLIGHT = 32;
const MAX_ATTEMPTS = 5;
const MAX_RETRY_AFTER_MS = 10_000;

async function textOf(
  response: HttpResponse,
  maxBytes = Infinity,
  onChunk?: () => void,
): Promise<Sized<string>> {
  let value = '';
  let bytes = 0;
  for await (const chunk of response.body) {
    bytes += Buffer.byteLength(chunk);
    if (bytes > maxBytes) throw new TooLarge(`the reply is larger than ${maxBytes} bytes`);
    value += chunk;
    onChunk?.();
  }
  return { value, bytes };
}

/** The delay before a retry, if any. A request is repeated only if it cannot have been applied. */
function retryDelay(error: unknown, { method }: Call, attempt: number): number | undefined {
  if (attempt >= MAX_ATTEMPTS) return undefined;
  if (error instanceof NoAnswer) {
    return method === 'GET' && attempt === 1 && !(error.cause instanceof Timeout) ? 0 : undefined;
  }
  if (!(error instanceof ApiError)) return undefined;
  const delay =
    error.code === 429
      ? (error.retryAfterMs ?? 1000)
      : method === 'GET'
        ? error.retryAfterMs
        : undefined;
  return delay !== undefined && delay <= MAX_RETRY_AFTER_MS ? delay : undefined;
}

/** Timeouts, retries and limits for requests. Every failure is an `ApiError` or a `NoAnswer`. */
export class Requester {
  private readonly clock: Clock;
  private readonly throttle: Throttle;

  constructor(
    private readonly transport: Transport,
    private readonly options: RequesterOptions,
  ) {
    this.clock = options.clock ?? systemClock;
    this.throttle = new Throttle(this.clock, MAX_IN_FLIGHT, options.rateLimit);
  }

  async json(call: Call): Promise<unknown> {
    return (await this.sized(call)).value;
  }

  /** A reply's JSON and its size. One that passes `maxBytes` is abandoned, with a `TooLarge`. */
  async sized(call: BoundedCall): Promise<Sized<unknown>> {
    for (let attempt = 1; ; attempt++) {
      try {
        return await this.throttle.run(() => this.once(call), call.signal);
      } catch (error) {
        const delay = retryDelay(error, call, attempt);
        if (delay === undefined || call.signal?.aborted) throw error;
        await sleep(this.clock, delay, call.signal);
      }
    }
  }

  /**
   * The lines of a streamed response. If it is silent too long, it fails with a `Timeout` as the
   * cause.
   */
  async *lines(call: Call & { silenceMs: number; onOpen?: () => void }): AsyncGenerator<string> {
    const deadline = new Deadline(this.clock, call.silenceMs, call.signal);
    try {
      const response = await this.open(call, deadline.signal);
      call.onOpen?.();
      let partial = '';
      for await (const chunk of response.body) {
        deadline.restart();
        const lines = chunk.split('\n');
        lines[0] = partial + (lines[0] ?? '');
        partial = lines.pop() ?? '';
        yield* lines;
      }
      if (partial) yield partial;
    } catch (error) {
      throw this.explain(deadline.signal.aborted ? deadline.signal.reason : error);
    } finally {
      deadline.end();
    }
  }

  private async once(call: BoundedCall): Promise<Sized<unknown>> {
    const { timeoutMs = TIMEOUT_MS, beforeWrite } = this.options;
    try {
      if (call.method !== 'GET') beforeWrite?.();
      const headers = { ...call.headers, 'Accept-Encoding': 'gzip' };
      return await withDeadline(this.clock, timeoutMs, call.signal, async (signal, restart) => {
        const response = await this.open({ ...call, headers }, signal);
        // Restart a read's timeout on each chunk, so that a long reply on a slow link can finish.
        const onChunk = call.method === 'GET' ? restart : undefined;
        const { value, bytes } = await textOf(response, call.maxBytes, onChunk);
        return { value: parseJson(value), bytes };
      });
    } catch (error) {
      throw this.explain(error);
    }
  }

  private async open(call: Call, signal: AbortSignal): Promise<HttpResponse> {
    const { method, path, headers, body } = call;
    const response = await this.transport.send({ method, path, headers, body, signal });
    this.options.onResponse?.(method, response.status);
    for (const warning of response.headers['warning'] ?? []) {
      call.onWarning?.(warning.replace(/^\d+ \S+ "(.*)"$/, '$1').replace(/\\(.)/g, '$1'));
    }
    if (response.status < 300) return response;
    throw ApiError.fromReply(
      response.status,
      (await textOf(response)).value,
      response.headers['retry-after']?.[0],
    );
  }

  private explain(error: unknown): Error {
    if (error instanceof ApiError || error instanceof TooLarge) return error;
    const message = `cannot reach the API server at ${this.transport.server}: ${messageOf(error)}`;
    return new NoAnswer(message, { cause: error });
  }
}
