import { createInterface } from 'node:readline';
import type { Duplex, Readable } from 'node:stream';
import { messageOf } from '@headway-k8s/core/internal';
import type { Exec, TerminalSize } from './exec.js';
import { serveSpdy, type SpdyStream } from './spdy-session.js';

export const REMOTE_COMMAND_PROTOCOL = 'v4.channel.k8s.io';

/** Runs the command of one `kubectl exec`, once the client has opened each stream that it asked for. */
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
    // Input that nobody reads would hold up the client's hang-up.
    stdin?.resume();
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
  // Taken now, so that no line passes before the terminal exists.
  const lines = createInterface(resize)[Symbol.asyncIterator]();
  return (async function* () {
    for await (const line of lines) {
      const { Width, Height } = JSON.parse(line) as Record<string, unknown>;
      yield { columns: Number(Width), rows: Number(Height) };
    }
  })();
}
