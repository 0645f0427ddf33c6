import { constants } from 'node:os';

/** The user, or the system, asked this program to end. */
export class Interrupted extends Error {
  readonly exitCode: number;

  constructor(signal: NodeJS.Signals) {
    super(signal);
    this.exitCode = 128 + constants.signals[signal];
  }
}

const READER_LEFT = ['EPIPE', 'ECONNRESET', 'EIO'];

/** From now on, signals and a closed output abort this in place of ending the process. */
export function catchInterruptions(): AbortController {
  const controller = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP'] as const) {
    process.on(signal, () => controller.abort(new Interrupted(signal)));
  }
  for (const stream of [process.stdout, process.stderr]) {
    stream.on('error', (error: NodeJS.ErrnoException) =>
      // A closed pipe is not reported, but any other error is, such as a full disk.
      controller.abort(READER_LEFT.includes(error.code ?? '') ? new Interrupted('SIGPIPE') : error),
    );
  }
  return controller;
}

export function whenAborted(signal: AbortSignal): Promise<never> {
  return new Promise((_, reject) => {
    signal.throwIfAborted();
    signal.addEventListener('abort', () => reject(signal.reason as Error));
  });
}
