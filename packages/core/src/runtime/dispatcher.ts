import { readId, type Read } from '../cache/live-reads.js';
import type { Wait } from '../decision/outcome.js';
import type { Announcement, ApiWrite } from '../decision/plan.js';
import type { KubeObject } from '../objects/object.js';
import { backoffDelay } from '../time/backoff.js';
import { ApiError } from '../transport/api-error.js';
import { describeWrite, nameWritten, targetOf } from '../writer/describe-write.js';
import { nameTaken, FailedWrites, waitFor } from '../writer/failed-writes.js';
import { sendAll, type Sent } from '../writer/send-all.js';
import type { Plan } from './decide.js';
import type { InFlightWrites } from './in-flight-writes.js';
import type { Runtime } from './runtime.js';

export function announce(
  runtime: Runtime,
  object: KubeObject,
  announcements: readonly Announcement[] = [],
): void {
  for (const announcement of announcements) {
    if ('counter' in announcement) runtime.metrics.count(announcement);
    else if ('histogram' in announcement) runtime.metrics.observe(announcement);
    else runtime.events.record(announcement.about ?? object, announcement);
  }
}

export interface Dispatch {
  readonly sent: readonly Sent[];
  /** The wait that a failed write causes, if there is one. */
  readonly wait: Wait | undefined;
  /**
   * Set if another object has a child's name. No watch may cover that object, so it must be polled.
   */
  readonly contested: boolean;
  /** When the first failed write may be retried, on the monotonic clock. */
  readonly retryAt: number;
}

/** Sends one object's planned writes, and remembers from pass to pass those that failed. */
export class Dispatcher {
  readonly failedWrites: FailedWrites;
  /** How many passes in a row have had a failure. It sets the backoff. */
  failures = 0;
  /**
   * Reads to repeat against the API server before the next decision. One is skipped if its `holds`
   * is false by then.
   */
  private readonly pendingRereads = new Map<string, { read: Read; holds?: () => boolean }>();

  constructor(
    private readonly runtime: Runtime,
    private readonly inFlightWrites: InFlightWrites,
  ) {
    this.failedWrites = new FailedWrites(runtime.refusals);
  }

  readonly isHeld = (write: ApiWrite): boolean => {
    const failure = this.failedWrites.of(write);
    return (
      failure !== undefined && !failure.taken && failure.retryAt > this.runtime.clock.monotonic()
    );
  };

  async rereadPending(signal: AbortSignal): Promise<void> {
    if (this.pendingRereads.size === 0) return;
    const open = [...this.pendingRereads.values()].filter(({ holds }) => holds?.() ?? true);
    await this.runtime.caches.refresh(
      open.map(({ read }) => read),
      signal,
    );
    this.pendingRereads.clear();
  }

  async dispatch(
    object: KubeObject,
    plan: Plan,
    writes: readonly ApiWrite[],
    signal: AbortSignal,
  ): Promise<Dispatch> {
    const { runtime } = this;
    const startedAt = runtime.clock.monotonic();
    this.failedWrites.keepOnly(writes, startedAt);
    if (writes.length === 0)
      return {
        sent: [],
        wait: undefined,
        contested: false,
        retryAt: this.failedWrites.nextRetry(startedAt),
      };
    this.inFlightWrites.begin(writes);
    const holders = await this.nameHolders(writes, signal);
    const onWarning = (message: string): void =>
      runtime.events.record(object, { type: 'Warning', reason: 'ServerWarning', message });
    const sendable = this.sendable(
      writes.filter((write) => !holders.has(write)),
      plan.status,
    );
    runtime.writeRate.add(sendable.length);
    const sent = await sendAll(sendable, plan.status, { ...runtime, signal, onWarning });
    this.inFlightWrites.end(writes, sent);

    if (sent.some(({ result }) => result.outcome !== 'stored')) this.failures++;
    for (const one of sent) this.note(object, plan, one);
    const waitOf = (write: ApiWrite) => holders.get(write) ?? this.failedWrites.of(write)?.wait;
    // Report a refused create first. If a refused write of its wait could take its place, the two
    // waits would alternate for ever.
    const failed = writes.filter(waitOf);
    const first = failed.find(({ verb }) => verb === 'create') ?? failed[0];
    const wait = first && waitOf(first);
    return {
      sent,
      wait,
      contested: holders.size > 0,
      retryAt: this.failedWrites.nextRetry(startedAt),
    };
  }

  /**
   * Drops the writes in backoff, and those behind them: later writes to the same object, or creates
   * of the same kind.
   */
  private sendable(writes: readonly ApiWrite[], status: ApiWrite | undefined): ApiWrite[] {
    if (this.failedWrites.isEmpty) return [...writes];
    const heldGroups = new Set<string>();
    return writes.filter((write) => {
      if (write === status) return !this.isHeld(write);
      const line = write.verb === 'create' ? write.kind.kind : targetOf(write);
      if (this.isHeld(write)) heldGroups.add(line);
      return !heldGroups.has(line);
    });
  }

  private async nameHolders(
    writes: readonly ApiWrite[],
    signal: AbortSignal,
  ): Promise<Map<ApiWrite, Wait>> {
    const contested = writes.filter((write) => this.failedWrites.of(write)?.taken);
    const holders = await Promise.all(
      contested.map(async (write): Promise<[ApiWrite, Wait][]> => {
        const name = nameWritten(write);
        // If this read fails, send the create, which will show whether the name is free.
        const holder = await this.runtime.client
          .get(write.kind, name, { signal })
          .catch(() => undefined);
        return holder ? [[write, nameTaken(write, holder)]] : [];
      }),
    );
    return new Map(holders.flat());
  }

  private note(object: KubeObject, plan: Plan, { write, result }: Sent): void {
    const { runtime } = this;
    runtime.logger.debug(describeWrite(write), {
      uid: object.metadata.uid,
      outcome: result.outcome,
    });
    if (result.outcome === 'stored') {
      this.failedWrites.clear(write);
      announce(runtime, object, write.announce);
      return;
    }

    const { outcome, error } = result;
    const target = { kind: write.kind, name: nameWritten(write) };
    if (outcome === 'stale' && write.verb !== 'create') {
      // Reread only if the cache still has the stale version by the next pass. Usually the watch is
      // faster.
      const { resourceVersion } = write.target.metadata;
      const holds = (): boolean =>
        runtime.caches
          .holding(write.kind)
          .some(
            (cache) => cache.get(target.name).value?.metadata.resourceVersion === resourceVersion,
          );
      this.pendingRereads.set(readId(target), { read: target, holds });
      return;
    }

    const unknown =
      outcome === 'unknown' ? [target, ...plan.view.reads] : outcome === 'taken' ? [target] : [];
    for (const read of unknown) this.pendingRereads.set(readId(read), { read });
    const answered = error instanceof ApiError;
    const wait = waitFor(
      write,
      error,
      outcome === 'taken'
        ? 'NameTaken'
        : outcome === 'unknown' && !answered
          ? 'APIServerUnreachable'
          : undefined,
    );
    const delay = Math.max(backoffDelay(this.failures), (answered && error.retryAfterMs) || 0);
    const isNew = this.failedWrites.of(write)?.wait.message !== wait.message;
    this.failedWrites.record(write, error, {
      wait,
      taken: outcome === 'taken',
      retryAt: runtime.clock.monotonic() + delay,
    });
    if (!isNew || outcome === 'taken') return;
    runtime.logger.warn(wait.message, { uid: object.metadata.uid });
    if (write.refusedAs && answered)
      runtime.events.record(object, {
        type: 'Warning',
        reason: write.refusedAs,
        message: wait.message,
      });
  }
}
