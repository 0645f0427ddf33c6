import type { Caches } from '../cache/caches.js';
import type { Answer, KindCache } from '../cache/kind-cache.js';
import type { RateLimitedAction, SharedRateLimit } from '../decision/plan.js';

/** How soon to ask again while the kinds that record earlier actions are still being listed. */
const SYNC_PAUSE_MS = 1000;

interface Window {
  /** The time of each recent action, by its ID. */
  readonly taken: Map<string, number>;
  /** The caches whose recorded actions have not been counted yet. */
  readonly unread: Set<KindCache>;
}

const roomTopic = ({ name }: SharedRateLimit) => `rate limit ${name} has room`;

/** Counts the rate-limited writes of one leader, in a sliding window for each limit. */
export class RateLimiter {
  private readonly windows = new Map<string, Window>();

  constructor(private readonly caches: Pick<Caches, 'of' | 'topics'>) {}

  /** When the action may go, or undefined if it may now. It uses up nothing. */
  read(action: RateLimitedAction, now: number): Answer<number | undefined> {
    const value = this.blockedUntil(action, now);
    // Only time frees a full limit, so its readers need no wake-up besides their timer.
    return { value, topic: value === undefined ? roomTopic(action.limit) : 'rate limit is full' };
  }

  /** Counts the action if the limit has room. Otherwise it gives the time at which it will. */
  take(action: RateLimitedAction, now: number): number | undefined {
    const until = this.blockedUntil(action, now);
    if (until !== undefined) return until;
    const { limit, id } = action;
    const { taken } = this.windowOf(limit, now);
    const fillsLimit = !taken.has(id) && taken.size + 1 >= limit.actions;
    // An action whose write is tried again counts from its last try.
    taken.set(id, now);
    if (fillsLimit) this.caches.topics.publish(roomTopic(limit));
    return undefined;
  }

  private blockedUntil({ limit, id }: RateLimitedAction, now: number): number | undefined {
    const { taken, unread } = this.windowOf(limit, now);
    if (unread.size > 0) return now + SYNC_PAUSE_MS;
    if (taken.has(id) || taken.size < limit.actions) return undefined;
    return [...taken.values()].reduce((a, b) => Math.min(a, b)) + limit.perMs;
  }

  private windowOf(limit: SharedRateLimit, now: number): Window {
    const window = this.windows.get(limit.name) ?? {
      taken: new Map<string, number>(),
      unread: new Set(limit.recordedOn.flatMap((kind) => this.caches.of(kind) ?? [])),
    };
    this.windows.set(limit.name, window);
    const { taken, unread } = window;
    for (const cache of unread) {
      if (cache.availability.state === 'syncing') continue;
      unread.delete(cache);
      for (const object of cache.store.objects.values()) {
        const at = limit.lastActionAt(object);
        if (at !== undefined) taken.set(object.metadata.uid, Math.min(at, now));
      }
    }
    for (const [id, at] of taken) if (at + limit.perMs <= now) taken.delete(id);
    return window;
  }
}
