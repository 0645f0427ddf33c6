import type { Wait } from '../decision/outcome.js';
import type { ApiWrite } from '../decision/plan.js';
import {
  MAX_MESSAGE_BYTES,
  publishedWait,
  publishedWaits,
  WAIT_ANNOTATION_PREFIX,
  WAIT_SUMMARY,
  type PublishedWait,
} from '../decision/wait-annotation.js';
import { truncate } from '../objects/conditions.js';
import type { Kind } from '../objects/kind.js';
import { sameJson } from '../objects/merge-patch.js';
import { keyOf, timestamp, type KubeObject } from '../objects/object.js';
import { backoffDelay } from '../time/backoff.js';
import { send } from '../writer/send.js';
import type { Runtime } from './runtime.js';

interface LoggedWait {
  readonly reason: string;
  readonly message: string;
  readonly since: number;
  readonly quiet?: boolean;
}

/**
 * Logs the start and the end of each of one object's waits, so that a record remains after it is
 * deleted.
 */
class WaitLog {
  current: LoggedWait | undefined;
  private about: object = {};

  constructor(private readonly runtime: Pick<Runtime, 'logger' | 'clock'>) {}

  /** Returns whether a new wait has begun. */
  enter({ kind, metadata }: KubeObject, wait: LoggedWait | undefined): boolean {
    if (wait?.reason === this.current?.reason) return false;
    this.end();
    if (!wait) return false;
    this.current = wait;
    this.about = { kind, key: keyOf(metadata), uid: metadata.uid, reason: wait.reason };
    this.runtime.logger[wait.quiet ? 'info' : 'warn'](`waiting: ${wait.message}`, {
      ...this.about,
    });
    return true;
  }

  end(): void {
    if (!this.current) return;
    const seconds = Math.round((this.runtime.clock.now() - this.current.since) / 1000);
    this.runtime.logger.info('wait ended', { ...this.about, seconds });
    this.current = undefined;
  }
}

type NotedWait = Wait & Pick<PublishedWait, 'note'>;

/**
 * Keeps one object's wait annotation up to date, and records an Event and a log line when a wait
 * first shows.
 */
export class WaitReporter {
  /**
   * Holds the current wait once it is quiet or old enough to show, even if its annotation cannot be
   * written.
   */
  readonly log: WaitLog;
  private current?: { readonly reason: string; readonly since: number };
  /** Since when the annotation has differed from the current wait. */
  private outdatedSince?: number;
  private failures = 0;
  private retryAt = -Infinity;

  constructor(
    private readonly kind: Kind,
    private readonly runtime: Runtime,
  ) {
    this.log = new WaitLog(runtime);
  }

  /** Updates the annotation if that is due. Returns the time at which to call it again. */
  async report(
    object: KubeObject,
    wait: NotedWait | undefined,
    signal: AbortSignal,
  ): Promise<number> {
    const { clock, name, waitDelayMs } = this.runtime;
    const now = clock.now();
    const stored = publishedWait(object, name);
    const wanted = this.describe(object, wait?.quiet ? undefined : wait, stored, now);
    const { annotations = {} } = object.metadata;
    const isTrue = wanted
      ? sameJson(wanted, stored)
      : !(WAIT_ANNOTATION_PREFIX + name in annotations);
    if (!wanted) this.log.enter(object, wait && { ...wait, since: wait.since ?? now });

    if (isTrue && annotations[WAIT_SUMMARY] === this.summary(object, wanted)) {
      if (wanted) this.show(object, wanted, stored);
      this.outdatedSince = undefined;
      this.failures = 0;
      this.retryAt = -Infinity;
      return Infinity;
    }

    // A change of reason does not restart the delay, so a wait that flaps still shows. Updates are
    // delayed too, so that they cost few writes and a brief reason does not replace a lasting one.
    this.outdatedSince ??= stored ? now : Math.min(now, wait?.since ?? now);
    const dueAt = wanted ? this.outdatedSince + (stored ? waitDelayMs / 2 : waitDelayMs) : now;
    if (dueAt > now) return dueAt;
    if (wanted) this.show(object, wanted, stored);
    if (this.retryAt > now) return this.retryAt;

    const result = await send(this.annotate(object, wanted), undefined, {
      ...this.runtime,
      signal,
    });
    if (result.outcome === 'stored') {
      this.outdatedSince = undefined;
      this.failures = 0;
      return Infinity;
    }
    this.retryAt = clock.now() + backoffDelay(++this.failures);
    return this.retryAt;
  }

  private describe(
    object: KubeObject,
    wait: NotedWait | undefined,
    stored: PublishedWait | undefined,
    now: number,
  ): PublishedWait | undefined {
    if (!wait) {
      this.current = undefined;
      return undefined;
    }
    const { reason, message, note } = wait;
    if (this.current?.reason !== reason) this.current = { reason, since: now };
    // Keep the stored start time, so that a wait's age survives a restart.
    const since =
      stored?.reason === reason ? stored.since : timestamp(wait.since ?? this.current.since);
    return {
      reason,
      message: truncate(message, MAX_MESSAGE_BYTES),
      since,
      uid: object.metadata.uid,
      note,
    };
  }

  private show(object: KubeObject, wait: PublishedWait, stored: PublishedWait | undefined): void {
    const { reason, message, since } = wait;
    const isNew = this.log.enter(object, { reason, message, since: Date.parse(since) });
    // Skip the Event if this wait is already stored, since an earlier leader recorded it.
    if (isNew && reason !== stored?.reason)
      this.runtime.events.record(object, { type: 'Warning', reason, message });
  }

  private summary(object: KubeObject, own: PublishedWait | undefined): string | undefined {
    const others = publishedWaits(object).filter(({ operator }) => operator !== this.runtime.name);
    const reasons = [...others, ...(own ? [own] : [])].map(({ reason }) => reason);
    return [...new Set(reasons)].sort().join() || undefined;
  }

  private annotate(target: KubeObject, wait: PublishedWait | undefined): ApiWrite {
    const annotations = {
      [WAIT_ANNOTATION_PREFIX + this.runtime.name]: wait ? JSON.stringify(wait) : null,
      [WAIT_SUMMARY]: this.summary(target, wait) ?? null,
    };
    return { verb: 'patch', kind: this.kind, target, patch: { metadata: { annotations } } };
  }
}
