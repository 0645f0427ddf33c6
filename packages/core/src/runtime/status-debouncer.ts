import type { Controller } from '../decision/controller.js';
import type { ApiWrite } from '../decision/plan.js';
import type { Clock } from '../time/clock.js';

/** An operator that sends this many writes within a second is busy. */
const BUSY_WRITES = 25;

/** How much an operator is writing. */
export class WriteRate {
  /** When the last writes were sent, the oldest first. */
  private readonly times: number[] = [];

  constructor(private readonly clock: Clock) {}

  get isBusy(): boolean {
    const [oldest = -Infinity] = this.times.length === BUSY_WRITES ? this.times : [];
    return this.clock.monotonic() - oldest < 1000;
  }

  add(writes: number): void {
    for (let i = 0; i < Math.min(writes, BUSY_WRITES); i++) this.times.push(this.clock.monotonic());
    this.times.splice(0, this.times.length - BUSY_WRITES);
  }
}

const COUNTERS_MS = 1000;
const BUSY_COUNTERS_MS = 5000;
/** The longest that a write that only explains is put off, unless waits are to show sooner. */
const EXPLANATION_MS = 10_000;
/** By then the operator may be less busy. */
const LOOK_AGAIN_MS = 2000;

/** Puts off those of one object's writes that only report, as a later one often replaces them. */
export class StatusDebouncer {
  /** On the monotonic clock. */
  private readonly firstSeenAt: number;
  statusWrittenAt: number;

  constructor(
    private readonly runtime: {
      readonly clock: Clock;
      readonly writeRate: WriteRate;
      readonly waitDelayMs: number;
    },
    private readonly controller: Pick<Controller, 'counters' | 'countersAreUrgent'>,
  ) {
    this.statusWrittenAt = this.firstSeenAt = runtime.clock.monotonic();
  }

  /** In how many ms to ask again, or 0 if the write is due. */
  delayOf(write: ApiWrite, isOwnStatus: boolean): number {
    if (isOwnStatus && this.onlyCounts(write)) {
      const since = this.controller.countersAreUrgent ? this.firstSeenAt : this.statusWrittenAt;
      return this.until(this.statusWrittenAt + COUNTERS_MS, since + BUSY_COUNTERS_MS);
    }
    const longest = Math.min(EXPLANATION_MS, this.runtime.waitDelayMs);
    return write.onlyExplains ? this.until(-Infinity, this.firstSeenAt + longest) : 0;
  }

  private until(usually: number, ifBusy: number): number {
    const { clock, writeRate } = this.runtime;
    const left = (writeRate.isBusy ? Math.max(usually, ifBusy) : usually) - clock.monotonic();
    return Math.min(Math.max(left, 0), LOOK_AGAIN_MS);
  }

  /** A zero where there was nothing is no news either. */
  private onlyCounts(status: ApiWrite): boolean {
    if (status.verb !== 'patch' || status.announce?.length) return false;
    const { counters = [] } = this.controller;
    const { status: stored = {} } = status.target as { status?: object };
    return Object.entries(status.patch?.['status'] ?? {}).every(
      ([field, value]) => counters.includes(field) || (value === 0 && !(field in stored)),
    );
  }
}
