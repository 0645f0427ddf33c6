import type { Clock } from '../time/clock.js';

/** An operator that sends this many writes within a second is busy. */
const BUSY_WRITES = 25;

/** How much an operator is writing. */
export class Traffic {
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
