export interface LeaseTimes {
  /** How long others wait after the last renewal that they saw. */
  readonly leaseMs: number;
  /** How long the leader trusts its last renewal. The gap up to `leaseMs` absorbs late writes. */
  readonly renewDeadlineMs: number;
  readonly retryMs: number;
}

const MAX_FACTOR = 8;
/** How long renewals must come in good time before the Lease is shortened again. */
const STEADY_MS = 5 * 60_000;

/**
 * Lengthens the Lease of a leader that is too slow to renew it. Otherwise starved replicas would
 * keep taking it from each other, each spending its time on the first list.
 */
export class AdaptiveLeaseTimes {
  private factor = 1;
  private steadySince = -Infinity;

  constructor(private readonly configured: LeaseTimes) {}

  get leaseMs(): number {
    return this.configured.leaseMs * this.factor;
  }

  get renewDeadlineMs(): number {
    return this.configured.renewDeadlineMs * this.factor;
  }

  missedDeadline(now: number): void {
    this.factor = Math.min(this.factor * 2, MAX_FACTOR);
    this.steadySince = now;
  }

  /** `gapMs` is the time since the renewal before. */
  renewed(now: number, gapMs: number): void {
    if (gapMs >= this.renewDeadlineMs / 2) this.steadySince = now;
    if (this.factor === 1 || now - this.steadySince < STEADY_MS) return;
    this.factor /= 2;
    this.steadySince = now;
  }
}
