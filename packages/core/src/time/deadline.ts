import { sharedAbort, type Cancel, type Clock } from './clock.js';

export class Timeout extends Error {
  constructor(ms: number) {
    super(`no answer within ${ms / 1000} s`);
  }
}

/**
 * A signal that aborts after a time, or with its parent. Call `end`, or its timer and listener
 * leak.
 */
export class Deadline {
  private readonly controller = sharedAbort();
  readonly signal: AbortSignal = this.controller.signal;
  private cancelTimer: Cancel = () => undefined;
  private readonly followParent = (): void => this.controller.abort(this.parent?.reason);

  constructor(
    private readonly clock: Clock,
    private readonly ms: number,
    private readonly parent?: AbortSignal,
  ) {
    if (parent?.aborted) this.followParent();
    parent?.addEventListener('abort', this.followParent);
    this.restart();
  }

  restart(): void {
    this.cancelTimer();
    this.cancelTimer = this.clock.after(this.ms, () => this.controller.abort(new Timeout(this.ms)));
  }

  end(): void {
    this.cancelTimer();
    this.parent?.removeEventListener('abort', this.followParent);
  }
}

/** Rejects at the deadline even if `work` ignores its signal. */
export async function withDeadline<T>(
  clock: Clock,
  ms: number,
  parent: AbortSignal | undefined,
  work: (signal: AbortSignal, restart: () => void) => Promise<T>,
): Promise<T> {
  const deadline = new Deadline(clock, ms, parent);
  const { signal } = deadline;
  try {
    signal.throwIfAborted();
    return await new Promise<T>((resolve, reject) => {
      signal.addEventListener('abort', () => reject(signal.reason as Error));
      work(signal, () => deadline.restart()).then(resolve, reject);
    });
  } finally {
    deadline.end();
  }
}
