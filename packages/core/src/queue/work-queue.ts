import { backoffDelay, RETRY, type Backoff } from '../time/backoff.js';
import { at, sharedAbort, systemClock, type Cancel, type Clock } from '../time/clock.js';
import { Deadline } from '../time/deadline.js';

export type Priority = 'fresh' | 'backlog';

interface WorkQueueOptions {
  /** Never runs twice at once for one key. If it throws, the key comes back after a backoff. */
  readonly handle: (key: string, signal: AbortSignal) => Promise<void> | void;
  readonly onError: (key: string, error: unknown) => void;
  /** Keys handled at once. By default 64. */
  readonly concurrency?: number;
  /** When a handler's signal aborts. By default after two minutes. */
  readonly timeoutMs?: number;
  /** By default 50 ms, doubling up to a minute. */
  readonly backoff?: Backoff;
  readonly clock?: Clock;
}

/** Of this many keys handled in a row, one is from the backlog, which therefore never starves. */
const BACKLOG_TURN = 8;

/**
 * A queue of keys to handle. Adding a key that is already waiting only raises its priority or
 * brings its time forward. A key that is added while it is handled is handled once more afterwards.
 *
 * @example
 * const queue = new WorkQueue({ handle: (key) => reconcile(key), onError: console.error });
 * queue.add('default/a');
 */
export class WorkQueue {
  private readonly ready = { fresh: new Set<string>(), backlog: new Set<string>() };
  private readonly running = new Map<string, { again?: Priority; done: Promise<void> }>();
  private readonly timers = new Map<string, { due: number; cancel: Cancel }>();
  private readonly failures = new Map<string, number>();
  private aborter = sharedAbort();
  private readonly clock: Clock;
  private cancelDispatch?: Cancel;
  private taken = 0;
  private stopped = false;
  private paused = false;

  constructor(private readonly options: WorkQueueOptions) {
    this.clock = options.clock ?? systemClock;
  }

  /** Keys that wait only for a free worker. */
  get depth(): number {
    return this.ready.fresh.size + this.ready.backlog.size;
  }

  add(key: string, priority: Priority = 'fresh'): void {
    if (this.stopped) return;
    const run = this.running.get(key);
    if (run) {
      if (run.again !== 'fresh') run.again = priority;
    } else if (!this.ready.fresh.has(key)) {
      if (priority === 'fresh') this.ready.backlog.delete(key);
      this.ready[priority].add(key);
      this.scheduleDispatch();
    }
  }

  /** A key has one timer, the earliest. `onDue` is called only if this is the one that fires. */
  addAfter(key: string, ms: number, onDue?: () => void): void {
    this.arm(key, ms, (fire) => this.clock.after(ms, fire), onDue);
  }

  /** Adds the key at a time in milliseconds since the epoch, and never before it. */
  addAt(key: string, time: number, onDue?: () => void): void {
    this.arm(key, time - this.clock.now(), (fire) => at(this.clock, time, fire), onDue);
  }

  /** Drops the key's delayed add, if it has one. */
  cancelTimer(key: string): void {
    this.timers.get(key)?.cancel();
    this.timers.delete(key);
  }

  /** While paused, keys and timers are kept, and no handler starts. */
  setPaused(paused: boolean): void {
    this.paused = paused;
    this.scheduleDispatch();
  }

  /** Signals the running handlers to end. Later ones run as usual. */
  abortRunning(cause: Error): void {
    const { aborter } = this;
    this.aborter = sharedAbort();
    aborter.abort(cause);
  }

  /** Starts nothing more, and resolves when the running handlers end. `abort` signals them to. */
  async stop({ abort = false } = {}): Promise<void> {
    this.stopped = true;
    this.cancelDispatch?.();
    for (const key of this.timers.keys()) this.cancelTimer(key);
    if (abort) this.abortRunning(new Error('stopped'));
    await Promise.all([...this.running.values()].map(({ done }) => done));
  }

  private arm(
    key: string,
    ms: number,
    start: (fire: () => void) => Cancel,
    onDue?: () => void,
  ): void {
    const due = this.clock.monotonic() + ms;
    if (this.stopped || !(due < (this.timers.get(key)?.due ?? Infinity))) return;
    this.cancelTimer(key);
    const cancel = start(() => {
      this.timers.delete(key);
      onDue?.();
      this.add(key);
    });
    this.timers.set(key, { due, cancel });
  }

  private get hasWork(): boolean {
    const hasRoom = this.running.size < (this.options.concurrency ?? 64);
    return !this.stopped && !this.paused && this.depth > 0 && hasRoom;
  }

  /**
   * Starts one key in each turn of the event loop, so that Lease renewals and webhooks wait for one
   * at most.
   */
  private scheduleDispatch(): void {
    if (!this.hasWork) return;
    this.cancelDispatch ??= this.clock.after(0, () => {
      if (!this.paused) this.startNext();
      this.cancelDispatch = undefined;
      this.scheduleDispatch();
    });
  }

  private startNext(): void {
    const { fresh, backlog } = this.ready;
    const backlogsTurn = ++this.taken % BACKLOG_TURN === 0 && backlog.size > 0;
    const from = backlogsTurn || fresh.size === 0 ? backlog : fresh;
    const [key] = from;
    if (key === undefined) return;
    from.delete(key);

    const run: { again?: Priority; done: Promise<void> } = { done: Promise.resolve() };
    this.running.set(key, run);
    run.done = this.handle(key).finally(() => {
      this.running.delete(key);
      if (run.again) this.add(key, run.again);
      this.scheduleDispatch();
    });
  }

  private async handle(key: string): Promise<void> {
    const { handle, onError, timeoutMs = 120_000, backoff = RETRY } = this.options;
    const deadline = new Deadline(this.clock, timeoutMs, this.aborter.signal);
    try {
      await handle(key, deadline.signal);
      this.failures.delete(key);
    } catch (error) {
      const failures = (this.failures.get(key) ?? 0) + 1;
      this.failures.set(key, failures);
      this.addAfter(key, backoffDelay(failures, backoff));
      onError(key, error);
    } finally {
      deadline.end();
    }
  }
}
