import type { KindCache } from '../../cache/kind-cache.js';
import type { RateLimit } from '../../decision/plan.js';
import { stallRecordOf } from './record.js';

const SYNC_PAUSE_MS = 1000;

/** The actions that one operator has taken lately, on jobs of any kind. */
export class StallActionLimiter {
  private readonly taken = new Map<string, number>();
  private readonly unread: Set<KindCache>;

  /** The jobs in these record what the last leader did. */
  constructor(caches: readonly KindCache[]) {
    this.unread = new Set(caches);
  }

  /** Undefined if `id` has a turn. Otherwise, when one falls free. */
  take(id: string, { actions, perMs }: RateLimit, now: number): number | undefined {
    if (!this.recall(now)) return now + SYNC_PAUSE_MS;
    for (const [other, at] of this.taken) if (at + perMs <= now) this.taken.delete(other);
    if (!this.taken.has(id) && this.taken.size >= actions) {
      return [...this.taken.values()].reduce((a, b) => Math.min(a, b)) + perMs;
    }
    // An action whose write had to be tried again counts from its last try.
    this.taken.set(id, now);
    return undefined;
  }

  /** Gives whether every kind has been listed. */
  private recall(now: number): boolean {
    for (const cache of this.unread) {
      if (cache.availability.state === 'syncing') continue;
      this.unread.delete(cache);
      for (const job of cache.store.objects.values()) {
        const { action } = stallRecordOf(job);
        if (action) this.taken.set(job.metadata.uid, Math.min(action.at, now));
      }
    }
    return this.unread.size === 0;
  }
}
