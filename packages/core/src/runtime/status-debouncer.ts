import type { Controller } from '../decision/controller.js';
import type { ApiWrite } from '../decision/plan.js';
import type { Clock } from '../time/clock.js';

/** An operator that sends this many writes within a second is busy. */
const BUSY_WRITES = 25;

/** Tells whether an operator is busy, from the times of its latest writes. */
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
/** The longest delay for an `onlyExplains` write, unless `--wait-report-delay` is shorter. */
const EXPLANATION_MS = 10_000;
/** A delay is checked again this often, since the operator may no longer be busy. */
const LOOK_AGAIN_MS = 2000;

/** Delays one object's writes that only report, since a later write often replaces them. */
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

  /** The milliseconds until the write should be considered again, or 0 if it is due. */
  delayOf(write: ApiWrite, isDelayableStatus: boolean): number {
    if (isDelayableStatus && this.onlyCounts(write)) {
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

  /**
   * Whether a status write changes only counters. A field that goes from absent to 0 counts as one.
   */
  private onlyCounts(status: ApiWrite): boolean {
    if (status.verb !== 'patch' || status.announce?.length) return false;
    const { counters = [] } = this.controller;
    const { status: stored = {} } = status.target as { status?: object };
    return Object.entries(status.patch?.['status'] ?? {}).every(
      ([field, value]) => counters.includes(field) || (value === 0 && !(field in stored)),
    );
  }
}
