import { createInterface } from 'node:readline';
import type { Duplex, Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '@headway-k8s/core/internal';
import { serveSpdy, type SpdyStream } from './spdy-session.js';

export const REMOTE_COMMAND_PROTOCOL = 'v4.channel.k8s.io';
const MAX_DRAIN_MS = 5000;
const QUIET_MS = 500;
const POLL_MS = 20;

/** Runs a command, and returns its exit code once all the output has been written. */
export type Exec = (request: ExecRequest) => Promise<number>;

export interface ExecRequest {
  readonly argv: readonly string[];
  readonly stdin?: Readable;
  readonly stdout?: Writable;
  readonly stderr?: Writable;
  /** If set, the command gets a TTY, which is resized to each size in turn. */
  readonly terminal?: AsyncIterable<TerminalSize>;
  /** Kills the command. */
  readonly signal: AbortSignal;
}

export interface TerminalSize {
  readonly columns: number;
  readonly rows: number;
}

/**
 * Runs the command of one `kubectl exec`, once the client has opened each stream that it asked for.
 */
export async function serveRemoteCommand(socket: Duplex, query: URLSearchParams, exec: Exec) {
  const asks = (parameter: string) => query.get(parameter) === '1';
  const wanted = Object.entries({
    error: true,
    stdin: asks('input'),
    stdout: asks('output'),
    stderr: asks('error') && !asks('tty'),
    resize: asks('tty'),
  }).flatMap(([type, isWanted]) => (isWanted ? [type] : []));
  const streams = new Map<string, SpdyStream>();
  const hungUp = new AbortController();

  async function run(): Promise<void> {
    const { stdin, stdout, stderr, resize, error } = Object.fromEntries(streams);
    const argv = query.getAll('command');
    const terminal = resize && sizesIn(resize);
    const status = await exec({
      argv,
      stdin,
      stdout,
      stderr,
      terminal,
      signal: hungUp.signal,
    }).then(statusOf, (cause: unknown) => ({ status: 'Failure', message: messageOf(cause) }));
    if (stdin) await drain(stdin, terminal ? 0 : MAX_DRAIN_MS);
    error?.write(JSON.stringify(status));
    for (const stream of streams.values()) if (!stream.writableEnded) stream.end();
  }

  await serveSpdy(socket, (stream) => {
    const type = stream.headers.get('streamtype') ?? '';
    if (!wanted.includes(type) || streams.has(type)) {
      stream.destroy();
      return;
    }
    streams.set(type, stream);
    if (streams.size === wanted.length) void run();
  });
  hungUp.abort();
}

/**
 * Discards unread input, which would block the client's disconnect, and waits while more arrives.
 * If the API server closes a WebSocket that the client still writes to, the exit code can be lost.
 */
async function drain(stdin: Readable, maxMs: number): Promise<void> {
  let lastDataAt = Date.now();
  const end = lastDataAt + maxMs;
  stdin.on('data', () => (lastDataAt = Date.now())).resume();
  while (stdin.readable && Date.now() < Math.min(end, lastDataAt + QUIET_MS)) await sleep(POLL_MS);
}

function statusOf(exitCode: number): object {
  if (exitCode === 0) return { status: 'Success' };
  return {
    status: 'Failure',
    reason: 'NonZeroExitCode',
    message: `command terminated with non-zero exit code: ${exitCode}`,
    details: { causes: [{ reason: 'ExitCode', message: String(exitCode) }] },
  };
}

function sizesIn(resize: Readable): AsyncIterable<TerminalSize> {
  // Start reading now, so that no size is missed before the terminal exists.
  const lines = createInterface(resize)[Symbol.asyncIterator]();
  return (async function* () {
    for await (const line of lines) {
      const { Width, Height } = JSON.parse(line) as Record<string, unknown>;
      yield { columns: Number(Width), rows: Number(Height) };
    }
  })();
}
