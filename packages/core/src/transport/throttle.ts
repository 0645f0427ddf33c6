import { sleep, type Clock } from '../time/clock.js';

export interface RateLimit {
  readonly perSecond: number;
  readonly burst: number;
}

/**
 * Bounds the requests in flight, and so the connections. It also bounds their rate, if a limit is
 * given.
 */
export class Throttle {
  private readonly waiting = new Set<() => void>();
  /** When the burst allowance will be full again. */
  private refilledAt = -Infinity;

  constructor(
    private readonly clock: Clock,
    private freeSlots: number,
    private readonly rate?: RateLimit,
  ) {}

  async run<T>(work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    if (this.freeSlots > 0) this.freeSlots--;
    else await new Promise<void>((resolve) => this.waiting.add(resolve));
    try {
      const delay = this.takeToken();
      if (delay > 0) await sleep(this.clock, delay, signal);
      return await work();
    } finally {
      const [next] = this.waiting;
      if (next && this.waiting.delete(next)) next();
      else this.freeSlots++;
    }
  }

  private takeToken(): number {
    if (!this.rate) return 0;
    const now = this.clock.monotonic();
    const interval = 1000 / this.rate.perSecond;
    this.refilledAt = Math.max(this.refilledAt, now) + interval;
    return this.refilledAt - now - this.rate.burst * interval;
  }
}
