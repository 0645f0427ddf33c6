import type { Clock } from '../time/clock.js';

/** One request's share of a budget. */
export interface Reservation {
  /** Aborts when the share is taken away. Its holder must then let go of the bytes. */
  readonly signal: AbortSignal;
  /** Sets how many bytes are held. */
  hold(bytes: number): void;
  release(): void;
}

interface Holding {
  readonly since: number;
  readonly aborter: AbortController;
  bytes: number;
}

/**
 * Bounds the bytes that all requests hold together. No request waits for room, since stalled
 * senders would then block the rest. Instead, the one that has held the most for the longest is
 * aborted.
 */
export class RequestBudget {
  private readonly holdings = new Set<Holding>();
  private total = 0;

  constructor(
    private readonly maxBytes: number,
    private readonly clock: Clock,
  ) {}

  reserve(): Reservation {
    const holding = { since: this.clock.monotonic(), aborter: new AbortController(), bytes: 0 };
    this.holdings.add(holding);
    return {
      signal: holding.aborter.signal,
      hold: (bytes) => {
        if (!this.holdings.has(holding)) return;
        this.total += bytes - holding.bytes;
        holding.bytes = bytes;
        if (this.total > this.maxBytes) this.makeRoom();
      },
      release: () => this.release(holding),
    };
  }

  private release(holding: Holding): void {
    if (this.holdings.delete(holding)) this.total -= holding.bytes;
  }

  private makeRoom(): void {
    const now = this.clock.monotonic();
    const cost = ({ bytes, since }: Holding): number => bytes * (now - since + 1);
    for (const holding of [...this.holdings].sort((a, b) => cost(b) - cost(a))) {
      if (this.total <= this.maxBytes) return;
      this.release(holding);
      holding.aborter.abort(new Error(`requests hold more than ${this.maxBytes} bytes together`));
    }
  }
}
